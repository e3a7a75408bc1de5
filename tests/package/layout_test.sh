#!/usr/bin/env bash
# The layout check of `make lint`, on a small tree that breaks each rule in turn.
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

mkdir -p include runtime export/{base,profile,store,output,command} jit-hooks/{hooks,emit,plan,adapters}
for folder in include runtime export/* jit-hooks/*; do
    echo '#include <iprof/iprof.h>' >"$folder/plain.h"
done
echo 'struct twin {' >export/base/twin.h
git init -q .
"$ROOT/.ci/layout"

# refused FILE LINE
refused() {
    echo "$2" >"$1"
    git add "$1"
    contains "$(exits 1 "$ROOT/.ci/layout" 2>&1)" "$1"
    git rm -qf "$1"
}

refused include/a.h '#include "export/base/array.h"'
refused export/base/a.c '#include "export/profile/totals.h"'
refused export/profile/a.c '#include <export/store/store.h>'
refused export/store/a.c '#include "export/store/../output/tsv.h"'
refused export/output/a.c '#  include "export/command/cli.h"'
refused export/command/a.c '#include "runtime/host.h"'
refused runtime/a.c '#include "jit-hooks/emit/emitter.h"'
refused jit-hooks/emit/a.S '#include "export/command/cli.h"'
refused jit-hooks/adapters/a.c '#include "runtime/host.h"'
refused runtime/a.c 'static struct twin {'
mkdir tools export/extra
refused tools/a.c ''
refused export/extra/a.c ''
