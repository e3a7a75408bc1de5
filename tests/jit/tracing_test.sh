#!/usr/bin/env bash
# A tracing JIT's exits, links, positions, units and statistics, from its calls to the tables, against plain counts.
# Needs: bin/iprof bin/tracing_host
# shellcheck source=tests/emit/oracle.sh
source "$ROOT/tests/emit/oracle.sh"

# check_run MODE THREADS GENERATIONS [fork]
check_run() {
    echo "$*"
    rm -rf iprof-out
    IPROF=1 IPROF_MODE=$1 tracing_host "${@:2}" 2>messages |
        awk -F '\t' '{ sum[$1 FS $2 FS $3] += $4 } END { for (cell in sum) printf "%s\t%.0f\n", cell, sum[cell] }' >oracle
    run=$(sed -n 's/.*next: iprof report //p' messages | head -n 1)
    lacks "$(cat messages)" incomplete
    for table in "$run"/*.tsv; do
        same "$table: $(awk -F '\t' '{ print NF }' "$table" | uniq | wc -l)" "$table: 1"
    done
    agrees oracle "$run/methods.tsv" method instructions fragment_entries
    agrees oracle "$run/methods.tsv" unit instructions
    agrees oracle "$run/stats.tsv" stat count
    for key in reason line source; do
        agrees oracle "$run/exits.tsv" $key taken
    done
    agrees oracle "$run/links.tsv" from taken
    agrees oracle "$run/links.tsv" to taken
    agrees oracle "$run/lines.tsv" line runs instructions
    for view in tier file reason function; do
        iprof report --tsv --by $view "$run" >$view.tsv
    done
    sed -i '1s/\<method\>/function/' function.tsv
    agrees oracle tier.tsv tier instructions
    agrees oracle file.tsv source instructions
    agrees oracle reason.tsv reason taken
    agrees oracle function.tsv function instructions entries

    # Recompiled code is one row, whichever of its exits were registered, and failed compilations are left out.
    same "$(cells "$run/blocks.tsv" block method trace0 | sort | xargs)" '0 1'
    [ "${4-}" ] || same "$(cells "$run/methods.tsv" compilations method trace0)" "$3"
}

for mode in sharded atomic; do
    check_run $mode 1 1
    check_run $mode 4 200
    check_run $mode 2 60 fork
done
IPROF_CALLS=1 check_run sharded 2 30
