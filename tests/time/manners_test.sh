#!/usr/bin/env bash
# The host keeps its signals, descriptors and errno, and is sampled all the same.
# Needs: bin/iprof bin/manners_host
# shellcheck source=tests/time/common.sh
. "$ROOT/tests/time/common.sh"

IPROF=1 manners_host no_handlers
IPROF_TIME=1 manners_host no_handlers

for scenario in own_profiler uses_signal resets_handlers blocks_everything sleeps reuses_descriptors \
    ends_threads forks shuts_down execs takes_signal_later; do
    timed manners_host $scenario || die "$scenario: $(cat messages)"
    iprof report --tsv --by time iprof-out >time.tsv
    [[ $SANITIZE == *thread* ]] || (($(total time.tsv samples method helper) > 0)) || die "$scenario: no samples"
done
contains "$(cat messages)" "the program took over signal"
