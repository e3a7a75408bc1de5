#!/usr/bin/env bash
# An adapter that does not compile is left out, and the rest is built and installed.
# Needs: products
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

mkdir -p build future/llvm-c
cp -a "$BUILD"/{obj,generated,bin,lib} build
rm build/bin/iprof build/lib/libiprof.so*
echo '#error an LLVM that iprof has not met' | tee future/llvm-c/{Core,LLJIT,Types}.h >/dev/null
printf '#!/bin/sh\necho %s\n' "$PWD/future" >llvm-config
chmod +x llvm-config

build() {
    MAKEFLAGS='' make -s -C "$ROOT" BUILD="$PWD/build" LLVM_CONFIG="$PWD/llvm-config" DESTDIR="$PWD/stage" "$@" 2>&1
}

contains "$(build install)" 'could not be built'
stage/usr/local/bin/iprof --version
ls stage/usr/local/lib/libiprof{,-unicorn,-qemu}.so
[ ! -e stage/usr/local/bin/iprof-lli ] || die "an adapter from an earlier build was installed"
contains "$(exits 2 build products)" 'has not met'
