# shellcheck shell=bash
# Each export's real reader, cut down to the figures that tests compare.
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

# record FOLDER runs scripted_host on stdin.
record() {
    IPROF=1 IPROF_OUT=$1 scripted_host 2>/dev/null
}

# annotated FILE NAME [OPTION...] prints a function's first event, as callgrind_annotate has it.
annotated() {
    callgrind_annotate --auto=no --threshold=100 --show-percs=no "${@:3}" "$1" 2>&1 |
        NAME=$2 awk '/WARNING|uninitialized/ { exit 1 }
            { sub(/ \[[^]]*\]$/, ""); name = $NF; sub(/.*:/, "", name); gsub(/,/, "", $1) }
            name == ENVIRON["NAME"] { sum += $1 } END { printf "%.0f\n", sum }'
}

# flat COMMAND NAME prints a function's self cost and calls, from a gprof command.
flat() {
    eval "$1 -b -p" | NAME=$2 awk '$NF == ENVIRON["NAME"] { printf "%.0f %s\n", $3, (NF > 4 ? $4 : 0) }'
}

# flat_total COMMAND
flat_total() {
    eval "$1 -b -p" | awk '$1 ~ /^[0-9.]+$/ { sum += $3 } END { printf "%.0f\n", sum }'
}

# pprof_top FILE [OPTION...] prints "name flat cum" for each function.
pprof_top() {
    go tool pprof -top -nodefraction=0 -nodecount=100000 "${@:2}" "$1" |
        awk '$2 ~ /%$/ && $1 != "flat" { costs = $1 " " $4; $1 = $2 = $3 = $4 = $5 = ""; sub(/^ */, ""); print $0, costs }'
}

folded_total() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }' "$1"
}
