#!/usr/bin/env bash
# The helpers fail a test whenever they should. This script does without them, so that they do not judge themselves.
# shellcheck disable=SC2016 # The inner shell expands each line.
set -eu
printf 'method\truns\nf\t2\ng\t3\nf\t4\n' >x.tsv
touch empty.tsv

# run LINE runs it as a test, which goes on to a check that holds.
run() {
    printf '%s\n' '. "$ROOT/tests/support/check.sh"' "$1" 'same 1 1' >inner.sh
    bash inner.sh >log 2>&1
}

passes() {
    run "$1" || { cat log && echo "should pass: $1" && exit 1; }
}

# fails LINE also expects a message that names the line.
fails() {
    if run "$1" || ! grep -q '^inner.sh:2: ' log; then
        cat log && echo "should fail: $1" && exit 1
    fi
}

passes 'same "$(total x.tsv runs) $(total x.tsv runs method f) $(total - runs method h <x.tsv)" "9 6 0"'
passes 'same "$(cells x.tsv runs method f | xargs)" "2 4"'
passes 'contains abc b; lacks abc d; exits 1 false; same "$(false || true)" ""'

denied='unshare() { echo denied >&2; false; }; have_user_namespaces || exit 0; false'
CI='' passes "$denied"
grep -q '^left out: .*user namespaces.*(denied)' log
CI=true fails "$denied"

fails 'same 1 2'
fails 'same 1 1 2'
fails 'contains abc d'
fails 'contains abc ""'
fails 'lacks abc b'
fails 'exits 1 true'
fails 'false'

fails 'same "$(total x.tsv nosuch)" 0'
fails 'same "$(total x.tsv runs nosuch f)" 0'
fails 'same "$(total nosuch.tsv runs)" 0'
fails 'same "$(total empty.tsv runs)" 0'
fails '[ "$(total x.tsv nosuch 2>/dev/null)" = 0 ] || true'
fails 'same "$(cat nosuch)" "$(cat neither)"'
fails 'same "$(false | wc -l)" 0'
fails 'f() { false; echo 1; }; same "$(f)" 1'
fails 'diff <(cells x.tsv nosuch) <(cat nosuch)'
fails 'contains "$(exits 2 echo message 2>&1)" message'
fails 'lacks "$(nosuch-command 2>&1)" word'
fails 'exits 1 nosuch-command'
fails 'nosuch-command || true'
fails ': "$(false)"; exit 0'
