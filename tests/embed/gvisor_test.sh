#!/usr/bin/env bash
# Counts are right where the kernel cannot say which of a memfd's pages are in use, nor give any back.
# Needs: bin/iprof bin/gvisor_host bin/churn_host
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

# The host writes the first profile, and the keeper the second.
for ending in exit:0 kill:137; do
    rm -rf iprof-out
    IPROF=1 exits "${ending#*:}" gvisor_host churn_host "${ending%:*}"
    gvisor_host iprof report --tsv >methods.tsv
    same "$(total methods.tsv instructions method kept) $(total methods.tsv instructions method retired)" "15000 1200000"
done
