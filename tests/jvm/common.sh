# shellcheck shell=bash
# For the tests of the JVM agent. JAVA names the JVM to test; the default is `java`.
. "$ROOT/tests/support/check.sh"
. "$ROOT/bench/jvm/programs.sh"

OUT=iprof-out/latest
ASM=/usr/share/java/asm-all.jar
# Identity hashes decide the order of some tables, and the collector decides which finalizers run.
REPEATABLE=(-XX:+UnlockExperimentalVMOptions -XX:hashCode=2 -XX:+UseEpsilonGC -Xmx3g -Xlog:disable)

# compile_guests NAME... into the folder `classes`, and the oracle into its jar.
compile_guests() {
    local name sources=("$ROOT/tests/jvm/Oracle.java")
    for name; do sources+=("$ROOT/tests/jvm/guests/$name.java"); done
    javac -J-XX:TieredStopAtLevel=1 -g --release 17 -cp $ASM -d classes "${sources[@]}"
    printf 'Premain-Class: Oracle\nCan-Retransform-Classes: true\nClass-Path: %s %s\n' "$PWD/classes/" $ASM >manifest
    jar --create --file oracle.jar --manifest manifest
}

# profile [OPTION...] -- JAVA_ARGUMENT... leaves the output in `out`, and fails if iprof has anything to say.
profile() {
    local options=() status=0
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    iprof run --jvm -q "${options[@]}" -- "$JAVA" "${@:2}" >out 2>err || status=$?
    [ $status = "${STATUS-0}" ] || die "status $status: $(cat out err)"
    same "$(grep -v '^Picked up JAVA_TOOL_OPTIONS\|^oracle: too large' err || :)" ''
    same "$(iprof report 2>&1 | grep -ai 'estimate\|incomplete\|exact' || :)" ''
}

# matches_oracle FACTOR: each method in the profile ran that many instructions for each that oracle.tsv counts.
# Methods that either of the two found too large are passed over, as is $VARIES. Prints what was compared.
matches_oracle() {
    { echo "${VARIES-}"; sed -n 's/^oracle: too large: //p' err; sed -n 's/.*not counted (too large): \([^(]*\).*/\1/p' $OUT/*.tsv; } >skipped
    paste <(cells $OUT/methods.tsv method) <(cells $OUT/methods.tsv instructions) >counted.tsv
    awk -F '\t' -v factor="$1" '
        FILENAME == "skipped" { skipped[$0]; next }
        { name = $1; sub(/\(.*/, "", name) }
        name in skipped { passed_over[name]; next }
        FILENAME == "oracle.tsv" { difference[$1] -= $2 * factor; methods++; instructions += $2; next }
        { difference[$1] += $2 }
        END { for (name in difference) if (difference[name]) { print name, "is off by", difference[name] >"/dev/stderr"; wrong++ }
              printf "%d methods, %.0f instructions, %d wrong, %d passed over\n", methods, instructions, wrong, length(passed_over)
              exit wrong || !methods }' skipped oracle.tsv counted.tsv || die "the profile and the oracle differ"
}

# check_apart PACKAGE JAVA_ARGUMENT...: one run for the oracle, and one for iprof on the program as it is.
# The program must do the same in each, and print the same.
check_apart() {
    exits "${STATUS-0}" "$JAVA" "${REPEATABLE[@]}" -XX:-DontCompileHugeMethods "-javaagent:oracle.jar=$1" "${@:2}" >expected 2>oracle.err
    # shellcheck disable=SC2086 # OPTIONS is a list.
    profile ${OPTIONS-} --include "$1" -- "${REPEATABLE[@]}" "${@:2}"
    diff expected out
    cat oracle.err >>err
    matches_oracle 1
}

# check_together PACKAGE JAVA_ARGUMENT...: one run, for a program that never does the same twice.
# iprof is given the code with the oracle's counts in it, and counts those too.
check_together() {
    # shellcheck disable=SC2086
    profile ${OPTIONS-} --include "$1" -- "-javaagent:oracle.jar=$1" "${@:2}"
    matches_oracle "$([[ $* == *oracle.inline* ]] && echo 8 || echo 3)"
}
