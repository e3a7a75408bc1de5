#!/usr/bin/env bash
# However a host ends, its keeper writes the profile once; and the host cannot tell that it is there.
# Needs: bin/iprof bin/life_host
# shellcheck source=tests/runtime/work.sh
. "$ROOT/tests/runtime/work.sh"
export IPROF=1

count=0
for ending in 'raise 2' 'raise 15' 'raise 11' 'raise 9' 'raise 6' '_exit 0' 'exec true' 'close-all raise 9'; do
    # shellcheck disable=SC2086 # The steps are meant to be split.
    life_host register count $((++count)) thread 100 $ending || true
    same "$(work)" $((count + 100)) # Straight away, and never the run before.
    contains "$(iprof report 2>&1)" "abnormal"
    same "$(runs)" $count
done

fresh
life_host register count 1 exec ./absent count 2
same "$(runs) $(work) $(iprof report 2>&1 >/dev/null)" "1 3 "

fresh
exits 137 life_host register count 1 close-all fork 8 count 20 fork 4 count 300 raise 9 raise 9
same "$(runs) $(work iprof-out)" "3 321"

# The daemon's parent is gone before the daemon counts. The pipe closes when the daemon ends.
fresh
same "$(life_host register count 1 daemon close-all sleep 50 count 20 _exit 0)" ""
same "$(runs) $(work iprof-out)" "2 21"

# Nor does a child that lives on delay its parent's profile.
fresh
coproc life_host register count 5 daemon await
exec {answer}>&"${COPROC[1]}"
read -r _ <&"${COPROC[0]}"
wait
same "$(work)" 5
echo >&"$answer"

same "$(life_host register thread 1 fork 0 describe)" "$(IPROF=0 life_host register thread 1 fork 0 describe)"
same "$(life_host subreaper register fork 0 describe)" "$(IPROF=0 life_host subreaper register fork 0 describe)"

# The keeper has none of the host's descriptors, and leaves when the host has.
keeper_of() {
    local inode fd
    inode=$(stat -L -c %i "/proc/$1/fd/250")
    for fd in $(pgrep -x iprof | sed 's|.*|/proc/&/fd/*|'); do
        [ "$(stat -L -c %i "$fd" 2>/dev/null)" != "$inode" ] || cut -d / -f 3 <<<"$fd"
    done | sed -n 1p
}
coproc life_host register await 9>secret
read -r pid <&"${COPROC[0]}"
until keeper=$(keeper_of "$pid") && [ -n "$keeper" ]; do sleep 0.01; done
same "$(find "/proc/$keeper/fd" -ignore_readdir_race -lname '*secret' -o -lname 'pipe:*')" ""
kill -TERM "$keeper" # As when a whole service is stopped.
fresh
kill -KILL "$pid"
wait || true
same "$(runs)" 1
for _ in {1..500}; do
    [ -e "/proc/$keeper/fd/0" ] || exit 0
    sleep 0.01
done
die "the keeper outlived its work"
