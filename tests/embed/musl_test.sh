#!/usr/bin/env bash
# The library on musl, linked and through iprof_embed.h.
# Needs: bin/iprof include/iprof_embed.h musl-library
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"
vm=$ROOT/tests/embed/counting.c

musl-gcc -DLINKED -I"$ROOT/include" "$vm" -L"$BUILD/musl/lib" -Wl,-rpath,"$BUILD/musl/lib" -liprof -o linked
counts_right ./linked
IPROF_TIME=1 counts_right ./linked
contains "$(IPROF=1 IPROF_OUT=/dev/null/out ./linked 2>&1)" "Not a directory"

# musl gives static TLS only to libraries that a program starts with.
musl-gcc -std=c99 "${STRICT[@]}" "$vm" -Wl,-rpath,"$BUILD/musl/lib" -o embedded
same "$(./embedded 2>&1)" 0
runs_on 0 "LD_PRELOAD=libiprof.so.1" ./embedded
counts_right env LD_PRELOAD="$BUILD/musl/lib/libiprof.so.1" ./embedded

musl-gcc -static "${STRICT[@]}" "$vm" -o static
runs_on 0 "statically linked" ./static
