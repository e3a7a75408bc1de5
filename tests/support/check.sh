# shellcheck shell=bash
# For test scripts, which tests/run starts in an empty folder with $ROOT, $BUILD and $SANITIZE set.
#
# The shell ignores the status of a command substitution in an argument, as in `same "$(total ...)" 0`. So each
# failure is written to a file, from whichever subshell it happens in, and the test fails if that file holds anything.
set -Eeuo pipefail
shopt -s inherit_errexit
FAILURES=$(mktemp)

# record_failure MESSAGE, with the line of the test script that led to it.
record_failure() {
    echo "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >>"$FAILURES"
}

report_failures() {
    local status=$?
    [ ! -s "$FAILURES" ] || status=1
    cat "$FAILURES" >&2
    rm "$FAILURES"
    exit "$status"
}

trap 'record_failure "status $?: $BASH_COMMAND"' ERR
trap report_failures EXIT

die() {
    record_failure "$*"
    exit 1
}

# Even where the command was expected to fail.
command_not_found_handle() {
    die "there is no command '$1'"
}

# same ACTUAL EXPECTED
same() {
    [ $# = 2 ] || die "same takes two arguments, not $#"
    [ "$1" = "$2" ] || die "got '$1', expected '$2'"
}

# contains TEXT PART
contains() {
    [ "$2" ] || die "every text contains ''"
    [[ $1 == *"$2"* ]] || die "'$2' is not in '$1'"
}

# lacks TEXT PART
lacks() {
    [[ $1 != *"$2"* ]] || die "'$2' is in '$1'"
}

# exits STATUS COMMAND...
exits() {
    local expected=$1 status=0
    shift
    "$@" || status=$?
    [ "$status" = "$expected" ] || die "status $status, expected $expected: $*"
}

# have_user_namespaces is true if `unshare --user` works. If not, the test fails in CI, and elsewhere says what it
# leaves out.
have_user_namespaces() {
    local problem
    problem=$(unshare --user --map-root-user --mount true 2>&1) && return
    [ -z "${CI-}" ] || die "CI needs user namespaces: $problem"
    echo "left out: the checks that need user namespaces, which this machine denies ($problem)" >&2
    return 1
}

# cells FILE COLUMN [KEY_COLUMN KEY] prints a TSV's column, or only its cells in the rows with that key.
cells() {
    KEY=${4-} awk -F '\t' -v column="$2" -v key_column="${3-}" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i
                  found = column in at && (key_column == "" || key_column in at)
                  if (found) next; else exit }
        key_column == "" || $at[key_column] "" == ENVIRON["KEY"] { print $at[column] }
        END { exit !found }' "$1" || die "'$1' is missing, or lacks the column '$2'${3:+ or \'$3\'}"
}

# total FILE COLUMN [KEY_COLUMN KEY] adds them up. With no such row that is 0.
total() {
    cells "$@" | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}
