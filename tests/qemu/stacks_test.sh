#!/usr/bin/env bash
# --calls follows tail calls, exceptions, longjmp, signals, threads and generated code, and notices coroutines.
# Needs: bin/iprof lib/libiprof-qemu.so guests
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"

# Each stack that ends in spin, from main or worker on. The C library's frames under a handler are left out.
spin_stacks() {
    iprof export --format folded -o folded.txt >/dev/null
    sed -E 's/ \([^;]*\)//g; s/^.*;(main|worker);/\1;/; s/;signalled;.*;handler;/;signalled;handler;/' folded.txt |
        awk '/;spin [0-9]+$/ { sum[$1] += $2 } END { for (stack in sum) print stack, sum[stack] }' | LC_ALL=C sort
}

# within_bounds GUEST METHOD... checks what --calls records against the bounds from counts alone.
within_bounds() {
    local name truth
    IPROF_CALLS=0 profile -- "$1" known # Set, so that the guest's start-up reads as many variables.
    iprof report --inclusive --tsv >bounds.tsv
    profile --calls -- "$1" known
    for name in "${@:2}"; do
        truth=$(cells $METHODS instructions_inclusive method "$name")
        (($(cells bounds.tsv instructions_inclusive_low method "$name") <= truth)) || die "$1: $name is below its bounds"
        (($(cells bounds.tsv instructions_inclusive_high method "$name") >= truth)) || die "$1: $name is above its bounds"
    done
}

for isa in "${ISAS[@]}"; do
    profile --calls -- "$GUESTS/$isa/stacks"
    exact
    same "$(spin_stacks)" "main;after;spin 17
main;catcher;after;spin 5
main;generator;[anonymous];outer;inner;after;spin 19
main;setter;after;spin 7
main;signalled;after;spin 24
main;signalled;handler;spin 18
main;tail_1;tail_2;spin 3
worker;after;spin 15"
    same "$(awk '{ sum += $NF } END { print sum }' folded.txt)" "$(oracle)"
    [ "$(cells $METHODS instructions_inclusive method main)" -lt "$(oracle)" ] || die "main includes the start-up"
    lacks "$(grep ';main' folded.txt | sed 's/;main.*//')" _dl_runtime_resolve
    lacks "$(iprof report 2>&1)" 'switched stacks'

    profile --calls -- "$GUESTS/$isa/stacks" switch
    exact
    contains "$(iprof report 2>&1)" 'switched stacks'
    contains "$(iprof report --inclusive)" '~instructions_inclusive'

    # Each of these leads into the middle of a function: by a jump, a call, AArch64's start-up or Arm's lazy binding.
    # And dispatch() leaves the stack before its target runs.
    within_bounds "$GUESTS/$isa/guest-static" middle skipped borrow lend __libc_start_call_main
    within_bounds "$GUESTS/$isa/guest" _start main dispatch

    profile --calls -- "$GUESTS/$isa/guest-static" repairs
    exact
    same "$(cells $METHODS instructions_inclusive method peek)" \
        "$(iprof export --format folded -o - | awk '/;peek/ { sum += $NF } END { print sum }')"
done
