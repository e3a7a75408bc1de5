#!/usr/bin/env bash
# iprof run.
# Needs: bin/iprof bin/life_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"

exits 5 iprof run -- life_host register count 3 ids exit 5 >out 2>err
same "$(cat out) $(cells iprof-out/latest/methods.tsv entries)" "1 1 3"
contains "$(cat err)" "100.0%"

iprof run --quiet --mode atomic -o there life_host register thread 2 2>err
same "$(cells there/latest/threads.tsv thread) $(wc -l <err)" "(all) 0"

exits 127 iprof run -- ./absent
exits 2 iprof run --interval soon -- true 2>err
contains "$(cat err)" "--interval takes"
iprof run -- true 2>err
contains "$(cat err)" "left no profile"

# It returns only once every process's profile is written, a daemon's included.
fresh
iprof run -q -- sh -c 'life_host subreaper register count 1 raise 9; life_host register daemon sleep 100 count 20 _exit 0'
same "$(cat iprof-out/life_host.*/methods.tsv | total - entries method work)" 21

# Signals are passed on.
fresh
coproc exec iprof run -q -- life_host register count 9 await
runner=$COPROC_PID
read -r _ <&"${COPROC[0]}"
kill -TERM "$runner"
exits 143 wait "$runner"
same "$(cells iprof-out/latest/methods.tsv entries)" 9

have_user_namespaces || exit 0

# Two containers whose processes have one PID. The first process of each is the VM, or else iprof run.
contained() {
    unshare --user --map-root-user --pid --fork --mount-proc "$@"
}
fresh
IPROF=1 contained life_host register count 1 describe >out
contains "$(cat out)" "children 0"
IPROF=1 contained life_host register count 20
exits 137 contained iprof run -q -- life_host register count 300 raise 9
same "$(runs) $(work iprof-out/life_host.1) $(work iprof-out)" "3 1 321"
