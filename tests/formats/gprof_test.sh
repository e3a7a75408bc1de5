#!/usr/bin/env bash
# gmon files: counts past the format's 16 and 32 bits, and a guest's own ELF file.
# Needs: bin/iprof bin/scripted_host
# shellcheck source=tests/formats/readers.sh
. "$ROOT/tests/formats/readers.sh"

printf 'events: Ir\nfn=main\n0 65536\ncfn=hot\ncalls=9000000001 0\n0 1\nfn=hot\n0 12345678901\n' >large
command=$(iprof export --format gmon -o gmon.out large)
same "$(flat "$command" main)" '65536 0'
same "$(flat "$command" hot)" '12345678901 9000000001'

printf 'events: Ir\nfn=hot\n0 7000000000000000\n' >huge
command=$(iprof export --format gmon -o gmon.out huge 2>said)
contains "$(cat said)" 'units of 1000000 Ir'
same "$(flat "$command" hot)" '7000000000 0'
contains "$(eval "$command -b")" 'M-Ir'

printf 'events: Bytes\nfn=free\n0 -8\n' >negative
contains "$(exits 2 iprof export --format gmon -o gmon.out negative 2>&1)" 'negative Bytes'

cat >guest.c <<'END'
int tiny(void) { return 1; }
int work(int n) { int sum = 0; while (n--) sum += tiny() * n; return sum; }
static int clone(void) __asm__("clone.isra.0");
static int clone(void) { return 2; }
int start(void) { return work(9) + clone(); }
int last(void) { return 3; }
END

# method NAME INSTRUCTIONS, at its address in the guest.
method() {
    echo "method $1 $2 at $PWD/guest $(readelf -sW guest | awk -v name="$1" '$8 == name { print $2 }')"
}

# check COMPILER [OPTION...]
check() {
    local program command
    rm -rf runs more gmon.out*
    "$@" -nostdlib -static -e start guest.c -o guest
    program="$(method start 5) $(method work 4000000000) $(method tiny 2) $(method clone.isra.0 70) $(method last 9)
        method puts 100 at /lib/libc.so 4000 helper last open 0 open 1 run 2 70000 close run 1 2 run 5 1"

    record runs <<<"$program close"
    command=$(iprof export --format gmon --executable guest -o gmon.out runs 2>said)
    contains "$command" 'gprof guest gmon.out'
    contains "$(cat said)" '100 instructions outside'
    same "$(flat "$command" work)" '12000000000 3'
    same "$(flat "$command" tiny)" '140000 70000'
    same "$(flat_total "$command")" 12000140005
    contains "$(eval "$command -b -q")" '70000/70000'

    # gprof would charge these two to other functions, or to none.
    record more <<<"$program run 3 1 run 4 2 close"
    command=$(iprof export --format gmon --executable guest -o gmon.out more)
    same "$(flat "$command" clone.isra.0)" '70 1'
    same "$(flat "$command" last)" '18 2'
    same "$(flat "$(iprof export --format gmon --symbol-list -o gmon.out more)" puts)" '100 1'
}

check cc
check arm-linux-gnueabihf-gcc -mthumb
check arm-linux-gnueabihf-gcc -marm -mbig-endian
check aarch64-linux-gnu-gcc
contains "$(iprof export --format gmon -o gmon.out runs)" "$PWD/guest gmon.out"
contains "$(exits 2 iprof export --format gmon -o guest runs 2>&1)" 'would be lost'
rm guest
contains "$(exits 2 iprof export --format gmon -o gmon.out runs 2>&1)" --executable
