# shellcheck shell=bash disable=SC2034 # The scripts that source this use its variables.
GUESTS=$BUILD/guests
ISAS=(x86_64 aarch64 arm thumb)
PLUGIN=$BUILD/lib/libiprof-qemu.so
METHODS=iprof-out/latest/methods.tsv
ulimit -c 0

# profile [OPTION...] -- GUEST... runs it with the per-instruction oracle loaded beside our plugin.
profile() {
    rm -rf iprof-out
    QEMU_PLUGIN=$GUESTS/oracle.so ORACLE_OUT=oracle iprof run -q --qemu "$@"
}

oracle() {
    od -An -td8 oracle | xargs
}

# Over every process.
counted() {
    iprof report --tsv iprof-out >summed.tsv
    total summed.tsv instructions
}

exact() {
    same "$(counted)" "$(oracle)"
    [[ $(iprof report iprof-out 2>&1) != *"guest faulted"* ]] || die "an exact profile is marked"
}

# method NAME prints its entries and instructions.
method() {
    echo "$(total $METHODS entries method "$1") $(total $METHODS instructions method "$1")"
}

# callers NAME prints "CALLER:CALLS" for each of its callers.
callers() {
    iprof export --format callgrind -o calls.callgrind >/dev/null 2>&1
    awk -v callee="$1" '
        function name(line, id) { sub(/^c?fn=/, "", line); id = line; sub(/ .*/, "", id)
                                  if (split(line, words, " ") > 1) names[id] = words[2]; return names[id] }
        /^fn=/ { from = name($0) }
        /^cfn=/ { to = name($0) }
        /^calls=/ && to == callee { calls[from] += substr($1, 7) }
        END { for (from in calls) print from ":" calls[from] }' calls.callgrind | sort | xargs
}
