#!/usr/bin/env bash
# Guests that fork, die, fault, take signals and change their code.
# Needs: bin/iprof lib/libiprof-qemu.so guests
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"

for isa in x86_64 aarch64 thumb; do
    guest=$GUESTS/$isa/guest-static

    profile -- "$guest" forks
    exact
    same "$(for run in iprof-out/guest*; do cells "$run/methods.tsv" instructions method spin; done | sort -n | xargs)" \
        "101 2001"

    exits 134 profile -- "$guest" aborts
    exact
    exits 7 profile -- "$guest" execs
    exact
    same "$(total summed.tsv instructions method spin)" 4002
    same "$(cd iprof-out && echo ./*.* | tr -d '0-9./')" "guest-static sh"

    profile -- "$guest" recovers
    exact
    same "$(method peek)" "11 $((6 + 10 * 2))"
    exits 139 profile --faults on -- "$guest" crashes
    exact
    same "$(method peek)" "1 2"
    exits 139 profile -- "$guest" crashes
    contains "$(iprof report 2>&1)" "The guest faulted"
    profile -- "$guest" repairs
    exact
    same "$(method peek)" "10 $((10 * (2 + 5)))"

    read -r calls ticks <<<"$(profile -- "$guest" interrupted)"
    exact
    same "$(method spin)" "$calls $((calls * 5))"
    same "$(callers spin)" "interrupted:$calls"
    same "$(total $METHODS entries method tick)" "$ticks"
    same "$(callers tick)" ""

    profile -- "$guest" compiles
    exact
    [ "$(total $METHODS instructions method '[anonymous]')" -ge 603 ] || die "generated code was not counted"

    cp "$GUESTS/$isa/known.so" first.so
    cp "$GUESTS/$isa/known.so" second.so
    profile -- "$GUESTS/$isa/guest" loads ./first.so ./second.so
    exact
    same "$(total $METHODS instructions module "$(realpath second.so)")" \
        $(($(total $METHODS instructions module "$(realpath first.so)") + 200))
done

# QEMU starts a block again if it writes to its own page.
profile -- "$GUESTS/x86_64/guest-static" patches
exact

exits 136 profile -- "$GUESTS/x86_64/guest-static" divides
exact
same "$(method divide)" "1 3"
