#!/usr/bin/env bash
# Time goes to the right name when code moves, when the host dies, and when no generated code is running.
# Needs: bin/iprof bin/places_host lib/libtime-plugin.so
# shellcheck source=tests/time/common.sh
. "$ROOT/tests/time/common.sh"
export LD_LIBRARY_PATH=$BUILD/lib

# Each part takes 80 ms, and may gain or lose a sample at either end.
each_part_has_its_time() {
    sed 's/ [0-9]*$//' said | sort -u | while read -r name; do
        expected=$(NAME=$name awk 'index($0, ENVIRON["NAME"] " ") == 1 { sum += $NF } END { print sum }' said)
        sampled_near "$name" "$(cpu_of "$name")" "$expected" $((expected * 3 / 10))
    done
}

timed places_host churn
each_part_has_its_time
same "$(cpu_of heir)" 0

exits 137 timed places_host crash
# The sanitizers' memset() is not reached by a jump.
[ -z "$SANITIZE" ] || sed -i '/^jumping /d' said
each_part_has_its_time
[[ $SANITIZE == *thread* ]] || same "$(cells $RUN/time.tsv module method plugin_work)" libtime-plugin.so

timed places_host reenter
each_part_has_its_time

timed places_host ruled_out
each_part_has_its_time
same "$(cpu_of short) $(cpu_of other)" "0 0"

timed places_host elsewhere
# The process's start is unsampled too.
(($(total $RUN/time.tsv cpu_ns kind '[native]') >= $(said '\[native\]'))) || die "a thread that never attached is missing"
near "the fiber's row" "$(total $RUN/threads.tsv cpu_ns thread fiber)" "$(said fiber)" 24000000

timed places_host sleep
wall=$(total $RUN/helpers.tsv wall_ns helper nap)
((wall >= 60000000 && wall <= $(said elapsed))) || die "three naps of 20 ms took $wall ns"
same "$(cpu_of nap)" 0
