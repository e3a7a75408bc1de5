#!/usr/bin/env bash
# However control leaves a function, each way of counting agrees with counting every instruction.
# Needs: bin/iprof bin/iprof-lli
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

# in_every_way STATUS OUTPUT CHECK runs guest.bc, sums its processes into $RUN, and calls CHECK.
in_every_way() {
    local truth way
    truth=$(oracle guest.bc)
    for way in 'iprof-lli' 'iprof-lli --no-gs' 'iprof-lli --count blocks' 'iprof-lli --count calls' \
        'iprof-lli --count planned-calls' 'IPROF_CALLS=1 iprof-lli --count planned-calls' \
        'IPROF_MODE=atomic iprof-lli' 'IPROF_CALLS=1 iprof-lli' 'IPROF_TIME=1 iprof-lli'; do
        rm -rf runs iprof-out && mkdir iprof-out
        # shellcheck disable=SC2086 # Several words.
        exits "$1" env IPROF=1 IPROF_OUT=runs $way guest.bc >output
        same "$(<output)" "$2"
        iprof merge -o $RUN runs
        same "$way: $(total $RUN/methods.tsv instructions)" "$way: $truth"
        [[ $way != *CALLS* ]] || same "$(stacked_instructions)" "$truth"
        "$3"
    done
}

check_leaving() {
    same "$(helper_calls puts)" 1
    same "$(helper_calls getppid)" 24
    same "$(helper_calls pthread_exit)" 3
    same "$(helper_calls exit)" 2
    same "$(entries descend)" 61
}

check_throwing() {
    same "$(entries 'Fall::take(int)')" 70
    same "$(calls 'Fall::take(int)' 'Fall::take(int)')" 40
    same "$(entries 'after()')" 30
    same "$(helper_calls __cxa_throw)" 10
}

for level in -O0 -O2; do
    compile leaving.c -g $level
    in_every_way 7 farewell check_leaving
    compile throwing.cpp $level
    in_every_way 0 'cleaned 70' check_throwing
done

rm -r iprof-out
compile trapping.c
IPROF=1 iprof-lli guest.bc
same "$(entries peek) $(entries escape) $(helper_calls getppid)" '100 25 75'

for level in -O0 -O2; do
    compile interrupted.c $level
    truth=$(IPROF=1 iprof-lli guest.bc)
    same "$(entries counted)" "$truth"
    truth=$(IPROF=1 IPROF_CALLS=1 iprof-lli guest.bc)
    same "$(entries counted) $(entries relay)" "$truth $truth"
    stacks_agree main work
done
