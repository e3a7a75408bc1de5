#!/usr/bin/env bash
# How `iprof run --qemu` finds the guest, the emulator and the plugin, and what it says when it cannot.
# Needs: bin/iprof lib/libiprof-qemu.so guests
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"
guest=$GUESTS/aarch64/guest

# refuses MESSAGE ARGUMENT...
refuses() {
    exits 2 iprof run "${@:2}" 2>message
    contains "$(cat message)" "$1"
}

PATH=$GUESTS/aarch64:$PATH exits 3 iprof run -q --qemu -- guest echoes -L 'a b' >out
same "$(cat out)" "<guest><echoes><-L><a b>"
same "$(echo iprof-out/guest.*/profile.iprof | wc -w)" 1

iprof run -q --qemu --emulator "$(command -v qemu-aarch64)" --sysroot /usr/aarch64-linux-gnu -- "$guest" known
same "$(total $METHODS entries method spin)" 16

printf 'true\n' >launcher.sh
printf '#!/bin/sh\r\n' >crlf.sh
chmod +x launcher.sh crlf.sh
refuses "the interpreter of ./crlf.sh" --qemu -- ./crlf.sh
refuses "--time does not work with --qemu" --qemu --time -- "$guest"
refuses "cannot find the guest" --qemu -- ./missing
refuses "write ./launcher.sh" --qemu -- launcher.sh
refuses "not an ELF program" --qemu -- ./launcher.sh
refuses "cannot find the emulator qemu-missing" --qemu --emulator qemu-missing -- "$guest"
refuses "no plugin support; \`iprof-build-qemu aarch64\`" --qemu --emulator "$GUESTS/x86_64/guest-static" -- "$guest"
refuses "is not under $PWD" --qemu --sysroot "$PWD" -- "$guest"
refuses "--arcs takes on or off" --qemu --arcs maybe -- "$guest"
refuses "--arcs needs --qemu" --arcs off -- true
exits 2 env PATH="$BUILD/bin" iprof run -q --qemu -- "$guest" 2>message
contains "$(cat message)" "qemu-aarch64; \`iprof-build-qemu aarch64\`"

# By hand, loading the plugin is enough to switch profiling on.
rm -r iprof-out
IPROF=0 qemu-aarch64 -plugin "$PLUGIN" "$guest-static" known
[ ! -e iprof-out ] || die "IPROF=0 was ignored"
qemu-aarch64 -plugin "$PLUGIN" "$guest-static" known
same "$(total $METHODS entries method spin)" 16
qemu-aarch64 -plugin "$PLUGIN,arks=on" "$guest-static" known 2>message && die "a bad option was accepted"
contains "$(cat message)" "not 'arks=on'"

# Static functions of one name stay apart, and stripped ones are found by their unwind tables.
for name in one two; do
    echo "static __attribute__((noipa)) int init(void) { return 0; } int $name(void) { return init(); }" >$name.c
done
echo 'int one(void), two(void); int main(void) { return one() + two() + two(); }' >main.c
aarch64-linux-gnu-gcc main.c one.c two.c -o twins
iprof run -q --qemu -- ./twins
same "$(cells $METHODS entries method 'init (one.c)') $(cells $METHODS entries method 'init (two.c)')" "1 2"
address=$(aarch64-linux-gnu-nm twins | sed -n 's/^0*\(.*\) T two$/\1/p') named=$(method two)
aarch64-linux-gnu-strip twins
iprof run -q --qemu -- ./twins
same "$(method "twins+0x$address")" "$named"

# Static functions stay apart even when their source files share a name.
mkdir other
cp two.c other/one.c
aarch64-linux-gnu-gcc main.c one.c other/one.c -o namesakes
iprof run -q --qemu -- ./namesakes
same "$(cells $METHODS entries method 'init (one.c) #2')" 2
