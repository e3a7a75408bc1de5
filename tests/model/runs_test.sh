#!/usr/bin/env bash
# Merging what real processes leave: dumps, a running process, and one that was killed.
# Needs: bin/iprof bin/phases_host
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

IPROF=1 phases_host
IPROF=1 phases_host
iprof merge -o two iprof-out
same "$(total two/methods.tsv instructions)" 2060

coproc IPROF=1 exec phases_host
host=$COPROC_PID
read -r -u "${COPROC[0]}"
iprof merge -o live "$host" iprof-out 2>messages
same "$(total live/methods.tsv instructions)" 3090
contains "$(cat messages)" "still going"

kill -KILL "$host"
wait "$host" || true
iprof merge -o three iprof-out 2>messages
same "$(total three/methods.tsv instructions)" 3090
contains "$(cat messages)" "ended abnormally"

exits 2 iprof merge -o gone "$host" 2>messages
contains "$(cat messages)" "no process $host"
