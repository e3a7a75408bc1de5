#!/usr/bin/env bash
# On AArch64 the adapter's adds are inline, and agree with counting every instruction.
# Needs: bin/iprof arm64-programs
LLVM_CONFIG=llvm-config
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"
packages=$ROOT/build/arm64-packages
TARGET=(--target=aarch64-linux-gnu)
# Without -R, QEMU may map a module's sections further apart than LLVM's linker can reach.
EMULATOR=(qemu-aarch64 -R 0xf0000000 -L /usr/aarch64-linux-gnu
    -E "LD_LIBRARY_PATH=$packages/usr/lib/aarch64-linux-gnu:$packages/lib/aarch64-linux-gnu")
export QEMU_CPU=max,pauth=off

lli() {
    rm -rf iprof-out cache
    IPROF=1 IPROF_KEEPER=0 "${EMULATOR[@]}" "$ROOT/build/arm64/bin/iprof-lli" --cache cache guest.bc
}

compile calling.c -O1
truth=$(oracle guest.bc)
for cpu_and_add in $QEMU_CPU:stadd cortex-a53:stxr; do
    for setting in IPROF_MODE=sharded IPROF_MODE=atomic IPROF_CALLS=1; do
        (export "${setting?}" && QEMU_CPU=${cpu_and_add%:*} lli)
        same "$(total $RUN/methods.tsv instructions) $(calls main c0) $(calls main c8)" "$truth 4 3"
    done
    stacks_agree main
    contains "$(aarch64-linux-gnu-objdump -d cache/*.o)" "${cpu_and_add#*:}"
    lacks "$(aarch64-linux-gnu-nm cache/*.o)" iprof_block_enter
done

compile throwing.cpp -O2
same "$(IPROF_CALLS=1 lli)" 'cleaned 70'
same "$(total $RUN/methods.tsv instructions) $(stacked_instructions)" "$(oracle guest.bc) $(oracle guest.bc)"
