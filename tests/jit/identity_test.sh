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

IPROF=1 identity_host files
for table in blocks lines; do
    same "$(cells $LATEST/$table.tsv runs source client.py) $(cells $LATEST/$table.tsv line source client.py)" '5 3'
    same "$(cells $LATEST/$table.tsv runs source server.py) $(cells $LATEST/$table.tsv line source server.py)" '70 8'
done
