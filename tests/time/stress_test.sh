#!/usr/bin/env bash
# Sampling under malloc, dlopen, fork, exceptions and code churn. STRESS_SECONDS=60 runs it in full.
# Needs: bin/iprof bin/time-stress lib/libtime-plugin.so
# shellcheck source=tests/time/common.sh
. "$ROOT/tests/time/common.sh"

seconds=${STRESS_SECONDS:-2}
LD_LIBRARY_PATH=$BUILD/lib IPROF_CALLS=1 timed timeout -s KILL $((seconds + 60)) time-stress "$seconds" ||
    die "status $?: $(cat messages)"
same "$(total $RUN/methods.tsv entries method job)" "$(said rounds)"
near "the column" "$(total $RUN/time.tsv cpu_ns)" "$(said process)" $(($(said process) / 50))
[[ $SANITIZE == *thread* ]] || (($(total $RUN/helpers.tsv samples method job) > 0)) || die "no helper was sampled"
