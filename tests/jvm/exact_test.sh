#!/usr/bin/env bash
# The JVM agent's totals equal an independent count of every instruction. `thorough` does the same at length.
# Needs: bin/iprof lib/libiprof-jvm.so
# shellcheck source=tests/jvm/common.sh
. "$ROOT/tests/jvm/common.sh"
compile_guests Tour Overflow Threads

STATUS=3 check_apart guests -cp classes guests.Tour 20000
STATUS=3 OPTIONS=--calls check_apart guests -cp classes guests.Tour 200
same "$(total $OUT/methods.tsv instructions_inclusive method 'guests.Tour.main(java.lang.String[])')" \
    "$(($(total $OUT/methods.tsv instructions) - $(total $OUT/methods.tsv instructions method 'guests.Tour.<clinit>()')))"

check_together guests -Doracle.inline=true -Xss256k -cp classes guests.Overflow 200
contains "$(cat out)" ' 0 left open'

check_together guests -cp classes guests.Threads platform 40 blocked
same "$(total $OUT/methods.tsv entries method 'guests.Threads.neverEntered()')" 0
same "$(cells $OUT/threads.tsv thread | grep -c '^a worker with a long name [0-9]*$')" 40

# Two threads never stop, so each is halted wherever it happens to be.
profile -- -cp classes guests.Threads platform 20 running
same "$(total $OUT/methods.tsv entries method 'guests.Threads.spin()')" 2
same "$(total $OUT/exits.tsv taken method 'guests.Threads.spin()')" 2

compile_programs programs
check_together org.h2 "${RUN_PROGRAMS[@]}" h2 2 1
