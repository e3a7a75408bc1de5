#!/usr/bin/env bash
# iprof diff, against figures worked out from shop.txt.
# Needs: bin/iprof bin/report_fixture
# shellcheck source=tests/report/common.sh
. "$ROOT/tests/report/common.sh"

tsv() {
    iprof diff --tsv "$@"
}

# 10,000 instructions become 11,000, and parse is renamed.
total=_ZN4shop5totalEi
shop old
shop new 's/^block\t20\t0\t100/block\t20\t0\t150/; s/\tparse/\tscan/'

same "$(tsv old new | sed -n 1p | cut -f 1-5)" $'method\told\tnew\tdelta\tdiff_percent'
same "$(tsv old new | rows method old new delta diff_percent)" \
    "scan,0,1880,1880,+++ parse,1880,0,-1880,--- $total,7100,8100,1000,3.71 main,1004,1004,0,-9.09 $total,16,16,0,-9.09"
same "$(tsv old old | rows delta diff_percent)" "0,0.00 0,0.00 0,0.00 0,0.00"
same "$(tsv --by block --module cart -n 1 old new | rows block old new)" "1,7000,8000"
same "$(tsv --by helper --threshold 1 old new | rows helper method delta)" "alloc,scan,360 alloc,parse,-360"
same "$(tsv --sort delta old new | rows delta)" "1880 1000 0 0 -1880"
same "$(tsv --sort diff_percent old new | rows diff_percent)" "+++ 3.71 -9.09 -9.09 ---"
same "$(tsv --column block_runs --name total old new | rows old new)" "400,450 2,2"
same "$(tsv --name scan old new | rows cpu_ns_old cpu_ns_delta)" "0,20000000"
same "$(tsv -c 'adds: mnemonic=add' --name total -n 1 old new | rows adds_old adds_new adds_delta)" "350,400,50"
same "$(tsv --by class -n 1 old new | rows class delta)" "arithmetic,50"
contains "$(iprof diff old new)" "instructions went from 10,000 to 11,000 (+10.00%)"

same "$(tsv --old-thread main --new-thread worker-1 old | rows old new diff_percent)" \
    "0,2040,+++ 1004,0,--- 470,1410,27.58 0,16,+++"

# A method whose shape changed is one method, but its blocks are not the old ones.
shop reshaped 's/^block\t8\t/block\t9\t/'
same "$(tsv -n 1 old reshaped | rows old new)" "16,18"
same "$(tsv --by block -n 3 old reshaped | rows old new)" "0,18 16,0 7000,7000"

# Blocks pair up when only their lines have moved.
fixture here 'thread|t' 'method|f||||a.js' 'block|2|5' 'at|0|3' 'block|3|7' 'at|0|4'
fixture lower 'thread|t' 'method|f||||a.js' 'block|2|5' 'at|0|4' 'block|3|8' 'at|0|5'
same "$(tsv --by block here lower | rows block old new)" "1,21,24 0,10,10"
same "$(tsv --by line here lower | rows line old new)" "5,0,24 4,21,10 3,10,0"

# People see the plain percentage first, and only the rows that changed.
same "$(tsv --name total -n 1 old new | rows change_percent)" 14.08
screen=$(iprof diff old new | tr -s ' ')
contains "$screen" "delta change% share_change%"
contains "$screen" "+1,000 +14.08 +3.71"
lacks "$screen" main
contains "$(iprof diff old old)" "No row changed."

# shellcheck disable=SC2016 # The backticks are the point.
{
    fixture plain 'thread|t' 'method|`a%7cb` @you <img>' 'block|1|4'
    fixture longer 'thread|t' 'method|`a%7cb` @you <img>' 'block|1|5'
    same "$(iprof diff --markdown plain longer | tail -n 3)" '| `method` | `old` | `new` | `delta` | `change%` | `share_change%` |
|:--|--:|--:|--:|--:|--:|
| `` `a\|b` @you <img> `` | 4 | 5 | +1 | +25.00 | 0.00 |'
}

