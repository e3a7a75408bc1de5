#!/usr/bin/env bash
# Direct and indirect calls, exact inclusive costs, tail calls and source lines.
# Needs: bin/iprof bin/iprof-lli
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

own() {
    total $RUN/methods.tsv instructions method "$1"
}

inclusive() {
    total $RUN/methods.tsv instructions_inclusive method "$1"
}

compile calling.c -g
for counting in planned calls; do
    IPROF=1 iprof-lli --count $counting guest.bc
    same "$(calls main outer) $(calls outer fib) $(calls fib fib)" '11 11 1936'
    same "$(calls main c0) $(calls main c8)" '4 3'
    same "$(helper_calls abs) $(helper_calls labs) $(helper_calls '[indirect]')" '10 3 10'
done
source=$ROOT/tests/llvm/guests/calling.c
same "$(cells $RUN/methods.tsv source method fib)" "$source"
contains "$(cells $RUN/blocks.tsv line method fib)" "$(grep -n 'return n < 2' "$source" | cut -d: -f1)"
same "$(total $RUN/opcodes.tsv instructions opcode ret)" "$(total $RUN/methods.tsv entries)"

# A site that an inline cache registers late is no part of its method's shape, so runs' blocks are still summed.
compile calling.c -O1
rm -r iprof-out
IPROF=1 iprof-lli guest.bc
blocks=$(cells $RUN/blocks.tsv method | wc -l) called=$(calls main c0)
IPROF=1 iprof-lli guest.bc backwards
iprof report --tsv --by block iprof-out >summed.tsv
same "$(cells summed.tsv shape | sort -u | wc -l) $called" "1 4"
(($(cells summed.tsv method | wc -l) <= blocks)) || die "blocks were not summed"

compile calling.c -g
IPROF=1 IPROF_CALLS=1 iprof-lli guest.bc
same "$(inclusive fib)" "$(own fib)"
same "$(inclusive outer)" $(($(own outer) + $(own fib)))
same "$(inclusive main)" "$(total $RUN/methods.tsv instructions)"

# After an exception or a longjmp, the frames that it passed are charged nothing more.
compile throwing.cpp
IPROF=1 IPROF_CALLS=1 iprof-lli guest.bc
same "$(inclusive 'Fall::take(int)')" $(($(own 'Fall::take(int)') + $(own 'Guard::~Guard()') + $(own 'after()') * 2 / 3))
compile leaving.c
rm -r iprof-out
IPROF=1 IPROF_CALLS=1 exits 7 iprof-lli guest.bc
same "$(inclusive compare)" "$(own compare)"
same "$(inclusive descend)" $(($(own descend) + $(own farewell)))

compile builtin_jump.c -O2
IPROF=1 IPROF_CALLS=1 iprof-lli guest.bc
same "$(inclusive jump)" $(($(own jump) + $(own after) / 2))
same "$(inclusive main)" "$(oracle guest.bc)"

compile fibers.c
IPROF=1 iprof-lli guest.bc
same "$(total $RUN/methods.tsv instructions)" "$(oracle guest.bc)"
lacks "$(iprof report 2>&1)" fibers
IPROF=1 IPROF_CALLS=1 iprof-lli guest.bc
contains "$(iprof report --inclusive 2>&1)" 'switches between fibers'
contains "$(iprof report --inclusive)" '~instructions_inclusive'

compile tails.c -O2
for stacks in 0 1; do
    for counting in planned blocks; do
        same "$(IPROF=1 IPROF_CALLS=$stacks iprof-lli --count $counting guest.bc)" even
        same "$(entries even) $(entries odd) $(entries dispatch)" '1000001 1000000 2000001'
        same "$(total $RUN/opcodes.tsv instructions opcode ret)" "$(total $RUN/methods.tsv entries)"
        same "$(stacked_instructions)" "$(total $RUN/methods.tsv instructions)"
    done
done

# A callee that takes its caller's place is not in that one's lower bound.
truth=$(inclusive even)
IPROF=1 iprof-lli guest.bc
iprof report --inclusive --tsv >bounds.tsv
same "$(total bounds.tsv instructions_inclusive_low method even)" "$truth"
