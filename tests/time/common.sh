# shellcheck shell=bash
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

RUN=iprof-out/latest

# timed COMMAND... profiles it, and keeps what it prints in the files said and messages.
timed() {
    rm -rf iprof-out
    iprof run --quiet --time -- "$@" >said 2>messages
}

said() {
    sed -n "s/^$1 //p" said | grep . || die "the host did not say '$1'"
}

# near LABEL ACTUAL EXPECTED TOLERANCE
near() {
    echo "$1: $2, expected $3 within $4"
    (($2 - $3 <= $4 && $3 - $2 <= $4)) || die "$1 is too far off"
}

# The same, for where samples landed. ThreadSanitizer holds a signal back until the next library call.
sampled_near() {
    [[ $SANITIZE == *thread* ]] || near "$@"
}

# cpu_of NAME
cpu_of() {
    total "$RUN/time.tsv" cpu_ns method "$1"
}
