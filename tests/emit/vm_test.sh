#!/usr/bin/env bash
# The example VM's interpreter and JIT against an oracle that counts each instruction.
# Needs: bin/iprof bin/example-vm bin/vm_oracle
# shellcheck source=tests/emit/oracle.sh
source "$ROOT/tests/emit/oracle.sh"
LATEST=iprof-out/latest

# check_run PROGRAM STATUS MODE CALLS [--interpret]
check_run() {
    echo "$*"
    IPROF=1 IPROF_MODE=$3 IPROF_CALLS=$4 exits "$2" example-vm "${@:5}" "$1" >output
    same "$(cat output)" "$(grep -v $'\t' oracle)"
    agrees oracle $LATEST/methods.tsv method entries block_runs instructions helper_calls
    agrees oracle $LATEST/opcodes.tsv opcode instructions
    agrees oracle $LATEST/helpers.tsv helper calls
    for key in reason line; do
        [ "$2" = 0 ] || agrees oracle $LATEST/exits.tsv $key taken
    done
    agrees oracle $LATEST/lines.tsv line instructions
    [ "$3" = atomic ] || agrees oracle $LATEST/threads.tsv thread instructions
    if [ "$4" = 1 ]; then
        iprof report --tsv --inclusive >inclusive.tsv
        agrees oracle inclusive.tsv method instructions_inclusive
    fi
    for column in method block runs instructions; do
        cells $LATEST/blocks.tsv $column
    done >blocks
    [ -e first-blocks ] || cp blocks first-blocks
    cmp blocks first-blocks
}

# check_program PROGRAM STATUS
check_program() {
    vm_oracle "$1" >oracle
    rm -f first-blocks
    for tier in --interpret ''; do
        check_run "$1" "$2" sharded 0 $tier
        check_run "$1" "$2" atomic 0 $tier
        check_run "$1" "$2" sharded 1 $tier
    done
}

# A function that calls later ones freely, and any of them while its argument lasts.
random_function() {
    echo "fn f$1(n) { sum = n"
    for _ in 1 2 3; do
        case $((RANDOM % 4)) in
        0) echo "if n > 0 { sum = sum + f$((RANDOM % 6))(n - 1) } else { sum = sqrt(sum + 99) }" ;;
        1) echo "i = 0 while i < n % 3 { sum = sum + f$((RANDOM % 6))(n / 2) i = i + 1 }" ;;
        2) echo "if n % 2 { sum = sum * f$((RANDOM % 6))(n - 1) if sum % 5 == 0 { return sum } }" ;;
        3) echo "if n { sum = set(n, f$((RANDOM % 6))(n - 1)) + get(n - 1) }" ;;
        esac
    done
    echo "return sum }"
}

sed -E 's/fibonacci\(32\)/fibonacci(15)/; s/queens\(10\)/queens(6)/; s/([a-z]\([0-9]+)00\)/\1)/' \
    "$ROOT/docs/examples/vm/demo.tiny" >demo.tiny
check_program demo.tiny 0
same "$(cells $LATEST/methods.tsv method tier interpreter | sort | xargs)" 'main queens'
same "$(cells $LATEST/stats.tsv count stat 'calls into native code')" 5 # Four threads' functions, and fill_row.
check_program "$ROOT/docs/examples/vm/traps.tiny" 1

RANDOM=5
for _ in 1 2; do
    echo 'fn main() { spawn f0(9) spawn f1(8) print(f2(7) + wait()) }' >random.tiny
    for i in 0 1 2 3 4 5; do random_function $i; done >>random.tiny
    check_program random.tiny 0
done

rm -r iprof-out
example-vm demo.tiny >output
[ ! -e iprof-out ] || die "a profile appeared with IPROF unset"
