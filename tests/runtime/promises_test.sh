#!/usr/bin/env bash
# What docs/guarantees.md promises to hosts that stop, cancel, fork, confine and unload.
# Needs: bin/iprof bin/promises_host bin/life_host bin/plugin_host lib/libstatic-plugin.so
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"

promises_host off
export IPROF=1

# whole RUNS: the folder's profiles add up to that, and none has a warning.
whole() {
    same "$(work iprof-out)" "$1"
    same "$(iprof report iprof-out 2>&1 >/dev/null | grep -iE 'incomplete|warning' || true)" ""
    fresh
}

for setting in IPROF_MODE=sharded IPROF_MODE=atomic IPROF_CALLS=1 IPROF_TIME=1; do
    for way in handler:2 locked-fork:2 stopped:3 cancel:2 fork-handler:2; do
        echo "$setting $way"
        env $setting promises_host "${way%:*}"
        whole "${way#*:}"
    done
    env -u IPROF life_host sandbox exec env IPROF=1 $setting \
        life_host register count 1 thread 20 dump early close-all thread 300 fork 2 count 4000 raise 9 || true
    whole 4321
done
promises_host address-space
whole 5000

# A plugin that has the library linked in is unloaded before its thread ends.
plugin_host "$BUILD/lib/libstatic-plugin.so"
whole 3

# ThreadSanitizer finds nothing to report in a host that is built with it.
cc -fsanitize=thread -O1 -D_GNU_SOURCE -I"$ROOT/include" "$ROOT/tests/runtime/life_host.c" -o sanitized \
    -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -liprof
setarch -R ./sanitized register recompile recompile churn count 7 sleep 300 dump middle sleep 300
whole 7

# Constant recompiling does not keep a reader from finishing.
coproc life_host register count 5 cold 100000 recompile await
read -r pid <&"${COPROC[0]}"
iprof ctl "$pid" dump
same "$(work iprof-out/life_host.*)" 5
echo >&"${COPROC[1]}"
wait
whole 5

# An idle process writes nothing, and a child leaves out the code that it inherited and did not run.
life_host ids >/dev/null
same "$(ls -A iprof-out 2>/dev/null || true)" ""
life_host register cold 3 fork 2 count 1
same "$(cells iprof-out/latest/methods.tsv method | xargs)" "cold work"
rm -r "iprof-out/$(readlink iprof-out/latest)" iprof-out/latest
same "$(cells iprof-out/*/methods.tsv method)" work
fresh

if [ $EUID = 0 ]; then
    life_host register count 1 setuid 65534 fork 2 count 20 count 300
    whole 321
else
    echo "left out: a host that drops root's privileges, since these tests do not have them"
fi

have_user_namespaces || exit 0

mkdir jail
unshare --user --map-root-user life_host register count 1 chroot jail count 20
same "$(ls -A jail)" ""
whole 21

# The keeper would end with a container's first process, and the host is told so at once.
unshare --user --map-root-user --pid --fork --mount-proc sh -c 'life_host register raise 9; true' 2>err
contains "$(head -n 1 err)" "launch with 'iprof run'"
