#!/usr/bin/env bash
# A profile that may have lost counts is marked, and the host is told why in one line.
# Needs: bin/iprof bin/marks_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"
export IPROF=1 IPROF_QUIET=1

for call in block_enter site_call exit_take stat_add call_indirect block_register exit_register block_set_line \
    block_always_calls method_set_source method_retire stat_expect_equal; do
    marks_host iprof_$call wrong 2>err
    same "$(wc -l <err) $(work iprof-out/latest)" "1 1"
    contains "$(cat err)" "incomplete: iprof_$call was given"
    contains "$(iprof report 2>&1)" "iprof_$call was given"

    same "$(marks_host iprof_$call 0 2>&1)$(iprof report 2>&1 >/dev/null)" ""
done

marks_host gs unattached 2>err
contains "$(cat err)" "attach every thread"
contains "$(iprof report 2>&1)" "attach every thread"
same "$(marks_host gs attached 2>&1)$(work iprof-out/latest)" 20000000

# A handler that exits may have interrupted planned code.
for how in main:0 handler:1 once:1; do
    marks_host plan "${how%:*}"
    same "$how $(iprof report 2>&1 | { grep -c 'iprof_plan_set_at_rest' || true; })" "$how ${how#*:}"
done

# A call that is described late counts in full, but not in the rows of threads that were pooled before.
for when in early:0 late:1; do
    marks_host pool "${when%:*}"
    same "$(total iprof-out/latest/helpers.tsv calls)" 600
    same "$(cells iprof-out/latest/threads.tsv estimate pooled 1 | sort -u)" "${when#*:}"
done
