#!/usr/bin/env bash
# The stated limits, and memory that follows what was touched.
# Needs: bin/iprof bin/life_host bin/scale_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"
export IPROF=1

# under MIB BLOCK_RUNS ARGUMENT...
under() {
    local limit=$1 expected=$2 grew
    shift 2
    fresh
    grew=$(scale_host "$@")
    echo "$*: $grew MiB"
    [ "$grew" -lt "$limit" ] || die "$* took $grew MiB"
    same "$(total iprof-out/latest/methods.tsv block_runs) $(total iprof-out/latest/threads.tsv block_runs)" "$expected $expected"
    same "$(iprof report 2>&1 >/dev/null)" ""
}

under 64 100000 live 1000000 1000
under 300 1000000 live 1000 10000
same "$(cells iprof-out/latest/threads.tsv thread | sort -u | wc -l)" 10000
under 64 10000000 short 1000000 100000
same "$(cells iprof-out/latest/threads.tsv block_runs | uniq -c | xargs)" "100000 100"
under 64 1100 locked 1000 10
under 32 20000000 recompile 1 200000
same "$(cells iprof-out/latest/methods.tsv compilations method again)" 200000

for calls in 0 1; do
    IPROF_CALLS=$calls under 8 1000000 calls 1 500000
    same "$(total iprof-out/latest/calls.tsv calls callee callee)" 500000
done

export IPROF_KEEPER=0
same "$(scale_host last 16777216 0)" 16777217
same "$(scale_host last 16800000 0 2>err)" 0
same "$(wc -l <err)" 1
contains "$(cat err)" "limit on counters"

# The kernel leaves mappings marked dd out of a core dump.
coproc life_host register thread 1 await
read -r pid <&"${COPROC[0]}"
same "$(awk '/^[0-9a-f]+-/ { ours = /iprof-store/; all += ours } ours && /^VmFlags.* dd/ { marked++ }
             END { print (all > 0), all - marked }' "/proc/$pid/smaps")" "1 0"
echo >&"${COPROC[1]}"
wait
