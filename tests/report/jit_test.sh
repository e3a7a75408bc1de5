#!/usr/bin/env bash
# Exits, links, statistics, positions and units, against figures worked out by hand from jit.txt.
# Needs: bin/iprof bin/report_fixture
# shellcheck source=tests/report/common.sh
. "$ROOT/tests/report/common.sh"

report_fixture jit <"$ROOT/tests/report/jit.txt"
sed 's/^exit\t7\t40/exit\t7\t140/; s/^block\t4\t100/block\t4\t150/' "$ROOT/tests/report/jit.txt" | report_fixture worse

by() {
    iprof report --tsv --by "$@" jit
}

# Exits, links and statistics.
same "$(rows method reason source line inlined target taken reached taken_percent <jit/exits.tsv)" \
    "loop,type guard,kinds.lua,2,kind,side,300,1000,30.00 loop,overflow,guards.lua,11,,(interpreter),70,700,10.00\
 loop,overflow,guards.lua,11,,,0,630,0.00"
same "$(by reason | rows reason taken)" "type guard,300 overflow,70"
same "$(by exit --thread worker | rows taken reached)" "100,400 30,300 0,270"
same "$(rows from to taken by_exits <jit/links.tsv)" \
    "loop,loop,630,0 loop,side,300,300 side,loop,300,0 main,loop,100,0 loop,(interpreter),70,70"
same "$(by link --thread worker --top 1 | rows from to taken)" "loop,loop,270"
same "$(rows stat count <jit/stats.tsv)" "abandoned: too long,3 flushes,0"
same "$(by stat --thread main | rows count)" "2 0"
same "$(iprof diff --tsv --by exit --top 1 jit worse | rows reason old new)" "overflow,70,170"
for table in exit:exits link:links stat:stats line:lines method:methods thread:threads block:blocks; do
    same "$(by "${table%:*}")" "$(cat "jit/${table#*:}.tsv")"
done

# Positions. The line that calls `kind` runs with it, though it has no instructions of its own.
same "$(rows source line runs instructions unit <jit/lines.tsv)" \
    "guards.lua,8,100,200,bytecode guards.lua,9,100,200,bytecode guards.lua,11,700,2590,machine\
 guards.lua,9,1000,2000,machine kinds.lua,2,1000,1700,machine kinds.lua,3,300,1500,machine\
 kinds.lua,7,700,1400,machine guards.lua,10,1300,0,machine"
same "$(by file --unit machine | rows source instructions)" "kinds.lua,4600 guards.lua,4590"
same "$(by function --unit machine | rows method entries instructions inlined)" \
    "loop,0,4590,0 kind,1300,3200,3200 tag,700,1400,1400 side,0,0,0"
annotated=$(iprof annotate loop jit)
contains "$annotated" "30.0% left early: type guard -> side [jit]"
contains "$annotated" "1,000 entries to fragments, 7,690 machine instructions (83.7% of all)"
same "$(grep -c '^-' <<<"$annotated" || true)" 0

fixture twins 'thread|t' 'method|init|||0|a.js' 'block|1|1' 'at|0|10' 'method|init|||0|b.js' 'block|1|100' 'at|0|10'
same "$(rows source line runs <twins/lines.tsv)" "b.js,10,100 a.js,10,1"
same "$(iprof report --tsv --by function twins | rows source instructions)" "b.js,100 a.js,1"

# A line's runs are gcov's, which gives 11 for line 1 and 4 for line 2 of
#     for (i = 0; i < 10; i++) if (i < 4)
#         f();
loop=('block|1|1' 'at|0|1' 'edge|1|1' 'block|1|11' 'at|0|1' 'edge|2|10' 'edge|5|1' 'block|1|10' 'at|0|1' 'edge|3|4'
    'edge|4|6' 'block|1|4' 'at|0|2' 'edge|4|4' 'block|1|10' 'at|0|1' 'edge|1|10' 'block|1|1' 'at|0|3')
fixture loop 'thread|t' 'method|f|||0|f.c' "${loop[@]}"
same "$(rows line runs estimate <loop/lines.tsv)" "1,11,0 2,4,0 3,1,0"
fixture unsure 'thread|t' 'method|f|||8|f.c' "${loop[@]}"
same "$(rows estimate <unsure/lines.tsv) $(total unsure/edges.tsv estimate) $(total unsure/blocks.tsv estimate)" "1 0 0 7 0"
fixture edgeless 'thread|t' 'method|f|||0|f.c' "${loop[@]/edge*/}"
same "$(rows line runs estimate <edgeless/lines.tsv)" "1,11,1 2,4,0 3,1,0"

# `x = c ? a : b` is one run of its line, whichever way it goes.
fixture choice 'thread|t' 'method|f|||0|f.c' 'block|2|9' 'at|0|1' 'at|1|2' 'edge|1|5' 'edge|2|4' 'block|1|5' 'at|0|2' \
    'block|1|4' 'at|0|2'
same "$(cells choice/lines.tsv runs line 2)" 9

# Units are never added.
same "$(by tier | rows tier unit instructions)" "interpreter,bytecode,400 jit,machine,9190"
same "$(by module | rows unit instructions)" "bytecode,400 machine,9190"
same "$(rows thread unit instructions <jit/threads.tsv)" "main,bytecode,400 main,machine,5480 worker,machine,3710"
same "$(rows method entries fragment_entries <jit/methods.tsv)" "main,100,0 loop,0,1000 side,0,300"
for rows in method block line file function tier module thread exit helper; do
    lacks "$(iprof report --by $rows jit)" 9,590
done
contains "$(iprof report --by exit jit)" "400 instructions (bytecode), 9,190 instructions (machine)"
refused "--unit takes bytecode or machine" iprof report --unit words jit
exits 1 iprof diff --fail-above 10 --by exit jit worse >/dev/null 2>gate
contains "$(cat gate)" "instructions (bytecode) went from 400 to 600"
iprof diff --fail-above 10 --unit machine jit worse >/dev/null
iprof diff -o changes jit worse >/dev/null
same "$(rows method unit delta <changes/diff.tsv)" "main,bytecode,200 loop,machine,-300 side,machine,0"
iprof report -o again jit >/dev/null
same "$(cat again/methods.tsv)" "$(cat jit/methods.tsv)"
gnuplot -c jit/plot.gp svg
ls jit/{methods.bytecode,methods.machine,lines.machine,exits,reasons}.svg >/dev/null

# A total that passes 2^64 spoils only itself.
fixture vast 'thread|t' 'method|spin' 'block|4|9223372036854775808' 'method|calm' 'block|2|3'
same "$(rows method instructions estimate <vast/methods.tsv)" "spin,18446744073709551615,1 calm,6,0"
same "$(rows instructions estimate <vast/threads.tsv)" "18446744073709551615,1"
iprof merge -o vaster vast vast/profile.iprof vast 2>messages
contains "$(cat messages)" "a count of 'spin' passed 2^64"
same "$(rows method runs <vaster/blocks.tsv)" "spin,18446744073709551615 calm,9"
contains "$(iprof report vaster 2>/dev/null)" "at least 18,446,744,073,709,551,615 instructions"
