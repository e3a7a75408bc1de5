#!/usr/bin/env bash
# The cross gprof reads our export against a plain ARM program, and finds the calls that a -pg build records.
# Needs: bin/iprof lib/libiprof-qemu.so guests/thumb/enough guests/thumb/enough-pg
. "$ROOT/tests/support/check.sh"
. "$ROOT/tests/qemu/plugin.sh"
program=$GUESTS/thumb/enough

# Turns gprof's call graph into rows of "CALLEE CALLER CALLS".
arcs() {
    awk '/^(-+$|index)/ { callers = 0; above = 1; next }
         /^\[/ { while (callers) print $(NF - 1), caller[callers--]; above = 0 }
         above && NF >= 3 { split($(NF - 2), calls, "/"); caller[++callers] = $(NF - 1) " " calls[1] }' | sort
}

qemu-arm -L /usr/arm-linux-gnueabihf "$program-pg" 40 7 11 >expected
iprof run -q --qemu -- "$program" 40 7 11 >actual
cmp expected actual
read -ra gprof <<<"$(iprof export --format gmon -o ours.gmon)"
same "${gprof[0]}" arm-linux-gnueabihf-gprof

arm-linux-gnueabihf-gprof -b -q "$program-pg" gmon.out | arcs >expected
contains "$(cat expected)" "examine examine"
contains "$(cat expected)" "count main"
same "$("${gprof[@]}" -b -q | arcs | grep -E "^($(cut -d ' ' -f 1 expected | paste -sd '|')) ")" "$(cat expected)"

for name in examine count been_here; do
    same "$("${gprof[@]}" -b -p | awk -v name=$name '$NF == name { print $3 + 0 }')" \
        "$(cells $METHODS instructions method $name)"
done
