#!/usr/bin/env bash
# The examples in the command's manual, typed in again: each must print what its page shows.
# Needs: bin/iprof bin/example-vm
# shellcheck source=tests/report/common.sh
. "$ROOT/tests/report/common.sh"
[ "$(uname -m)" = x86_64 ] || die "the example JIT runs only on x86-64; leave this test out with SKIP=manual"

tidy() {
    sed 's/ *$//; /^$/d'
}

# listings FIRST_LINE prints those of counters.md that start so.
listings() {
    awk -v first="$1" '/^```/ { inside = 0 } $0 ~ first { inside = 1 } inside' "$ROOT/docs/counters.md"
}

# replay reads a transcript, and runs each of its commands.
replay() {
    tidy >shown
    grep -q '^\$ ' shown || die "no example"
    sed -n 's/^\$ //p' shown | while read -r command; do
        echo "\$ $command"
        bash -c "$command" 2>&1 </dev/null || true
    done | tidy | diff shown -
}

cp "$ROOT/docs/examples/vm/demo.tiny" .
IPROF=1 example-vm demo.tiny
ln -s iprof-out before
sed 's/collatz(60000)/collatz(66000)/; s/primes(300000)/primes(280000)/' demo.tiny >changed.tiny
IPROF=1 IPROF_OUT=after example-vm changed.tiny

for page in annotate diff export report; do
    sed -n '/^\.EX/,/^\.EE/{/^\.E[XE]$/d; s/\\-/-/g; s/\\(ti/~/g; s/\\&//g; p}' "$ROOT/docs/man/iprof-$page.1" |
        COLUMNS=80 LC_ALL=C replay
done

listings '^[$] iprof report' | replay
listings '^# mine.counters' >mine.counters
iprof report --tsv --counters mine.counters >mine.tsv
same "$(total mine.tsv roots)" "$(total iprof-out/latest/helpers.tsv calls helper sqrt)"
