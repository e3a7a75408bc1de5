#!/usr/bin/env bash
# The example VM through iprof_embed.h, with the library present, missing and too old.
# Needs: bin/iprof lib/libiprof.so bin/embedded-vm bin/vm_oracle
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"

sed -E 's/fibonacci\(32\)/fibonacci(15)/; s/queens\(10\)/queens(6)/; s/([a-z]\([0-9]+)00\)/\1)/' \
    "$ROOT/docs/examples/vm/demo.tiny" >demo.tiny
vm_oracle demo.tiny >oracle
output=$(grep -v $'\t' oracle)
lacks "$(readelf -d "$BUILD/bin/embedded-vm")" libiprof

# Like the first release: it has only those names, and writes a profile at exit unless it is turned off.
mkdir old
cat >old.c <<'C'
#include <string.h>
#include <sys/stat.h>
static int off;
int iprof_configure(const char *name, const char *value) { off = !strcmp(name, "IPROF") && *value == '0'; return 0; }
__attribute__((destructor)) static void at_exit(void) { if (!off) mkdir("iprof-out", 0777); }
C
sed -n '/^IPROF_1.0/,/^}/p' "$ROOT/runtime/exports.map" | grep -o 'iprof_\w*' |
    sed '/iprof_configure/d; s/.*/void &(void) { __builtin_trap(); }/' >>old.c
cc -shared -fPIC old.c -o old/libiprof.so.1
hide_library missing

for tier in --interpret ''; do
    for calls in 0 1; do
        same "$(IPROF=1 IPROF_CALLS=$calls LD_LIBRARY_PATH=$BUILD/lib embedded-vm $tier demo.tiny)" "$output"
        agrees oracle $LATEST/methods.tsv method entries block_runs instructions helper_calls
        agrees oracle $LATEST/threads.tsv thread instructions
    done
    iprof report --tsv --inclusive >inclusive.tsv
    agrees oracle inclusive.tsv method instructions_inclusive

    LD_LIBRARY_PATH=missing runs_on "$output" "libiprof.so.1" embedded-vm $tier demo.tiny
    LD_LIBRARY_PATH=old runs_on "$output" "libiprof.so.1 is too old, and lacks iprof_" embedded-vm $tier demo.tiny
done

# Nothing is looked for unless it is wanted.
export LD_LIBRARY_PATH=missing
same "$(embedded-vm demo.tiny 2>&1)" "$output"
for value in '' 0 ' Off ' $'FALSE\r' no; do
    same "$(IPROF=$value embedded-vm demo.tiny 2>&1)" "$output"
done

# A pipe with no reader does not kill the VM.
mkfifo pipe
# shellcheck disable=SC2094 # The reader is there only so that the writer can open it.
same "$(IPROF=1 embedded-vm demo.tiny 3<>pipe 2>pipe 3<&-)" "$output"

contains "$(IPROF=maybe LD_LIBRARY_PATH=$BUILD/lib embedded-vm demo.tiny 2>&1)" "IPROF takes 1, 0 or paused"
