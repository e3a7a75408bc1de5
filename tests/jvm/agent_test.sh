#!/usr/bin/env bash
# What a user of `iprof run --jvm` sees, and what the program does not.
# Needs: bin/iprof lib/libiprof-jvm.so
# shellcheck source=tests/jvm/common.sh
. "$ROOT/tests/jvm/common.sh"
compile_guests Tour Lives LinkAll ../Unusual
AGENT=-agentpath:$BUILD/lib/libiprof-jvm.so
STEP='guests.Lives.step(int)'
STEP_INSTRUCTIONS=$((500 * 9 + 500 * 10))

# calls CALLER CALLEE
calls() {
    paste <(cells $OUT/calls.tsv caller) <(cells $OUT/calls.tsv callee) <(cells $OUT/calls.tsv calls) |
        awk -F '\t' -v caller="$1" -v callee="$2" '$1 == caller && $2 == callee { print $3 }'
}

# The same output, stack traces and serial version ids as with no agent.
exits 3 "$JAVA" -cp classes guests.Tour 90 >expected
STATUS=3 profile -- -Xcheck:jni -cp classes guests.Tour 90
diff expected out
contains "$(cat out)" 'at guests.Tour.locked(Tour.java:63)'

ROUND='guests.Tour.round(guests.Tour, int)'
# shellcheck disable=SC2016 # These dollars are Java's.
{
    same "$(calls "$ROUND" 'guests.Tour$Base.inherited()')" 90
    same "$(calls "$ROUND" 'guests.Tour$Base.perimeter()')" 90
    same "$(calls "$ROUND" 'guests.Tour$Base.area()')" ''
    same "$(total $OUT/helpers.tsv calls helper 'guests.Tour$Base.area()')" 90
}
same "$(total $OUT/methods.tsv entries method 'guests.Tour.loopAtEntry(int)')" 90
same "$(total $OUT/exits.tsv taken method 'guests.Tour.switches(int)')" 1
same "$(cells $OUT/exits.tsv reason method 'guests.Tour.switches(int)')" java.lang.ArithmeticException
same "$(cells $OUT/exits.tsv line method 'guests.Tour.switches(int)')" 49
same "$(total $OUT/lines.tsv runs line 43)" 171
iprof report --tsv --counter 'locks: opcode=monitorenter' >locks.tsv
same "$(total locks.tsv locks)" 180
contains "$(iprof annotate loopAtEntry --source-dir "$ROOT/tests/jvm")" 'n -= 3;'

# A class initialiser runs beneath a method that makes no call. One that names no other class stays exact.
profile --calls -- -cp classes guests.Lives initialise
truth=$(total $OUT/methods.tsv instructions_inclusive method 'guests.Lives.late()')
same "$truth" $((2 + 4 + 10))
profile -- -cp classes guests.Lives initialise
iprof report --inclusive --tsv >bounds.tsv
(($(total bounds.tsv instructions_inclusive_high method 'guests.Lives.late()') >= truth)) || die "the bound is too low"
same "$(total bounds.tsv instructions_inclusive_high method "$STEP")" $((STEP_INSTRUCTIONS + 10))
same "$(total bounds.tsv instructions_inclusive_high method 'guests.Lives.define(byte[])')" 0

# So does the constructor of an exception that the JVM throws.
profile --include guests,java.lang.ArithmeticException -- -Xint -cp classes guests.Lives divide
iprof report --inclusive --tsv >bounds.tsv
(($(total bounds.tsv instructions_inclusive_high method 'guests.Lives.divide(int)') >= 3 + 4)) || die "the bound is too low"