# An inclusive cost has changed only if its bounds have moved apart.
shared() {
    fixture "$1" 'thread|t' 'method|top' 'block|1|1' 'calls|a|1' 'calls|b|1' 'method|a' "block|$2|1" 'calls|c|1' \
        'method|b' "block|$3|1" 'calls|c|1' 'method|c' 'block|5|2'
}
shared light 900 89
shared heavy 905 189
same "$(tsv -i light heavy | sed -n 1p | cut -f 1-5)" $'method\told\tnew\tdelta\tdiff_percent'
same "$(tsv -i light heavy | rows method old_high new_low delta)" "top,1000,1105,105 b,99,189,100 a,910,905, c,10,10,0"

# The gate gives no verdict on a run that is incomplete (1), ended abnormally (2) or is still going (4).
for flags in 1 2 4; do
    shop "flawed$flags" "s/^program.*/flags\t$flags/"
    refused "no verdict: the new profile" iprof diff --fail-above 5 old "flawed$flags"
    refused "no verdict: the old profile" iprof diff --fail-above 5 "flawed$flags" old
    exits 0 tsv old "flawed$flags"
done

# It compares one launch with one.
mkdir twice
shop twice/first
shop twice/second
exits 0 tsv --fail-above 0 old twice
exits 0 tsv --fail-above 10 twice new
exits 1 tsv --fail-above 9.99 twice new 2>err
contains "$(cat err)" "instructions per launch went from 10,000 to 11,000"
same "$(tsv twice old | rows delta)" "0 0 0 0"

# It can be on one method, or on a counter.
exits 0 tsv --fail-above 0 --method main old new
exits 0 tsv --fail-above 14.1 --method 'shop::total(int) [jit]' old new
exits 1 tsv --fail-above 14 --method 'shop::total(int) [jit]' old new
exits 1 tsv --fail-above 11 -c 'adds: mnemonic=add' --column adds old new
refused "no method is named 'parse'" iprof diff --fail-above 5 --method parse old new
refused "only bounded" iprof diff --fail-above 5 --inclusive --method main old new

# The gate is exact, and is on instructions whatever the rows are.
exits 0 tsv --fail-above 10 old new
exits 1 tsv --fail-above 9.9999999999999999999999 old new 2>err
contains "$(cat err)" "above the limit"
exits 1 tsv --fail-above 5% --by helper old new
exits 0 tsv --fail-above 0 new old
exits 0 tsv --fail-above 0 old old
exits 0 tsv --fail-above 0 --column helper_calls old new
fixture big 'thread|t' 'method|f' 'block|1|10000000000000000000'
fixture limit 'thread|t' 'method|f' 'block|1|10010000000000000000'
fixture past 'thread|t' 'method|f' 'block|1|10010000000000000001'
fixture idle 'thread|t' 'method|f' 'block|1|0'
exits 0 tsv --fail-above 0.1 big limit
exits 1 tsv --fail-above 0.1 big past
exits 1 tsv --fail-above 1000 idle big
same "$(tsv past big | rows delta)" -10000000000000001

# Two builds in different folders.
printf '%s\n' 'events: Ir' 'ob=/a/old' 'fl=/a/x.c' 'fn=init' '1 10' 'fl=/a/y.c' 'fn=init' '1 20' >old.callgrind
printf '%s\n' 'events: Ir' 'ob=/a/old' 'fl=/b/x.c' 'fn=init' '1 35' 'fl=/b/y.c' 'fn=init' '1 21' >moved.callgrind
printf '%s\n' 'events: Ir' 'ob=/b/new' 'fl=/b/z.c' 'fn=init' '1 25' >renamed.callgrind
same "$(tsv old.callgrind moved.callgrind | rows old new)" "10,35 20,21"
same "$(tsv old.callgrind renamed.callgrind | rows old new)" "10,0 20,25"

mkdir out
tsv -o out old new | cat >printed
cmp printed out/diff.tsv
gnuplot -c out/plot.gp svg
contains "$(cat out/diff.svg)" "shop::total(int) [jit] (cart)"
contains "$(cat out/diff.svg)" "+1,000   +14.1%"
lacks "$(cat out/diff.svg)" ">main<"

shop machine 's/^unit.*/unit\tmachine/'
refused "'bytecode' and 'machine'" iprof diff old machine
refused "Callgrind" iprof diff old old.callgrind
refused "two profiles" iprof diff old
refused "takes a percentage" iprof diff --fail-above ten old new
refused "no method matches" iprof diff --fail-above 1 --name zz old new
refused "column of counts" iprof diff --column tier old new
