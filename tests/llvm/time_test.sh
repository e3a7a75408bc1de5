#!/usr/bin/env bash
# Sampled time reaches the right block, and the right helper. Compiling is kept apart.
# Needs: bin/iprof bin/iprof-lli
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

compile timed.c -O1
IPROF=1 IPROF_TIME=1 iprof-lli guest.bc
spin=$(total $RUN/methods.tsv cpu_ns method spin)
fill=$(total $RUN/helpers.tsv cpu_ns helper memset)
((spin > 0 && spin < 2 * fill && fill < 2 * spin)) || die "spin took $spin ns and memset $fill"
(($(cells $RUN/blocks.tsv cpu_ns method spin | sed -n 1p) * 10 > spin * 9)) || die "the loop's block lacks its time"

clang -O1 -c -emit-llvm -fPIE -D_GNU_SOURCE -I"$ROOT" -idirafter /usr/include "$ROOT/bench/programs/png.c"
IPROF=1 IPROF_TIME=1 iprof-lli png.bc 1 1 1 1
lacks "$(cat $RUN/time.tsv)" llvm::
(($(total $RUN/stats.tsv count stat 'LLVM compile time (ns)') > 0)) || die "the time to compile is missing"
same "$(total $RUN/methods.tsv estimate)" 0
