# shellcheck shell=bash
# For benchmark scripts, which make starts at the top of the tree with the built programs on PATH.
set -euo pipefail
export LC_ALL=C
unset "${!IPROF@}"
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

# best RUNS COMMAND... prints the shortest wall time in seconds.
best() {
    local runs=$1 shortest=0 started took
    shift
    while ((runs--)); do
        started=${EPOCHREALTIME/./}
        "$@" >/dev/null 2>"$SCRATCH/stderr" || { cat "$SCRATCH/stderr" >&2 && return 1; }
        took=$((${EPOCHREALTIME/./} - started))
        ((shortest && shortest < took)) || shortest=$took
    done
    printf '%d.%06d\n' $((shortest / 1000000)) $((shortest % 1000000))
}

# ratio LABEL A B [TARGET] prints one row with A / B.
ratio() {
    awk -v label="$1" -v a="$2" -v b="$3" -v target="${4-}" \
        'BEGIN { printf "%-66s %8.2fx  %s\n", label, a / b, target }'
}
