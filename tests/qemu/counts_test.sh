#!/usr/bin/env bash
# Counts that can be read off the guest's code, and totals against a callback on every instruction.
# Needs: bin/iprof lib/libiprof-qemu.so guests
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"

check_known() {
    exact
    same "$(method spin)" "16 $((10 * 2001 + 5 * 21 + 201))"
    same "$(method fall)" "1 1"
    same "$(method skipped)" "1 5"
    same "$(total iprof-out/latest/helpers.tsv calls helper getppid)" 7
}

for isa in "${ISAS[@]}"; do
    profile --arcs off -- "$GUESTS/$isa/guest-static" known
    check_known
    same "$(callers spin)" ""

    LD_BIND_NOW=1 profile -- "$GUESTS/$isa/guest" known
    check_known
    same "$(callers spin)" "fall:1 known:15"
    same "$(callers getppid)" "getppid:7 known:7" # The system call, and the C library's function.
    same "$(cells $METHODS module method spin)" "$(realpath "$GUESTS/$isa/guest")"
    contains "$(iprof annotate spin)" "$([ "$isa" = x86_64 ] && echo dec || echo subs)"
    [[ $isa != @(x86_64|thumb) ]] || same "$(method straddle)" "1 4"
    [ "$isa" != thumb ] || contains "$(iprof annotate straddle)" 'movs r0, #7'
    [ "$isa" != thumb ] || contains "$(iprof annotate unclear)" 'pc'

    # With arcs off, a new thread's first block takes the shortest callback.
    profile --arcs off -- "$GUESTS/$isa/guest" threads
    exact

    # Without the oracle, whose atomic adds would keep the threads apart.
    iprof run -q --qemu -- "$GUESTS/$isa/guest" threads
    same "$(method spin)" "4000 $((4000 * 2001))"
    same "$(callers spin)" worker:4000
    [ "$(cells iprof-out/latest/threads.tsv thread | grep -c '^vcpu ')" -ge 3 ] || die "too few vCPUs"

    iprof run -q --qemu -- "$GUESTS/$isa/guest" shares
    same "$(method spin)" "4002 $((4002 * 2001))"
    [ "$(cells iprof-out/latest/threads.tsv instructions thread "vcpu 0")" -lt 1000000 ] || die "vCPUs were mixed"

    profile -- "$GUESTS/$isa/enough" 30 6 9 >actual
    exact
done

# Merging adds no blocks. They are the entries, the return, and the loop back to the start.
rm -r iprof-out
for _ in 1 2; do iprof run -q --qemu -- "$GUESTS/thumb/guest" threads; done
iprof merge -o both iprof-out
same "$(cells both/blocks.tsv runs method spin | sort -n | xargs)" "8000 8000 8000000"
