#!/usr/bin/env bash
# Source lines and inlined functions from DWARF, wherever it is kept.
# Needs: bin/iprof bin/board lib/libiprof-qemu.so firmware
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"
source=$ROOT/tests/qemu/guests/lines.c

# by_line SOURCE prints "LINE INSTRUCTIONS" for each line of it that ran.
by_line() {
    paste <(cells iprof-out/latest/lines.tsv line source "$1") <(cells iprof-out/latest/lines.tsv instructions source "$1") |
        awk '$2 { sum[$1] += $2 } END { for (line in sum) print line, sum[line] }' | sort -n
}

runs_of_marked_line() {
    awk -F '\t' -v source="$source" -v line="$(grep -n "/\* $1 \*/" "$source" | cut -d : -f 1)" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
        $at["source"] == source && $at["line"] == line { print $at["runs"] }' iprof-out/latest/lines.tsv
}

check_lines() {
    same "$(runs_of_marked_line 300) $(runs_of_marked_line 10)" "300 10"
    iprof report --by function --tsv >functions.tsv
    [ "$(total functions.tsv instructions method innermost)" -ge 300 ] || die "innermost was not found"
}

for isa in x86_64 aarch64 thumb; do
    "$(tool $isa gcc)" -g "$source" -o guest
    iprof run -q --qemu -- ./guest
    check_lines
done

# A file that .gnu_debuglink names is used only if its checksum matches.
clang -g "$source" -o guest
mkdir .debug
objcopy --only-keep-debug --compress-debug-sections guest .debug/guest.debug
objcopy --strip-all --add-gnu-debuglink=.debug/guest.debug guest
iprof run -q --qemu -- ./guest
check_lines
same "$(cells $METHODS entries method main)" 1
echo >>.debug/guest.debug
iprof run -q --qemu -- ./guest
same "$(cells $METHODS entries method main)" ""

# Optimised code, against Callgrind. The C library's debug file, which Valgrind needs too, is found by build id.
enough=/usr/share/doc/zlib1g-dev/examples/enough.c
cc -O2 -g $enough -o enough
iprof run -q --qemu -- ./enough 30 6 9 >/dev/null
valgrind -q --tool=callgrind --compress-pos=no --compress-strings=no --skip-plt=no --callgrind-out-file=theirs \
    ./enough 30 6 9 >/dev/null
awk -v source=$enough '/^f[lie]=/ { inside = substr($0, 4) == source } /^calls=/ { getline; next }
    inside && /^[0-9]/ { sum[$1] += $2 } END { for (line in sum) print line, sum[line] }' theirs | sort -n >expected
[ "$(wc -l <expected)" -gt 100 ] || die "Callgrind's lines were not read"
by_line $enough | diff - expected
contains "$(cells iprof-out/latest/lines.tsv source)" malloc/malloc.c

iprof run -q --qemu --lines off -- ./enough 30 6 9 >/dev/null
[ ! -e iprof-out/latest/lines.tsv ] || die "--lines off read them"

# Unicorn's guests have lines too.
IPROF=1 board "$BUILD/firmware/before/firmware.elf" >/dev/null
same "$(cells iprof-out/latest/lines.tsv source | sort -u | xargs basename -a)" firmware.c
same "$(total iprof-out/latest/lines.tsv instructions)" "$(total $METHODS instructions)"
