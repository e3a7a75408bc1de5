#!/usr/bin/env bash
# Whatever fails, the host runs on, says why, and leaves no wrong profile that passes for a right one.
# Needs: bin/iprof bin/life_host lib/faults.so
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"
export IPROF=1

# Each allocation, mapping and write in turn. With no keeper, so that nothing makes up for them.
touch failed
for ((at = 1; at < 5000; at++)); do
    [ -e failed ] || break
    rm -rf failed iprof-out
    exits 7 env FAIL_AT=$at IPROF_KEEPER=0 LD_PRELOAD="$BUILD/lib/faults.so" \
        life_host register count 1 thread 20 thread 300 dump phase fork 2 count 4000 exit 7 >out 2>err
    same "$(cat out)$(find . -name '.?*')" ""
    if ! iprof report --tsv iprof-out >all.tsv 2>/dev/null || [ "$(total all.tsv entries method work)" != 4321 ]; then
        grep -qvE '^iprof: the profile is in' err || die "failure $at went unreported"
    fi
done
((at > 100 && at < 5000)) || die "$at failures were tried"
same "$(work iprof-out)" 4321

# Limits on file size and address space shrink the store, or else turn profiling off.
fresh
(
    ulimit -S -f 0
    exits 7 life_host register count 5 exit 7 2>&1
) | cat >err
contains "$(cat err)" "ulimit -f"
(
    ulimit -f 2048 -v 200000
    life_host register count 5 thread 60
)
same "$(work)" 65

# A closed stderr does not raise SIGPIPE in the host.
life_host register sleep 100 2>&1 | true

# A folder that was deleted is made again; one that cannot be made is named.
fresh
coproc life_host register count 2 dump early await
read -r _ <&"${COPROC[0]}"
rm -r iprof-out
echo >&"${COPROC[1]}"
wait
same "$(work)" 2
exits 7 env IPROF_OUT=out/below life_host register exit 7 2>err
same "$(wc -l <err)" 1
contains "$(cat err)" "out/below"

have_user_namespaces || exit 0

# A disk that fills up, and then a read-only one, keep the profile that was there.
mkdir disk
# shellcheck disable=SC2016 # The inner shell expands it.
unshare --user --map-root-user --mount bash -euc '
    mount -t tmpfs -o size=256k none disk
    export IPROF_OUT=disk IPROF_KEEPER=0
    life_host register count 3 2>/dev/null
    head -c 1M /dev/zero >disk/filler 2>/dev/null || true
    life_host register count 40
    mount -o remount,ro,bind disk
    life_host register count 500
    ls -A disk | wc -l
    iprof report --tsv disk/latest >kept' >out 2>err
same "$(cat out) $(total kept entries)" "3 3"
contains "$(cat err)" "No space left"
contains "$(cat err)" "Read-only"
