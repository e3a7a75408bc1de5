#!/usr/bin/env bash
# A known split of CPU time is reported within 3 points. Each part runs for many samples at a stretch, so the
# error is at most a sample at each change, whatever else the machine is doing.
# Needs: bin/iprof bin/split_host
# shellcheck source=tests/time/common.sh
. "$ROOT/tests/time/common.sh"

for tier in jit interpreter; do
    for threads in 1 4; do
        timed split_host $tier $threads 1 $((threads == 1 ? 600 : 400))
        points=$(($(said process) / 100))
        sampled_near "$tier $threads first" "$(total $RUN/blocks.tsv cpu_ns block 0)" "$(said first)" $((3 * points))
        sampled_near "$tier $threads second" "$(total $RUN/blocks.tsv cpu_ns block 1)" "$(said second)" $((3 * points))
        for helper in rare frequent; do
            sampled_near "$tier $threads $helper" "$(cpu_of $helper)" "$(said $helper)" $((3 * points))
            same "$(total $RUN/helpers.tsv cpu_ns helper $helper)" "$(cpu_of $helper)"
        done
        sampled_near "called from split" "$(total $RUN/helpers.tsv cpu_ns method split)" \
            $(($(said rare) + $(said frequent))) $((3 * points))
        near "the column" "$(total $RUN/time.tsv cpu_ns)" "$(said process)" $((2 * points))
    done
done
