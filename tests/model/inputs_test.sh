#!/usr/bin/env bash
# iprof merge, and what PROFILE operands stand for.
# Needs: bin/iprof bin/sample-profile
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

# run FOLDER SEED [KIND]
run() {
    mkdir -p "$1"
    sample-profile "$1/profile.iprof" "${@:2}"
}

# instructions OPERAND... prints their sum's.
instructions() {
    rm -rf sum
    iprof merge -o sum "$@" 2>messages || die "$(cat messages)"
    total sum/methods.tsv instructions
}

# refused WHY OPERAND... expects one line, and nothing written.
refused() {
    exits 2 iprof merge -o never "${@:2}" 2>messages
    contains "$(cat messages)" "$1"
    same "$(grep -vc 'waiting for the profile' messages)" 1 # A missing path may be awaited from another test's keeper.
    same "$(find . -name never -o -name '.?*')" ""
}

run runs/vm.1 1
run runs/vm.2 2
run "runs/my vm.3" 3
a=$(instructions runs/vm.1)
b=$(instructions runs/vm.2/profile.iprof)
c=$(instructions "runs/my vm.3/")
all=$((a + b + c))
((a > 0 && b > 0 && c > 0)) || die "a sample profile is empty"

# Any order or grouping gives the same folder.
iprof merge -o forward runs/vm.1 runs/vm.2 "runs/my vm.3"
iprof merge -o deep/pair/ "runs/my vm.3" runs/vm.1
iprof merge -o tree runs/vm.2 deep/pair
diff -r forward tree
same "$(total tree/methods.tsv instructions)" "$all"
same "$(instructions runs/vm.1 runs/vm.1)" $((2 * a))

# A folder of runs gives each count once.
ln -s vm.2 runs/latest
run runs/.vm.4 4
run runs/vm.1.1 1 dump
same "$(instructions runs)" "$all"
same "$(instructions runs/*)" "$all"
same "$(instructions runs/*/profile.iprof)" "$all"
same "$(instructions runs runs/vm.1)" "$all"
same "$(instructions runs/latest runs/vm.1)" $((a + b))
same "$(instructions <(cat runs/vm.1.1/profile.iprof) runs/vm.2)" $((a + b))
same "$(instructions runs/vm.1.1)" "$a"
contains "$(cat messages)" "the dump 'warm-up'"
iprof merge -o runs/one runs/vm.1
iprof merge -o runs/all runs
same "$(instructions runs)" "$all"
rm -r runs/.vm.4 runs/vm.2
refused "2 of its 3 runs" runs
rm -r runs/vm.1 "runs/my vm.3"
same "$(instructions runs)" "$all"
rm -r runs

# The default, and lists as people save them.
refused "there is no iprof-out/latest"
run iprof-out/vm.1 1
run elsewhere/vm.2 2
ln -s vm.1 iprof-out/latest
ln -s vm.2 elsewhere/latest
same "$(instructions)" "$a"
same "$(IPROF_OUT=elsewhere instructions)" "$b"
same "$(printf '\xef\xbb\xbfiprof-out\r\n\r\n  elsewhere/vm.2 \t' | instructions -)" $((a + b))
same "$(find iprof-out elsewhere -name profile.iprof -print0 | instructions -)" $((a + b))
same "$(printf 'iprof-out/vm.1\n%.0s' {1..500} | instructions -)" $((500 * a))
refused "no profile to read" - </dev/null
refused "give /dev/stdin" - <iprof-out/vm.1/profile.iprof
same "$(instructions /dev/stdin <iprof-out/vm.1/profile.iprof)" "$a"

# Callgrind's files, whose events are matched by name.
mkdir valgrind
printf 'events: Ir Dr\nfn=f\n1 10 1\n' >valgrind/callgrind.out.1
printf 'events: Dr Ir\nfn=f\n1 2 20\n' >valgrind/callgrind.out.2-01
touch valgrind/callgrind.out.2
iprof merge -o events valgrind
same "$(cells events/methods.tsv Ir method f) $(cells events/methods.tsv Dr method f)" "30 3"

# Bad inputs are named.
mkdir empty lost
touch nothing lost/methods.tsv
head -c 100 iprof-out/vm.1/profile.iprof >cut.iprof
run machine 1 machine
run huge 1 huge
refused "cut.iprof: damaged" iprof-out cut.iprof
refused "nothing: is empty" nothing
refused "empty: holds no profile.iprof" empty
refused "lost/profile.iprof: is missing, and tables alone" lost
refused "missing: no such file" missing
refused "a TSV is output only" tree/blocks.tsv
refused "not a file or a pipe" /dev/zero
refused "different units" --skip-bad iprof-out valgrind
contains "$(iprof report huge huge 2>&1)" "passed 2^64"
same "$(instructions --skip-bad cut.iprof iprof-out missing elsewhere)" $((a + b))
contains "$(cat messages)" "skipped cut.iprof"
contains "$(cat messages)" "skipped missing"

# Nothing is ever written over.
exits 2 iprof merge iprof-out 2>messages
contains "$(cat messages)" "needs -o"
exits 2 iprof merge -o tree iprof-out 2>messages
exits 2 iprof merge -o cut.iprof iprof-out 2>messages
diff -r forward tree
iprof merge -o empty iprof-out
same "$(total empty/methods.tsv instructions)" "$a"

# Progress shows on a terminal once a job is slow, and nowhere else.
slow='iprof merge -o slow iprof-out <(sleep 0.7; cat elsewhere/latest/profile.iprof)'
contains "$(SHELL=$BASH script -qec "$slow" /dev/null)" "read 2 of 2 profiles"
rm -r slow
same "$(bash -c "$slow" 2>&1)" ""
