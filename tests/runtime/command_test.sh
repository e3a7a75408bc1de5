#!/usr/bin/env bash
# Which `iprof` command the library starts as its keeper.
# Needs: bin/iprof bin/life_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"
export IPROF=1
unset IPROF_COMMAND

mkdir -p bin on-path prefix/bin prefix/lib
cp -L "$BUILD/lib/libiprof.so.1" prefix/lib
for decoy in bin/iprof on-path/iprof; do
    printf '#!/bin/sh\n/bin/touch "%s/decoy-ran"\n' "$PWD" >$decoy
    chmod +x $decoy
done

# crash [VARIABLE...] runs a host with the copy of the library, which only a keeper can get a profile from.
crash() {
    fresh
    env PATH="$PWD/on-path:$PATH" LD_PRELOAD="${SANITIZE:+$(cc -print-file-name=libasan.so) }$PWD/prefix/lib/libiprof.so.1" "$@" \
        life_host register count 3 _exit 0 2>err
}

crash
contains "$(cat err)" "set IPROF_COMMAND"
crash IPROF_COMMAND="$BUILD/bin/iprof"
same "$(cat err)$(work iprof-out/latest)" 3

cp "$BUILD/bin/iprof" prefix/bin
crash
same "$(cat err)$(work iprof-out/latest)" 3

for path in prefix prefix/bin prefix/bin/iprof; do
    chmod o+w $path
    crash
    contains "$(cat err)" "set IPROF_COMMAND"
    chmod o-w $path
done
[ ! -e decoy-ran ]
