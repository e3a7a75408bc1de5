#!/usr/bin/env bash
# Built with control-flow protection, the assembly keeps the markings that the compiler gives to C.
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

mapfile -t assembly < <(find "$ROOT"/{jit-hooks,runtime,export} -name '*.S')
echo 'int plain(int (*call)(void)) { return call() + 1; }' >plain.c

# marked COMPILER FLAG FEATURES. Not every system's start-up files are marked, so they are left out.
marked() {
    "$1" "$2" -I"$ROOT" -I"$ROOT/include" -fPIC -r -nostdlib plain.c "${assembly[@]}" -o whole.o
    contains "$(readelf --notes whole.o)" "feature: $3"
    lacks "$(readelf --sections --wide whole.o | grep GNU-stack)" X
}

marked x86_64-linux-gnu-gcc -fcf-protection 'IBT, SHSTK'
marked aarch64-linux-gnu-gcc -mbranch-protection=standard 'BTI, PAC'
