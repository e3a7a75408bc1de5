#!/usr/bin/env bash
# Settings, exit and fork.
# Needs: bin/iprof bin/life_host bin/plugin_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"

# Off leaves no trace.
for value in '' 0 off FALSE ' no '; do
    same "$(IPROF=$value life_host register count 5 ids 2>&1)" "0 0"
done
same "$(ls -A)" ""
for value in 1 ON True $'yes\r'; do
    same "$(IPROF=$value life_host register ids 2>/dev/null)" "1 1"
done
fresh

# A bad value is one line.
same "$(IPROF=maybe life_host register 2>&1)" "iprof: IPROF takes 1, 0 or paused, not 'maybe'"
contains "$(IPROF_MODE=fast life_host 2>&1)" "IPROF_MODE takes sharded or atomic"
contains "$(IPROF_INTERVAL=100 life_host 2>&1)" "such as 100ms"

# C overrides the environment until the first registration.
same "$(life_host configure IPROF on configure IPROF_OUT a/b register configure IPROF 0 count 4 2>/dev/null | cut -c1-4 | xargs)" "done done too"
same "$(work a/b/latest)" 4

export IPROF=1

# One line says where the profile is. The folder is resolved at start-up, and the status is the host's.
mkdir elsewhere
exits 7 life_host chdir elsewhere register count 3 thread 4 exit 7 >out 2>err
same "$(cat out)$(wc -l <err)" 1
contains "$(cat err)" "iprof-out/$(readlink iprof-out/latest)"
same "$(cd iprof-out/latest && echo *)" "blocks.tsv helpers.tsv methods.tsv opcodes.tsv plot.dat plot.gp profile.iprof threads.tsv"
same "$(cells iprof-out/latest/threads.tsv block_runs | xargs)" "4 3"

for keeper in 1 0; do
    export IPROF_KEEPER=$keeper

    fresh
    life_host register count 3 shutdown count 5 thread 5 shutdown
    same "$(runs) $(work)" "1 3"

    fresh
    life_host register spin spin churn count 1 sleep 20
    [ "$(work)" -gt 0 ]

    # Parent and children add up, and a child that counted nothing writes nothing.
    fresh
    life_host register count 100 thread 200 fork 8 count 10 thread 20 fork 2 count 1 fork 0 count 1000
    same "$(runs) $(work iprof-out) $(work)" "3 1331 1300"

    fresh
    life_host fork 0 register count 1 bare-fork 2 count 2
    same "$(runs) $(work)" "1 3"

    # With every descriptor closed, new threads still get shards of their own.
    fresh
    life_host register count 1 close-all thread 20 thread 300 fork 2 count 4000
    same "$(work iprof-out) $(cells iprof-out/latest/threads.tsv block_runs | xargs)" "4321 300 20 1"
done
unset IPROF_KEEPER

fresh
plugin_host "$BUILD/lib/libiprof.so"
same "$(runs) $(work)" "1 3"

# Forking while another thread registers and reads. Sanitizers' allocators do not survive that.
if [ -z "$SANITIZE" ]; then
    fresh
    # shellcheck disable=SC2046 # The steps are meant to be split.
    life_host register churn $(printf 'fork 2 count 1 %.0s' {1..100}) 2>/dev/null
    same "$(work iprof-out)" 100
fi

# A folder that has the run's name already is left alone.
fresh
sh -c 'mkdir -p iprof-out/life_host.$$ && echo mine >iprof-out/life_host.$$/file && exec life_host register count 2'
same "$(cat iprof-out/life_host.*/file) $(work)" "mine 2"
contains "$(readlink iprof-out/latest)" ".1"

# Dumps add up to the whole, and a folder of runs counts each once.
fresh
life_host register count 1 dump first thread 20 dump second
same "$(work iprof-out/*.[12]) $(work) $(work iprof-out)" "21 21 21"
