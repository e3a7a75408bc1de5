#!/usr/bin/env bash
# Planned counts of random graphs equal the walker's own counts, in every mode.
# Needs: bin/iprof bin/walk_host
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

columns() {
    local file=iprof-out/latest/$1 column
    for column in "${@:2}"; do cells "$file" "$column" >"column.$column"; done
    shift
    paste -d ' ' "${@/#/column.}" | sort
}

check() {
    env "$@" walk_host >truth
    diff <(columns blocks.tsv method block runs) <(awk '$1 == "block" { print $2, $3, $4 }' truth | sort)

    # Every edge that is reported is right, and only unsplittable ones may be missing.
    columns edges.tsv method from to taken >reported
    same "$(awk '$1 == "edge" { print $2, $3, $4, $5 }' truth | sort | comm -13 - reported)" ""
    same "$(awk '$6 == "splittable" { print $2, $3, $4, $5 }' truth | sort | comm -23 - reported)" ""
    (($(wc -l <reported) > $(grep -c ' splittable' truth) + 500)) || die "too few unsplittable edges recovered"
    exits 1 grep -q wrongly-counted truth
}

check IPROF=1
grep -q derived truth
check IPROF=1 IPROF_MODE=atomic
check IPROF=paused
exits 1 grep -q derived truth
check IPROF=1 IPROF_CALLS=1
exits 1 grep -q derived truth
