#!/usr/bin/env bash
# iprof's own profiles, in each format's real reader.
# Needs: bin/iprof bin/scripted_host
# shellcheck source=tests/formats/readers.sh
. "$ROOT/tests/formats/readers.sh"

# Through `few`, `leaf` runs cheaply; through `many`, it calls `heavy`. Only real stacks can tell.
program='method main 5 method few 7 method many 11 method leaf 2 method heavy 1000 helper alloc
    open 0  open 1 run 3 2 close  open 2 open 3 run 4 30 run 5 4 open 2 close close run 3 1 close  close'
total=$((5 + 7 + 2 * 11 + 4 * 2 + 30000))
record counted <<<"$program"
IPROF_CALLS=1 record stacked <<<"$program"

iprof export --format callgrind -o counted.cg counted
iprof export --format callgrind -o stacked.cg stacked
same "$(annotated counted.cg TOTALS)" $total
same "$(annotated counted.cg leaf)" 8
same "$(annotated counted.cg main --inclusive=yes)" $total
same "$(annotated stacked.cg few --inclusive=yes)" 11
same "$(annotated stacked.cg many --inclusive=yes)" $((total - 16))
contains "$(callgrind_annotate counted.cg)" 'Inclusive costs are lower bounds'
same "$(annotated counted.cg few --inclusive=yes)" 7
same "$(annotated counted.cg leaf --inclusive=yes)" 30008
for input in counted counted.cg; do
    iprof report --tsv --inclusive $input >bounds.tsv
    same "$(cells bounds.tsv instructions_inclusive_low method few)" 7
    (($(cells bounds.tsv instructions_inclusive_high method few) >= 11))
done
contains "$(callgrind_annotate --threshold=100 --tree=calling stacked.cg)" 'heavy (30x)'
iprof report --tsv counted.cg >again.tsv
same "$(total again.tsv instructions)" $total
same "$(total again.tsv helper_calls method leaf)" 4

for form in '' '--bits 32' '--byte-order big' '--bits 32 --byte-order BIG'; do
    # shellcheck disable=SC2086 # Several words.
    command=$(iprof export --format gmon $form -o "it's gmon" counted)
    same "$(flat_total "$command")" $total
    same "$(flat "$command" main)" '5 1'
    same "$(flat "$command" heavy)" '30000 30'
    same "$(flat "$command" alloc)" '0 4'
done
contains "$(eval "$command -b -q")" '30/30 '

iprof export --format pprof -o stacked.pb.gz stacked
top=$(pprof_top stacked.pb.gz)
contains "$top" "main 5 $total"
contains "$top" 'few 7 11'
contains "$top" "many 22 $((total - 16))"
contains "$(pprof_top stacked.pb.gz -sample_index=calls)" 'alloc 4 4'
iprof export --format pprof -o - counted >counted.pb.gz
contains "$(pprof_top counted.pb.gz)" "main 5 $total"
contains "$(go tool pprof -comments counted.pb.gz)" 'lower bounds'

iprof export --format folded -o stacked.folded stacked
same "$(folded_total stacked.folded)" $total
grep -qx 'main;few;leaf 4' stacked.folded
grep -qx 'main;many;leaf;heavy 30000' stacked.folded
iprof export --format folded -o counted.folded counted
same "$(folded_total counted.folded)" $total
same "$(cut -d ';' -f 1 counted.folded | sort -u)" '[estimated]'
grep -qxF '[estimated];main;leaf 8' counted.folded
iprof export --format folded --measure block_runs -o runs.folded counted
same "$(folded_total runs.folded)" 38

graph=$(iprof export --format dot -o - stacked | dot -Tplain)
same "$(grep -c '^node' <<<"$graph")" 6
contains "$graph" "inclusive $total (100.0%)"
contains "$graph" '30 calls'
contains "$(iprof export --format dot -o - counted)" "inclusive $total"
same "$(iprof export --format dot --top 2 -o - counted | dot -Tplain | grep -c '^node')" 2

iprof export --format tsv -o tables counted
same "$(total tables/methods.tsv instructions)" $total

# Sampled time adds up, including what no sample placed.
IPROF_TIME=1 record timed <<<'method main 1 open 0 run 0 3000000 close'
iprof export --format folded --measure cpu_ns -o timed.folded timed
iprof export --format callgrind -o timed.cg timed
cpu_ns=$(total timed/latest/time.tsv cpu_ns)
((cpu_ns > 0))
same "$(folded_total timed.folded)" "$cpu_ns"
same "$(annotated timed.cg TOTALS --show=cpu_ns --sort=cpu_ns)" "$cpu_ns"

# Names stay text, and methods that share one stay apart.
record hostile <<<'method a%0atotals:%209%0afn=b 1 method "];x[label="\N&lt; 2 method #a;b%209 4 method (1) 8
    method <init> 16 method %ff%1b[2J 32 method twin 64 tier base method twin 128 tier opt method _ZN1A1fEv 256
    inexact lost%0asome open 0 run 1 1 run 2 1 run 3 1 run 4 1 run 5 1 run 6 1 run 7 1 run 8 1 close'
for format in callgrind pprof folded dot; do
    iprof export --format $format -o hostile.$format hostile
done
same "$(iprof report --tsv hostile.callgrind | wc -l)" 10
same "$(annotated hostile.callgrind '<init>')" 16
contains "$(callgrind_annotate hostile.callgrind)" 'Incomplete: '
same "$(flat_total "$(iprof export --format gmon -o hostile.gmon hostile)")" 511
top=$(pprof_top hostile.pprof)
same "$(wc -l <<<"$top")" 9
contains "$top" '<init> 16 16'
contains "$top" 'twin [opt] 128'
contains "$top" 'A::f() 256'
same "$(grep -c '^\[incomplete\];' hostile.folded)" 9
same "$(folded_total hostile.folded)" 511
same "$(dot -Tplain hostile.dot | grep -c '^node')" 9
dot -Tsvg hostile.dot -o hostile.svg
contains "$(xmllint --nonet --xpath 'string(/)' hostile.svg)" '"];x[label="\N&lt;'

# Nothing is lost to a slip of the hand, and a failure leaves the old file.
cp counted.cg input.cg
ln -s input.cg alias.cg
contains "$(exits 2 iprof export --format folded -o alias.cg input.cg 2>&1)" 'would be lost'
contains "$(exits 2 iprof export --format folded -o input.cg - 2>&1 <<<'input.cg')" 'would be lost'
contains "$(exits 2 iprof export --format dot -o counted/latest/profile.iprof counted 2>&1)" 'would be lost'
contains "$(exits 2 iprof export --format tsv -o tables counted 2>&1)" 'is taken'
contains "$(ulimit -f 0 && exits 2 iprof export --format dot -o input.cg counted 2>&1)" 'cannot write'
cmp input.cg counted.cg
same "$(find . -name '.iprof-*')" ''
contains "$(exits 2 iprof export --format dot -o - counted 2>&1 >/dev/full)" 'No space'
contains "$(exits 2 iprof export --format svg -o x counted 2>&1)" 'dot or traces'
contains "$(exits 2 iprof export --format dot --measure cpu_ns -o x counted 2>&1)" 'helper_calls'
