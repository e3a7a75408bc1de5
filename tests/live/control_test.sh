#!/usr/bin/env bash
# iprof ctl, top and report on a running process.
# Needs: bin/iprof bin/life_host bin/scale_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"

step() {
    echo >&"${COPROC[1]}"
    read -r _ <&"${COPROC[0]}"
}

finish() {
    echo >&"${COPROC[1]}"
    wait
}

for closing in 'sleep 0' close-all; do
    fresh
    # shellcheck disable=SC2086 # The steps are meant to be split.
    coproc IPROF=paused life_host register $closing count 1 await count 20 await thread 300 await count 4000 await \
        count 50000 await
    read -r pid <&"${COPROC[0]}"
    contains "$(iprof ctl "$pid" status)" paused
    same "$(work "$pid")" 0
    iprof ctl "$pid" ON
    step
    same "$(work "$pid")" 20
    iprof ctl "$pid" zero
    step
    first=$(iprof ctl "$pid" dump 'warm up')
    iprof ctl "$pid" off
    step
    iprof ctl "$pid" on
    step
    second=$(iprof ctl "$pid" dump)
    contains "$(iprof top)" "$pid"
    finish
    contains "$(iprof report "$first" 2>&1)" "warm up"
    contains "$(iprof report --inclusive --tsv "$second" | cells - estimated_columns)" instructions_inclusive_low
    same "$(work "$first") $(work "$second") $(work) $(work iprof-out)" "300 50000 50300 50300"
done

exits 2 iprof ctl $$ status 2>err
contains "$(cat err)" "not being profiled"
exits 2 iprof ctl "$pid" on 2>err
contains "$(cat err)" "no process"
exits 2 iprof top me 2>err
contains "$(cat err)" "not a PID"

fresh
coproc IPROF=1 IPROF_INTERVAL=1ms life_host register spin await sleep 900
read -r pid <&"${COPROC[0]}"
iprof top --count 2 --interval 50ms "$pid" >screen
same "$(grep -cE '100.0%.* [1-9][0-9,]* +[1-9][0-9,]* +work$' screen)" 2

# Another user is refused: by a process of root's, or, for a test run by root, as nobody.
if [ "$(id -u)" = 0 ]; then
    exec 8<"$BUILD/bin/iprof"
    exits 2 setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/8 ctl "$pid" zero 2>err
else
    exits 2 iprof ctl 1 zero 2>err
fi
contains "$(cat err)" "permission"
finish

# Nearly a thousand intervals were due, so they were joined. They still add up, and leave no gap.
timeline=iprof-out/latest/timeline.tsv
same "$(total $timeline instructions)" "$(work)"
intervals=$(cells $timeline end_ms | uniq | wc -l)
((intervals > 1 && intervals <= 513)) || die "$intervals intervals"
same "$(cells $timeline start_ms | uniq | tail -n +2)" "$(cells $timeline end_ms | uniq | head -n -1)"

# Control from outside races with the host's own compaction, and neither loses a count.
fresh
IPROF=1 scale_host recompile 1 60000 >/dev/null &
while kill -0 $! 2>/dev/null; do iprof ctl $! dump >>dumps 2>/dev/null || true; done
wait
same "$(total iprof-out/latest/methods.tsv block_runs)" 6000000
dumped=$(iprof report --tsv - <dumps 2>/dev/null | total - block_runs)
((dumped > 0 && dumped <= 6000000)) || die "the dumps hold $dumped runs"
