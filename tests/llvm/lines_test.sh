#!/usr/bin/env bash
# Source lines and inlined functions, from debug information.
# Needs: bin/iprof bin/iprof-lli
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

# runs FILE LINE
runs() {
    paste <(cells $RUN/lines.tsv source) <(cells $RUN/lines.tsv line) <(cells $RUN/lines.tsv runs) |
        awk -F '\t' -v file="$PWD/$1" -v line="$2" '$1 == file && $2 == line { n += $3 } END { print n + 0 }'
}

cat >one.c <<'END'
static volatile int sink;
static void step(void)
{
    sink = 1;
}
static void twice(void)
{
    step();
    step();
}
void other(int times);
int main(void)
{
    for (int i = 0; i < sink + 999; i++)
        twice();
    other(30);
#line 70 "grammar.y"
    sink = 7;
    return 0;
}
END
cat >two.c <<'END'
static volatile int sink;


static void step(void)
{
    sink = 2;
}
void other(int times)
{
    while (times--)
        step();
}
END

for level in -O0 -O1; do
    clang -g $level -c -emit-llvm one.c two.c
    llvm-link one.bc two.bc -o guest.bc
    IPROF=1 iprof-lli guest.bc
    same "$(runs one.c 15) $(runs one.c 8) $(runs one.c 9) $(runs one.c 4)" '1000 1000 1000 2000'
    same "$(runs two.c 6) $(runs one.c 6) $(runs two.c 4)" '30 0 0'
    same "$(runs grammar.y 70)" 1
    same "$(total $RUN/lines.tsv instructions)" "$(total $RUN/methods.tsv instructions)"
done

# Now each `step` is inlined.
lacks "$(cells $RUN/methods.tsv method)" step
iprof report --tsv --by function >functions.tsv
same "$(cells functions.tsv instructions method step | xargs)" '2000 30'
same "$(cells functions.tsv entries method step | xargs)" '2000 30'
iprof export --format folded -o stacks $RUN
contains "$(<stacks)" 'main;twice_[i];step_[i] '
