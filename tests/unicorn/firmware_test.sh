#!/usr/bin/env bash
# The firmware example, against a code hook and against QEMU's model of the same board.
# Needs: bin/iprof bin/board bin/tracer_host lib/libiprof-qemu.so firmware
. "$ROOT/tests/support/check.sh"
before=$BUILD/firmware/before/firmware.elf after=$BUILD/firmware/after/firmware.elf

# counts FOLDER prints what does not depend on how the code was cut into blocks.
counts() {
    paste <(cells "$1/latest/methods.tsv" method) <(cells "$1/latest/methods.tsv" entries) \
        <(cells "$1/latest/methods.tsv" instructions) | sort
}

checksum=$(board "$before")
[ ! -e iprof-out ] || die "a profile was written with profiling off"
same "$(IPROF=1 IPROF_OUT=before board "$before")" "$checksum"
same "$(IPROF=1 IPROF_OUT=after board "$after")" "$checksum"
same "$(cells before/latest/methods.tsv entries method median)" 4096
same "$(cells before/latest/methods.tsv entries method read_sensor)" 4101

exits 0 iprof diff --fail-above 0 before before
exits 1 iprof diff --fail-above 5 before after

arm-linux-gnueabihf-objcopy -O binary "$before" flash.bin
for how in whole steps exit; do
    read -r seen missed <<<"$(IPROF=1 IPROF_OUT=$how tracer_host flash.bin "$before" "$how")"
    [ "$missed" -gt 0 ] || die "no IT condition failed"
    same "$(total "$how/latest/methods.tsv" instructions)" $((seen + missed))
    same "$(counts "$how")" "$(counts before)"
done

# The firmware spins in reset() until QEMU acts on its request.
. "$ROOT/tests/qemu/plugin.sh"
same "$(IPROF_OUT=system qemu-system-arm -M mps2-an386 -display none -monitor none -serial stdio -no-reboot \
    -kernel "$before" -plugin "$PLUGIN,elf=$before")" "$checksum"
same "$(counts system | grep -v ^reset)" "$(counts before | grep -v ^reset)"
