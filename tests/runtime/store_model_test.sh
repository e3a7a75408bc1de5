#!/usr/bin/env bash
# Spin tries every interleaving of the store's protocol, and finds each fault that is put into it.
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

# errors DEFINITION... prints how many violations the search found. It stops at the first.
errors() {
    spin "$@" -a "$ROOT/tests/runtime/store.pml" >&2
    cc -w -O0 -DSAFETY pan.c -o pan
    ./pan -w20 >result
    lacks "$(cat result)" "too small"
    sed -n 's/.*errors: //p' result
}

same "$(errors -DREADERS=2)" 0
same "$(errors -DREADERS=2 -DPATIENT_HOST)" 0
for fault in NO_JOURNAL SILENT_CLEANING DIRTY_ID NO_SECOND_LOOK; do
    options=(-DREADERS=1 "-DFAULT_$fault")
    [ $fault != NO_SECOND_LOOK ] || options+=(-DPATIENT_HOST)
    same "$fault $(errors "${options[@]}")" "$fault 1"
done
