# shellcheck shell=bash
# shellcheck source=tests/emit/oracle.sh
source "$ROOT/tests/emit/oracle.sh"
LATEST=iprof-out/latest
# shellcheck disable=SC2034 # The tests use it.
STRICT=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror -I"$BUILD/include")

# counts_right COMMAND... runs a build of counting.c, with call stacks and without.
counts_right() {
    local calls
    for calls in 0 1; do
        rm -rf iprof-out
        same "$(IPROF=1 IPROF_CALLS=$calls "$@")" 10000
        same "$(cells $LATEST/threads.tsv instructions | xargs)" "20010 20010"
        same "$(total $LATEST/stats.tsv count)" 30000
    done
    same "$(iprof report --tsv --inclusive | total - instructions_inclusive method caller)" 40020
}

# runs_on OUTPUT REASON COMMAND...: asked to profile, it prints what it always does, and one line on stderr.
runs_on() {
    rm -rf iprof-out
    same "$(IPROF=1 "${@:3}" 2>stderr)" "$1"
    same "$(wc -l <stderr)" 1
    contains "$(cat stderr)" "iprof: profiling is off: "
    contains "$(cat stderr)" "$2"
    [ ! -e iprof-out ] || die "a profile appeared"
}

# hide_library FOLDER puts an unusable libiprof.so.1 there if this machine has one installed.
hide_library() {
    mkdir "$1"
    [[ $(/sbin/ldconfig -p) != *libiprof.so.1* ]] || touch "$1/libiprof.so.1"
}
