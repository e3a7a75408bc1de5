# shellcheck shell=bash
# For the scripts that drive life_host.
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

# work PROFILE... prints the runs of method "work".
work() {
    iprof report --tsv "$@" 2>/dev/null | total - entries method work
}

# runs prints how many folders iprof-out has, hidden ones included, once every keeper is done.
runs() {
    iprof report iprof-out >/dev/null 2>&1 || true
    find iprof-out -mindepth 1 -maxdepth 1 -type d | wc -l
}

fresh() {
    runs >/dev/null 2>&1 || true
    rm -rf iprof-out
}
