#!/usr/bin/env bash
# iprof_embed.h finds the library's thread-locals in another way on AArch64.
# Needs: bin/iprof include/iprof_embed.h arm64-programs
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"
libraries=$ROOT/build/arm64/lib:$ROOT/build/arm64-packages/usr/lib/aarch64-linux-gnu

for compiler in 'aarch64-linux-gnu-gcc -std=c99 -O2' 'aarch64-linux-gnu-g++ -x c++ -O0'; do
    $compiler "${STRICT[@]}" "$ROOT/tests/embed/counting.c" -o vm
    same "$(qemu-aarch64 -L /usr/aarch64-linux-gnu ./vm 2>&1)" 0
    IPROF_KEEPER=0 counts_right qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries" ./vm
done
