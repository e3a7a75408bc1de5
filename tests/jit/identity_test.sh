#!/usr/bin/env bash
# What splits a row, and what does not.
# Needs: bin/iprof bin/identity_host
# shellcheck source=tests/support/check.sh
source "$ROOT/tests/support/check.sh"
LATEST=iprof-out/latest

IPROF=1 identity_host units
for table in methods blocks threads; do
    same "$(cells $LATEST/$table.tsv instructions unit bytecode)" 7
    same "$(cells $LATEST/$table.tsv instructions unit machine)" 40
done
lacks "$(iprof report)" 47

IPROF=1 identity_host exits
same "$(cells $LATEST/blocks.tsv runs)" 8
same "$(cells $LATEST/blocks.tsv instructions)" $((4 * 6 + 0 + 1 + 2 + 3))
same "$(cells $LATEST/exits.tsv taken | xargs)" '1 1 1 1'
same "$(cells $LATEST/exits.tsv reached executed 3)" 5

IPROF=1 identity_host links
same "$(cells $LATEST/exits.tsv target | xargs)" 'second first (interpreter)'
same "$(cells $LATEST/exits.tsv taken | xargs)" '400 20 2'
same "$(cells $LATEST/methods.tsv instructions method root)" $((1000 * 10 - 422 * 6))

IPROF=1 identity_host functions
iprof report --tsv --by function >functions.tsv
same "$(cells functions.tsv entries method resumed) $(cells functions.tsv instructions method resumed)" '0 14'
same "$(cells functions.tsv entries method called) $(cells functions.tsv instructions method called)" '7 21'
same "$(LC_ALL=C iprof report --by stat | tail -n +2 | tr -d '#' | xargs)" 'count stat 3 flushes'

IPROF=1 identity_host files
for table in blocks lines; do
    same "$(cells $LATEST/$table.tsv runs source client.py) $(cells $LATEST/$table.tsv line source client.py)" '5 3'
    same "$(cells $LATEST/$table.tsv runs source server.py) $(cells $LATEST/$table.tsv line source server.py)" '70 8'
done
