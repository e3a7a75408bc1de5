#!/usr/bin/env bash
# On real programs, planned counts equal those of every block, of an instruction counter and of gcov.
# Needs: bin/iprof bin/iprof-lli bitcode
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

for source in "$ROOT"/bench/programs/*.c; do
    program=$BUILD/bench/programs/$(basename "$source" .c).bc
    IPROF=1 IPROF_OUT=blocks iprof-lli --count blocks "$program" 2 1 1 2 >expected
    IPROF=1 iprof-lli "$program" 2 1 1 2 >output
    same "$(cut -d ' ' -f 2 output)" "$(cut -d ' ' -f 2 expected)"
    for table in blocks helpers opcodes; do
        diff $RUN/$table.tsv blocks/latest/$table.tsv
    done
done

program=$BUILD/bench/programs/sprintf.bc
IPROF=1 iprof-lli "$program" 1 1 1 1
same "$(total $RUN/methods.tsv instructions)" "$(oracle "$program" 1 1 1 1)"
IPROF=1 IPROF_OUT=weighted iprof-lli --weights $RUN "$program" 1 1 1 1
diff $RUN/edges.tsv weighted/latest/edges.tsv

flags=(-O0 -D_GNU_SOURCE -I"$ROOT" "$ROOT/bench/programs/png.c")
clang "${flags[@]}" -c -emit-llvm -o png.bc
gcc "${flags[@]}" --coverage -lm -pthread -o png
./png 1 1 1 1
IPROF=1 iprof-lli png.bc 1 1 1 1
gcov --branch-probabilities --stdout ./*.gcda | awk '$1 == "function" && $4 { print $2 "\t" $4 }' | sort >expected
(($(wc -l <expected) > 40)) || die "gcov named too few functions"
paste <(cells $RUN/methods.tsv method) <(cells $RUN/methods.tsv entries) | awk '$2' | sort | diff - expected
