#!/usr/bin/env bash
# Needs: bin/iprof arm64-programs
# shellcheck source=tests/emit/forms.sh
source "$ROOT/tests/emit/forms.sh"

emulate() {
    qemu-aarch64 -cpu "$cpu" -L /usr/aarch64-linux-gnu \
        -E "LD_LIBRARY_PATH=$ROOT/build/arm64-packages/usr/lib/aarch64-linux-gnu" \
        "$ROOT/build/arm64/bin/$1" "${@:2}"
}

cpu=max,pauth=off # With LSE and SVE.
check_sequences emulate
check_walks emulate

cpu=cortex-a53 # With neither.
IPROF=1 IPROF_CALLS=1 CROWDED=1 emulate emit_checks
check_walk emulate atomic 2 threads
