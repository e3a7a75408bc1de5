#!/usr/bin/env bash
# One build of the plugin declares the right version to QEMU 11.0 and 11.1, and takes each one's callbacks.
# Needs: lib/libiprof-qemu.so
. "$ROOT/tests/support/check.sh"

for version in 6 7; do
    cc -DVERSION=$version -c "$ROOT/tests/qemu/qemu_11.c" -o qemu.o
    cc ${SANITIZE:+"-fsanitize=$SANITIZE"} -rdynamic qemu.o -o qemu
    ./qemu "$BUILD/lib/libiprof-qemu.so"
    same "$(cells iprof-out/latest/threads.tsv instructions thread 'vcpu 1')" 15
    same "$(total iprof-out/latest/helpers.tsv calls helper getppid)" 5
done
