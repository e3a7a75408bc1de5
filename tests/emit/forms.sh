# shellcheck shell=bash
# The tests that both instruction sets run. Each takes a function that runs a program by name.
# shellcheck source=tests/emit/oracle.sh
source "$ROOT/tests/emit/oracle.sh"
LATEST=iprof-out/latest

check_sequences() {
    "$1" emit_checks
    IPROF=1 "$1" emit_checks
    IPROF=1 IPROF_MODE=atomic "$1" emit_checks
    IPROF=1 IPROF_CALLS=1 "$1" emit_checks
    IPROF=1 IPROF_CALLS=1 CROWDED=1 "$1" emit_checks
}

# check_walk RUNNER MODE THREADS threads|contexts|unattached
check_walk() {
    echo "${*:2}"
    IPROF=1 IPROF_MODE=$2 "$1" forms_host "$3" "$4" >oracle
    agrees oracle $LATEST/methods.tsv method block_runs instructions helper_calls
    agrees oracle $LATEST/opcodes.tsv opcode instructions
    if [ "$2/$4" = atomic/threads ]; then
        same "$(cells $LATEST/threads.tsv thread)" '(all)'
    elif [ "$4" != unattached ]; then
        agrees oracle $LATEST/threads.tsv thread block_runs instructions helper_calls
    fi
    if [ "$2/$4" = sharded/unattached ]; then
        contains "$(iprof report 2>&1)" attach
    elif [ "$4" != unattached ]; then
        lacks "$(iprof report 2>&1)" attach
    fi
}

check_walks() {
    for mode in sharded atomic; do
        for threads in 1 2 64; do
            check_walk "$1" $mode $threads threads
        done
        check_walk "$1" $mode 2 contexts
        check_walk "$1" $mode 1 unattached
    done
    CROWDED=1 check_walk "$1" sharded 2 threads
    CROWDED=1 check_walk "$1" sharded 1 unattached
}