# Patterns
STATUS=3 profile --include 'guests.Tour, java.util.Tree*' --include java.lang.Math --exclude '*.Tour?Base,guest' -- -cp classes guests.Tour 9
contains "$(cat $OUT/methods.tsv)" 'java.util.TreeMap.put('
contains "$(cat $OUT/methods.tsv)" 'Derived.area()'
lacks "$(cat $OUT/methods.tsv)" 'Base.'
lacks "$(cat $OUT/methods.tsv)" 'Math.max(int, int)'
contains "$(cat $OUT/stats.tsv)" 'not counted (intrinsic): java.lang.Math.max(int, int)'
contains "$(exits 2 iprof run --include a -- true 2>&1)" '--include needs --jvm'
contains "$(exits 2 iprof run --jvm --exclude a,,b -- true 2>&1)" "--exclude 'a,,b'"
contains "$(exits 2 iprof run --jvm --time -- true 2>&1)" '--time does not go with --jvm'
contains "$(exits 1 "$JAVA" "$AGENT=includes=a" -version 2>&1)" "option 'includes=a'"

# By hand, a child JVM, and a JVM that is killed
contains "$("$JAVA" "$AGENT" -cp classes guests.Lives end 2>&1)" 'add -XX:-DontCompileHugeMethods'
same "$(total $OUT/methods.tsv instructions method "$STEP")" $STEP_INSTRUCTIONS
iprof run --jvm -q -o both -- "$JAVA" -cp classes guests.Lives spawn "$JAVA"
iprof report --tsv both/guests.Lives.* >both.tsv
same "$(total both.tsv entries method "$STEP")" 2000
exits 1 iprof diff --fail-above 50 $OUT both >/dev/null
mkfifo pipe
iprof run --jvm -q -- "$JAVA" -cp classes guests.Lives wait >pipe &
read -r pid <pipe
iprof report --tsv "$pid" >live.tsv
kill -KILL "$pid"
exits 137 wait $!
same "$(total live.tsv instructions method "$STEP") $(total $OUT/methods.tsv instructions method "$STEP")" "$STEP_INSTRUCTIONS $STEP_INSTRUCTIONS"
same "$(calls 'guests.Lives.main(java.lang.String[])' 'guests.Lives.overridable()')" 5

# Beside agents that retransform, or that rewrite after us
printf 'Premain-Class: guests.Lives\nCan-Retransform-Classes: true\n' >manifest
jar --create --file lives.jar --manifest manifest
profile -- -javaagent:lives.jar -cp classes guests.Lives retransform
same "$(total $OUT/methods.tsv instructions method "$STEP")" $((2 * STEP_INSTRUCTIONS))
iprof run --jvm -q -- "$JAVA" -javaagent:lives.jar -cp classes guests.Lives retransform exit
same "$(cells $OUT/methods.tsv estimate method 'guests.Lives.main(java.lang.String[])')" 1
profile --include guests -- -javaagent:oracle.jar=guests -Doracle.last=true -cp classes guests.Lives end
same "$(total $OUT/methods.tsv instructions method "$STEP")" $STEP_INSTRUCTIONS

# Code that javac does not write, and a file that is cut short
"$JAVA" -cp classes:$ASM Unusual
head -c 200 classes/guests/Lives.class >Short.class
DEFINE=(-cp classes guests.Lives define Subroutine.class FallsIntoHandler.class Huge.class Short.class Subroutine.class)
"$JAVA" "${DEFINE[@]}" >expected
profile -- "${DEFINE[@]}"
diff expected out
contains "$(cat out)" ClassFormatError
same "$(total $OUT/methods.tsv instructions method 'guests.Subroutine.step(int)')" $((2 * 17))
same "$(total $OUT/methods.tsv instructions method 'guests.FallsIntoHandler.step(int)')" 8
contains "$(cat $OUT/stats.tsv)" 'not counted (too large): guests.Huge.step(int)'

profile --include '*' -- -XX:+UnlockDiagnosticVMOptions -XX:+BytecodeVerificationLocal -cp classes guests.LinkAll java.base
[ "$(cat out)" -gt 6000 ]
lacks "$(cat $OUT/stats.tsv)" unreadable
