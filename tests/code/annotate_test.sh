#!/usr/bin/env bash
# Needs: bin/iprof bin/annotated_host bin/example-vm
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

annotate() {
    iprof annotate "$@" | tr -s ' '
}

refused() {
    contains "$(exits 2 iprof annotate "${@:2}" 2>&1)" "$1"
}

IPROF=1 annotated_host

# Without edges, bias comes from the code and the runs.
out=$(annotate loop)
contains "$out" '> 1,000 98.0% block 1, line 2 [~99.0% to block 1, ~1.0% to block 2]'
contains "$out" '> 1,000 0006 jne <block 1> [~99.0% taken]'
contains "$out" ' 10 0002 js <block 3> [~0% taken]'
contains "$out" '- ~0 0009 unknown (bytes 06)'

# A simulator's fragments make one listing.
out=$(annotate guest)
contains "$out" '4 0000 je <+0x3> [~75.0% taken]'
contains "$out" $'1 0002 nop\n> 1 0003 ret\n> 3 37.5% +0x3'

# Opcodes stand in for a source file that is not there.
out=$(annotate walk)
contains "$out" '[60.0% to block 1, 30.0% to block 2; 10.0% left early; 90 calls to allocate]'
contains "$out" $' 100 check\n> 90 new'
contains "$(annotate --show source walk)" 'cannot be read'

printf 'first\r\n\tsecond \033[2J\r\nthird\r\n' >program.txt
out=$(annotate walk)
contains "$out" '1 first [60.0% to line 2, 30.0% to line 4;'
contains "$out" $'2 second \\033[2J\n 3 third'
contains "$out" 'past the end of the file'
contains "$(annotate --show source --source-dir . loop)" '> 1,000 98.0% 2 second'

# Source that is newer than the profile may not match it.
touch -d '1 hour' program.txt
contains "$(iprof annotate walk 2>&1)" 'program.txt has changed since the profile was written'
touch -d '1 hour ago' program.txt
lacks "$(iprof annotate walk 2>&1)" 'has changed'

# Colour is for terminals.
lacks "$out" $'\033'
out=$(TERM=xterm NO_COLOR='' script -qec 'iprof annotate loop' /dev/null)
contains "$out" $'\033[0;31m>'
contains "$out" $'\033[0;2m-'

iprof annotate --dot loop.dot loop
same "$(dot -Tplain loop.dot | awk '$1 == "edge" { print $2 $3 }' | sort | xargs)" 'b0b1 b0b3 b1b1 b1b2'
same "$(dot -Tplain loop.dot | awk '$1 == "node" && $2 ~ /b[13]/ { print $NF }' | tr '\n' ' ')" '#ff6955 #ffffff '
contains "$(iprof annotate --dot - walk | dot -Tsvg)" '60 (60.0%)'

# Names stay text, and a pipe that a profile calls its source is not read.
mkfifo pipe
for view in source opcodes; do
    lacks "$(annotate --show "$view" evil)" $'\033'
done
same "$(iprof annotate --dot - evil | dot -Tplain | grep -c '^node\|^edge')" 1

refused 'twin [baseline]' twin
refused 'twin [optimised]' twin
contains "$(annotate 'twin [baseline]')" '1 entry'
refused iprof_block_add_code --show code walk
refused METHOD
refused 'Callgrind' --event Ir loop
refused profile --dot iprof-out/latest/profile.iprof loop

# Time stands beside the counts.
if [ "$(uname -m)" = x86_64 ]; then
    IPROF=1 IPROF_TIME=1 example-vm "$ROOT/docs/examples/vm/demo.tiny"
    annotate collatz >timed
    grep -E '^> [0-9,]+ [0-9.]+% ~[0-9.]+ [mu]?s block ' timed
    annotate is_prime | grep -E 'call .*<sqrt>'
    annotate fibonacci | grep -E 'call .*<fibonacci>'
fi

cat >callgrind.out <<'END'
events: Ir Dr
fl=program.txt
fn=f
1 10 1
jcnd=3/4 3
1
cfn=g
calls=2 1
3 500 7
3 30 0
fn=g
1 500 7
END
out=$(annotate f callgrind.out)
contains "$out" '10 25.0% 1 first [75.0% to line 3]'
contains "$out" '30 75.0% 3 third [2 calls to g costing 500]'
contains "$(annotate --event dr f callgrind.out)" '1 100% 1 first'
refused 'only its source lines' --dot - f callgrind.out
