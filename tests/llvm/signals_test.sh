#!/usr/bin/env bash
# The profile is marked if a signal cut a block short, and only then.
# Needs: bin/iprof bin/iprof-lli
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

options=()

crossings() {
    total $RUN/stats.tsv count stat "LLVM code $1"
}

# cuts BLOCKS ARG... runs guest.bc.
cuts() {
    rm -rf iprof-out
    iprof run -q -- iprof-lli "${options[@]}" guest.bc "${@:2}" || same "$3" kill
    same "${*:2}: $(($(crossings entered) - $(crossings left)))" "${*:2}: $1"
    iprof report >said 2>&1
    if (($1)); then
        contains "$(<said)" 'Some LLVM blocks had not finished'
    else
        lacks "$(<said)" 'incomplete'
    fi
}

for level in -O0 -O2; do
    compile cut.c $level
    for way in exit _exit shutdown; do
        cuts 1 load $way
        cuts 1 loop $way
        cuts 0 raise $way
    done
    cuts 1 loop kill
    cuts 0 loop return

    compile cut.c $level -DJUMPS
    cuts 1 load jump
    cuts 1 load jump thread
    cuts 1 loop jump
    cuts 0 loop return
    cuts 0 raise jump
    same "$(total $RUN/methods.tsv instructions)" "$(oracle guest.bc raise jump)"
done

# The handler and its jump are in a library.
cc -shared -fPIC "$ROOT/tests/llvm/guests/guard_page.c" -DLIBRARY -o guard_page.so
compile guard_page.c -O2
options=(--load "$PWD/guard_page.so")
cuts 3
options=()

# Exceptions, tail calls and threads leave no block unfinished.
echo '#include <signal.h>
void abort(void);
static void handle(int number) { abort(); }
__attribute__((constructor)) static void install(void) { signal(SIGUSR1, handle); }' |
    clang -c -emit-llvm -fPIE -x c - -o handler.bc
for guest in throwing.cpp tails.c calling.c; do
    compile $guest -O2
    llvm-link guest.bc handler.bc -o guest.bc
    cuts 0
    (($(crossings entered) > 0)) || die "$guest was not watched"
done
