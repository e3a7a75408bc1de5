# shellcheck shell=bash disable=SC2034 # The scripts that source this use its variables.
GUESTS=$BUILD/guests
ISAS=(x86_64 aarch64 arm thumb)
PLUGIN=$BUILD/lib/libiprof-qemu.so
METHODS=iprof-out/latest/methods.tsv
ulimit -c 0

# QEMU is not built with the sanitizer that our plugin needs, so it gets the runtime from a wrapper. That must
# start first: started from within another library's newlocale(), it leaves a lock that hangs exit().
if [[ $SANITIZE == *address* ]]; then
    mkdir wrappers
    cc -shared -fPIC -fsanitize=address -Wl,-z,initfirst -x c - -o wrappers/first.so <<<'int first;'
    for name in x86_64 aarch64 arm system-arm; do
        cat >wrappers/qemu-$name <<END
#!/bin/sh
export QEMU_UNSET_ENV=LD_PRELOAD ASAN_OPTIONS=detect_leaks=0:handle_segv=0:handle_sigfpe=0
LD_PRELOAD='$(cc -print-file-name=libasan.so) $PWD/wrappers/first.so' exec $(command -v qemu-$name) "\$@"
END
    done
    chmod +x wrappers/*
    PATH=$PWD/wrappers:$PATH
fi

# profile [OPTION...] -- GUEST... runs it with the per-instruction oracle loaded beside our plugin.
# Reading the C library's DWARF would take most of the time.
profile() {
    rm -rf iprof-out oracle
    QEMU_PLUGIN=$GUESTS/oracle.so ORACLE_OUT=$PWD/oracle iprof run -q --qemu --lines off "$@"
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
    lacks "$(iprof report iprof-out 2>&1)" "guest faulted"
}

# method NAME prints its entries and instructions.
method() {
    echo "$(total $METHODS entries method "$1") $(total $METHODS instructions method "$1")"
}

# callers NAME prints "CALLER:CALLS" for each of its callers. The export ends with calls from outside the guest.
callers() {
    iprof export --format callgrind -o calls.callgrind >/dev/null 2>&1
    awk -v callee="$1" '
        function name(line, id) { sub(/^c?fn=/, "", line); id = line; sub(/ .*/, "", id)
                                  if (split(line, words, " ") > 1) names[id] = words[2]; return names[id] }
        /^fn=\[host\]/ { exit }
        /^fn=/ { from = name($0) }
        /^cfn=/ { to = name($0) }
        /^calls=/ && to == callee { calls[from] += substr($1, 7) }
        END { for (from in calls) print from ":" calls[from] }' calls.callgrind | sort | xargs
}

# tool ISA NAME prints the name of a cross tool.
tool() {
    case $1 in
    arm | thumb) echo "arm-linux-gnueabihf-$2" ;;
    *) echo "$1-linux-gnu-$2" ;;
    esac
}
