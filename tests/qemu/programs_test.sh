#!/usr/bin/env bash
# Guests that generate code, are stripped, or start other programs.
# Needs: bin/iprof lib/libiprof-qemu.so guests
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"

for isa in x86_64 aarch64 thumb; do
    for format in map dump; do
        profile -- "$GUESTS/$isa/jit" $format
        exact
        same "$(method first)" "1 201"
        same "$(method 'second one')" "2 1002"
        same "$(total $METHODS instructions method '[anonymous]')" $((801 + 4 * 3))
        same "$(total $METHODS instructions method late)" 1001
        contains "$(iprof annotate first)" "$([ $isa = x86_64 ] && echo dec || echo subs)"
    done
    same "$(callers first)" main:1

    # known.S has no unwind tables, so only its callers show where spin is.
    cp "$GUESTS/$isa/guest" stripped
    address=$(nm stripped | awk '$3 == "spin" { print $1 }') odd=$([ $isa = thumb ] && echo 1 || echo 0)
    "$(tool $isa strip)" stripped
    profile -- ./stripped threads
    exact
    same "$(method "$(printf 'stripped+0x%x' $((0x$address & ~odd)))")" "4000 $((4000 * 2001))"
done

# Each instruction has one row, whose count is Callgrind's, even in a sum of runs that took different paths.
program=$GUESTS/x86_64/enough
rm -r iprof-out
for input in "30 6 9" "12 3 5"; do
    # shellcheck disable=SC2086 # Three arguments.
    iprof run -q --qemu -- "$program" $input && valgrind -q --tool=callgrind --dump-instr=yes --dump-line=no \
        --compress-pos=no --compress-strings=no --skip-plt=no --separate-recs=1 "$program" $input
done >/dev/null
start=$((0x$(nm "$program" | awk '$3 == "examine" { print $1 }')))
iprof annotate examine iprof-out | tr -d ,\> | awk '$2 ~ /^0[0-9a-f][0-9a-f][0-9a-f]$/ { print $2, $1 }' >ours
awk '/^fn=/ { inside = $0 == "fn=examine" } /^calls=/ { getline; next } inside && /^0x/ { sum[$1] += $2 }
     END { for (address in sum) print address, sum[address] }' callgrind.out.* |
    while read -r address count; do printf '%04x %d\n' $((address - start)) "$count"; done | sort >theirs
[ "$(wc -l <theirs)" -gt 100 ] || die "Callgrind's counts were not read"
diff ours theirs
same "$(cells $METHODS compilations method examine)" 1

# Cutting a sum's emulated blocks leaves the others as they were.
for fixture in version1 version1-exits version1-time; do
    other=$ROOT/tests/fixtures/$fixture.iprof
    iprof merge -o mixed iprof-out "$other"
    iprof merge -o alone "$other"
    for table in blocks.tsv:runs edges.tsv:taken exits.tsv:taken time.tsv:cpu_ns calls.tsv:calls; do
        [ -e "alone/${table%:*}" ] || continue
        for folder in mixed alone; do
            file=$folder/${table%:*}
            paste <(cut -f 1 "$file") <(cells "$file" "${table#*:}" | sed '1i-') | sort >$folder.txt
        done
        same "$(comm -13 mixed.txt alone.txt)" ""
    done
    same "$(total mixed/threads.tsv block_runs)" "$(total mixed/methods.tsv block_runs)"
    rm -r mixed alone
done

# exec and #! are followed, across instruction sets, and without iprof's settings in the guest's environment.
guest=$GUESTS/aarch64/guest
printf '#! %s  echoes \n' "$guest" >inner
printf '#!./inner one argument\n' >outer
chmod +x inner outer
exits 3 profile -- ./outer last >out
same "$(cat out)" "<$guest><echoes><./inner><one argument><./outer><last>"
exits 3 profile -- sh -c './missing 2>/dev/null; echo $?; ./outer last' >out
same "$(cat out)" "127
<$guest><echoes><./inner><one argument><./outer><last>"
exact
lacks "$(iprof report iprof-out 2>&1)" abnormally

rm -r iprof-out
same "$(iprof run -q --qemu -- env -i A=b,c /usr/bin/env)" A=b,c
iprof run -q --qemu --calls -- env -i "$guest" known
same "$(cells iprof-out/guest.*/methods.tsv instructions_inclusive method fall)" 202
