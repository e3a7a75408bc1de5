#!/usr/bin/env bash
# Lines, inlined frames and the graph of traces, each in its real reader.
# Needs: bin/iprof bin/report_fixture
# shellcheck source=tests/formats/readers.sh
. "$ROOT/tests/formats/readers.sh"

report_fixture jit <"$ROOT/tests/report/jit.txt"

iprof export -f callgrind -o callgrind.out jit 2>messages
contains "$(cat messages)" "only 'machine' is shown"
functions() {
    callgrind_annotate --auto=no --threshold=100 --show-percs=no "$@" callgrind.out 2>&1 |
        awk '/WARNING|uninitialized/ { exit 1 } sub(/.*\.lua:/, $1 " ") { print $2, $1 }' | sort | paste -sd ' '
}
same "$(functions)" "kind 3,200 loop 4,590 side . tag 1,400"
same "$(functions --inclusive=yes)" "kind 4,600 loop 7,690 side 1,500 tag 1,400"
same "$(iprof report --tsv --by line callgrind.out | cells - instructions line 11)" 2590

iprof export -f pprof --unit machine -o profile.pb.gz jit
same "$(pprof_top profile.pb.gz | sort | paste -sd ,)" \
    "kind (inline) 3200 4600,loop 4590 7690,side 0 1500,tag (inline) 1400 1400"
contains "$(pprof_top profile.pb.gz -lines)" "kind kinds.lua:2 (inline) 1700 3100"

same "$(iprof export -f folded --unit machine -o - jit | sort | paste -sd ,)" \
    "loop 4590,loop;kind_[i] 1700,loop;kind_[i];tag_[i] 1400,side;kind_[i] 1500"
same "$(iprof export -f folded --lines --unit bytecode -o - jit | paste -sd ,)" "main;guards.lua:8 200,main;guards.lua:9 200"

iprof export -f traces -o traces.dot jit
dot -Tplain traces.dot >drawn
same "$(grep -c ^node drawn) $(grep -c ^edge drawn)" "4 5"
contains "$(cat drawn)" '" type guard\n kinds.lua:2\n 300 (30.0%)"'
same "$(iprof export -f traces --top 2 -o - jit | dot -Tplain | grep -c ^node)" 2
