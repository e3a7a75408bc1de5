# shellcheck shell=bash
# For test scripts, which tests/run starts in an empty folder with $ROOT, $BUILD and $SANITIZE set.
set -euo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

die() {
    echo "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# same ACTUAL EXPECTED
same() {
    [ "$1" = "$2" ] || die "got '$1', expected '$2'"
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || die "'$2' is not in '$1'"
}

# exits STATUS COMMAND...
exits() {
    local expected=$1 status=0
    shift
    "$@" || status=$?
    [ "$status" = "$expected" ] || die "status $status, expected $expected: $*"
}

# cells FILE COLUMN [KEY_COLUMN KEY] prints a TSV's column, or only its cells in the rows with that key.
cells() {
    KEY=${4-} awk -F '\t' -v column="$2" -v key_column="${3-}" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; if (!(column in at)) exit 1; next }
        key_column == "" || $at[key_column] "" == ENVIRON["KEY"] { print $at[column] }' "$1"
}

# total FILE COLUMN [KEY_COLUMN KEY] adds them up.
total() {
    cells "$@" | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}
