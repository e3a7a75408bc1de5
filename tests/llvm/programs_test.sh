#!/usr/bin/env bash
# On real programs, planned counts equal those of every block, of an instruction counter and of gcov.
# Needs: bin/iprof bin/iprof-lli bitcode
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

for name in duktape jpeg lexer png resize sprintf truetype xxhash; do
    program=$BUILD/bench/programs/$name.bc
    IPROF=1 IPROF_OUT=blocks iprof-lli --count blocks "$program" 2 1 1 2 >expected
    IPROF=1 iprof-lli "$program" 2 1 1 2 >output
    same "$(cut -d ' ' -f 2 output)" "$(cut -d ' ' -f 2 expected)"
    for table in blocks helpers opcodes; do
        diff $RUN/$table.tsv blocks/latest/$table.tsv
    done
done

# Inline call stacks with a plan are those that the library's hooks record with a call in every block.
for name in jpeg truetype; do
    for counting in planned calls; do
        IPROF=1 IPROF_CALLS=1 iprof-lli --count $counting "$BUILD/bench/programs/$name.bc" 2 1 1 2
        iprof export --format folded -o $counting.folded $RUN
    done
    diff <(sort planned.folded) <(sort calls.folded)
done

program=$BUILD/bench/programs/sprintf.bc
IPROF=1 iprof-lli "$program" 1 1 1 1
same "$(total $RUN/methods.tsv instructions)" "$(oracle "$program" 1 1 1 1)"
IPROF=1 IPROF_OUT=weighted iprof-lli --weights $RUN "$program" 1 1 1 1
diff $RUN/edges.tsv weighted/latest/edges.tsv

flags=(-O0 -g -D_GNU_SOURCE -I"$ROOT" -idirafter /usr/include "$ROOT/bench/programs/png.c")
clang "${flags[@]}" -c -emit-llvm -o png.bc
gcc "${flags[@]}" --coverage -lm -pthread -o png
./png 1 1 1 1
IPROF=1 iprof-lli png.bc 1 1 1 1
gcov --branch-probabilities --stdout ./*.gcda | awk '$1 == "function" && $4 { print $2 "\t" $4 }' | sort >expected
(($(wc -l <expected) > 40)) || die "gcov named too few functions"
paste <(cells $RUN/methods.tsv method) <(cells $RUN/methods.tsv entries) | awk '$2' | sort | diff - expected

# ran_lines reads gcov's listing, and prints FILE:LINE and the count of each line that ran.
ran_lines() {
    awk -F : '$3 == "Source" { file = $4 } $1 + 0 > 0 { print file ":" $2 + 0 "\t" $1 + 0 }' | sort
}

# Compilers differ on which line a jump or part of a long expression is on. Each of our counts is that of gcc's gcov or
# of clang's, and a line that both count is missing only if it is a function's header with no instruction.
gcov --stdout ./*.gcda | ran_lines >by-gcc
rm ./*.gc{da,no}
clang "${flags[@]}" --coverage -lm -pthread -o png
./png 1 1 1 1
llvm-cov gcov --stdout ./*.gcda | ran_lines >by-clang
paste -d ':\t' <(cells $RUN/lines.tsv source) <(cells $RUN/lines.tsv line) <(cells $RUN/lines.tsv runs) |
    awk '$2' | sort >ours
(($(comm -12 ours by-gcc | wc -l) > 500)) || die "too few lines agree with gcov"
same "$(sort -u by-gcc by-clang | comm -13 - ours)" ""
same "$(comm -12 by-gcc by-clang | comm -23 - ours | cut -f 1)" \
    "$ROOT/bench/programs/png.c:$(sed -n '/^static void prepare(void)/=' "$ROOT/bench/programs/png.c")"
