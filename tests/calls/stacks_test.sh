#!/usr/bin/env bash
# Inclusive counts, calls and stacks against the account that stacks_host keeps for itself.
# Needs: bin/iprof bin/stacks_host
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

said() {
    sed -n "s/^$1 //p" oracle | grep . || die "the host did not say '$1'"
}

# columns FILE NAME... prints those columns of the rows that are not the signal handler's, sorted.
columns() {
    local file=$1 name
    shift
    for name; do cells "$file" "$name" >"column.$name"; done
    paste -d ' ' "${@/#/column.}" | grep -v handler | sort
}

# check SCENARIO SEED
check() {
    echo "$*"
    rm -rf iprof-out
    iprof run --quiet --calls -- stacks_host "$@" >oracle || [ "$1" = killed ]
    run=iprof-out/latest
    [ "$1" != fork ] || run=iprof-out/stacks_host.$(said child)
    iprof report --tsv --inclusive "$run" >methods.tsv
    same "$(columns methods.tsv method instructions instructions_inclusive)" "$(said method)"
    same "$(columns "$run/calls.tsv" caller callee calls)" "$(said call)"
    iprof export --format folded -o stacks "$run"
    same "$(awk '{ sum += $NF } END { printf "%.0f", sum }' stacks)" "$(total methods.tsv instructions)"
}

# Every step of every stack is a call that was made.
no_phantoms() {
    same "$(awk 'NR == FNR { made[$2, $3] = $1 == "call"; next }
        { for (i = split($1, path, ";"); i > 1; i--) if (!made[path[i - 1], path[i]]) print }' oracle stacks)" ""
}

for seed in 1 2 3; do
    check random $seed
    no_phantoms
done
for scenario in fibers recompile killed outside; do
    check $scenario 4
    no_phantoms
done
check zero 5
check fork 6
IPROF_MODE=atomic check fibers 7

check signals 8
same "$(total "$run/calls.tsv" calls caller handler)" "$(said interruptions)"
same "$(total methods.tsv entries method handler)" "$(said interruptions)"

# A million deep: through one method, two, seven, and at random. Only the last has anything to remember.
for period in 1 2 7 0; do
    check deep $period
    no_phantoms
    (($(wc -l <stacks) < 2000)) || die "$(wc -l <stacks) stacks"
    [ "$SANITIZE" ] || (($(said growth) < (period ? 1000 : 20000))) || die "grew by $(said growth) KiB"
done

# Inline hooks that were compiled for another layout of the stack go through the library.
cp -r "$ROOT/include" other
sed -i 's/IPROF_STACK_LAYOUT = 1/IPROF_STACK_LAYOUT = 2/; s/^struct iprof_call_stack {/& long added;/' other/iprof/abi/call_stack.h
same "$(diff "$ROOT/include/iprof/abi" other/iprof/abi | grep -c '^>' || true)" 2
mkdir other/bin
cc ${SANITIZE:+"-fsanitize=$SANITIZE"} -D_GNU_SOURCE -Iother -I"$ROOT" "$ROOT/tests/calls/stacks_host.c" \
    -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -liprof -o other/bin/stacks_host
PATH=$PWD/other/bin:$PATH check random 1

# Without IPROF_CALLS the stack hooks do nothing, and indirect calls are still exact.
IPROF=1 stacks_host fibers 9 >oracle
same "$(columns iprof-out/latest/calls.tsv caller callee calls)" "$(said call)"
iprof report --tsv --inclusive >methods.tsv
while read -r method _ truth; do
    low=$(cells methods.tsv instructions_inclusive_low method "$method")
    high=$(cells methods.tsv instructions_inclusive_high method "$method")
    ((low <= truth && truth <= high)) || die "$method costs $truth, which is not from $low to $high"
done < <(said method)
stacks_host random 1 >/dev/null
