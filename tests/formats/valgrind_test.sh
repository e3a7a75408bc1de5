#!/usr/bin/env bash
# Files that Valgrind writes now, against callgrind_annotate and the files' own totals.
# Needs: bin/iprof
# shellcheck source=tests/formats/readers.sh
. "$ROOT/tests/formats/readers.sh"

cat >main.c <<'END'
#include <pthread.h>
int other(void), odd(int n);
static int twin(void) { return 1; }
int even(int n) { return n ? odd(n - 1) : 1; }
int odd(int n) { return n ? even(n - 1) : 0; }
static void *thread(void *unused) { other(); return unused; }
int main(void)
{
    pthread_t id;
    pthread_create(&id, 0, thread, 0);
    pthread_join(id, 0);
    return even(1000) - twin();
}
END
echo 'static int twin(int n) { return n * n; } int other(void) { return twin(2) + twin(3); }' >other.c
cc -gdwarf-4 -fdebug-prefix-map="$PWD"=/src -static -pthread main.c other.c -o demo

callgrind() {
    valgrind -q --tool=callgrind --callgrind-out-file="$1" "${@:2}" ./demo
}

claimed() {
    awk '$1 == "totals:" { sum += $2 } END { printf "%.0f\n", sum }' "$1"
}

callgrind plain
callgrind detailed --dump-instr=yes --collect-jumps=yes --cache-sim=yes --LL=262144,8,64 --branch-sim=yes
callgrind parts --separate-threads=yes --combine-dumps=yes --dump-after=other --compress-strings=no --compress-pos=no
callgrind unmarked --separate-recs=1
valgrind -q --tool=cachegrind --cache-sim=yes --LL=262144,8,64 --cachegrind-out-file=cachegrind ./demo 2>/dev/null

even=$(($(annotated plain even) + $(annotated plain "even'2")))
recursion=$((even + $(annotated plain odd) + $(annotated plain "odd'2")))
for file in plain detailed parts unmarked; do
    iprof report --tsv --inclusive $file >$file.tsv
    same "$(total $file.tsv Ir)" "$(claimed $file)"
    same "$(cells $file.tsv Ir method even)" $even
    same "$(cells $file.tsv Ir_inclusive method even)" $recursion
    same "$(cells $file.tsv Ir method twin | wc -l)" 2
    (($(cells $file.tsv Ir_inclusive | sort -n | tail -1) <= $(claimed $file)))
done
iprof report --tsv cachegrind >cachegrind.tsv
same "$(total cachegrind.tsv Dr)" "$(annotated cachegrind TOTALS --show=Dr --sort=Dr)"

gzip -k plain
iprof report --tsv plain plain.gz >sum.tsv
same "$(cells sum.tsv Ir method even)" $((2 * even))
head -n 500 plain >short
contains "$(exits 2 iprof report short 2>&1)" 'cut short'

# Out again in every format.
iprof export --format callgrind -o again detailed
iprof report --tsv --inclusive again | cmp - detailed.tsv
same "$(annotated again even --inclusive=yes)" $recursion
iprof export --format folded -o folded parts
same "$(folded_total folded)" "$(claimed parts)"
same "$(flat_total "$(iprof export --format gmon -o gmon.out plain)")" "$(claimed plain)"
iprof export --format pprof -o pprof plain
contains "$(pprof_top pprof)" "even $even $recursion"
iprof export --format dot --top 20 -o - plain | dot -Tsvg | xmllint --nonet --noout -
