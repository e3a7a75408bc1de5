#!/usr/bin/env bash
# The example JIT's mix, against single-stepping it with profiling off and disassembling it with objdump.
# Needs: bin/iprof bin/stepper_host bin/example-vm
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

[ "$(uname -m)" = x86_64 ] || die "the example JIT runs only on x86-64; leave this test out with SKIP=stepping"
program=$ROOT/tests/code/stepping.tiny
ASAN_OPTIONS=detect_leaks=0 stepper_host code steps example-vm "$program"

# One line for each instruction that ran: how often, its mnemonic, its operands.
objdump -D -b binary -m i386:x86-64 -M intel --no-show-raw-insn code |
    awk 'NR == FNR { ran[$1 ":"] = $2; next } $1 in ran { $1 = ran[$1]; print }' steps - >executed

stepped() {
    PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $1 } END { print sum + 0 }' executed
}

[ "$(stepped .)" -gt 5000 ] || die "too few steps"
same "$(stepped .)" "$(awk '{ sum += $2 } END { print sum }' steps)"

cat >counters <<'END'
everything:   mnemonic=*
spills:       operand1(area=stack and role=written)
branches:     class=branch
square_roots: class=call and helper=sqrt
END

# The counting sequences differ with each of these, and none may show.
for setting in IPROF_MODE=sharded IPROF_MODE=atomic; do
    exits 1 env IPROF=1 "$setting" example-vm "$program"
    same "$(iprof report --tsv --by mnemonic | awk 'NR > 1 { print $1, $2 }' | sort)" \
        "$(awk '{ sum[$2] += $1 } END { for (name in sum) print name, sum[name] }' executed | sort)"

    iprof report --tsv --by class >classes.tsv
    same "$(cells classes.tsv instructions class call)" "$(stepped ' call ')"
    same "$(cells classes.tsv instructions class stack)" "$(stepped ' (call|ret|push|pop|leave)|PTR .r[sb]p')"

    for rows in method block thread; do
        iprof report --tsv --by "$rows" --counters counters >rows.tsv
        same "$(total rows.tsv everything)" "$(stepped .)"
        same "$(total rows.tsv spills)" "$(stepped ' (mov|add|sub) [A-Z]* PTR .rsp')"
        same "$(total rows.tsv branches)" "$(stepped ' (j[a-z]*|ret)')"
        same "$(total rows.tsv square_roots)" 6
    done
done
