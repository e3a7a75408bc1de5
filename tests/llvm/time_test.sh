#!/usr/bin/env bash
# Sampled time reaches the right block, and the right helper.
# Needs: bin/iprof bin/iprof-lli
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

compile timed.c -O1
IPROF=1 IPROF_TIME=1 iprof-lli guest.bc
spin=$(total $RUN/methods.tsv cpu_ns method spin)
fill=$(total $RUN/helpers.tsv cpu_ns helper memset)
((spin > 0 && spin < 2 * fill && fill < 2 * spin)) || die "spin took $spin ns and memset $fill"
(($(cells $RUN/blocks.tsv cpu_ns method spin | sed -n 1p) * 10 > spin * 9)) || die "the loop's block lacks its time"
