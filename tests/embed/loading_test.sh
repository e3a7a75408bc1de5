#!/usr/bin/env bash
# When and how iprof_embed.h loads the library: by a VM's own flag, and in a VM that is itself loaded late.
# Needs: bin/iprof lib/libiprof.so include/iprof_embed.h
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"
export LD_LIBRARY_PATH=$BUILD/lib
cc -I"$BUILD/include" "$ROOT/tests/embed/loading.c" -o vm
hide_library missing

same "$(./vm 2>&1)" "0 0"
lacks "$(LD_DEBUG=files ./vm 2>&1)" libiprof
same "$(./vm late 2>&1)" "-4 0"
LD_LIBRARY_PATH=missing runs_on "0 0" libiprof.so.1 ./vm
LD_LIBRARY_PATH=missing runs_on "-6 0" libiprof.so.1 ./vm flag

# What the VM said before its flag is not lost.
same "$(./vm flag)" "0 100"
contains "$(iprof report elsewhere/latest)" bytecode
same "$(total elsewhere/guest.*/methods.tsv instructions)" 700

# A static program's dlopen() would bring in a second C library.
cc -static -I"$BUILD/include" "$ROOT/tests/embed/loading.c" -o static 2>/dev/null
runs_on "0 0" "statically linked" ./static

# The launcher loads libraries until none of static TLS is left, and then the VM.
cc -shared -fPIC -I"$BUILD/include" "$ROOT/tests/embed/loading.c" -o vm.so
for size in 4096 2048 1024 512 256 128 64 32 16 8; do
    echo "__thread char bytes[$size]; char *get(void) { return bytes; }" |
        cc -shared -fPIC -ftls-model=initial-exec -Wl,-Bsymbolic -x c - -o $size.so
    fillers+=("./$size.so")
done
cc -x c - -o launcher <<'C'
#include <dlfcn.h>
#include <errno.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        dlopen(argv[i], RTLD_NOW);
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(dlopen("./vm.so", RTLD_NOW), "main");
    errno = 0;
    return run(1, argv);
}
C
same "$(IPROF=1 ./launcher)" "0 100"
same "$(./launcher "${fillers[@]}" 2>&1)" "0 0"
runs_on "0 0" "static TLS block; start the VM with LD_PRELOAD=libiprof.so.1" ./launcher "${fillers[@]}"
same "$(IPROF=1 LD_PRELOAD=libiprof.so.1 ./launcher "${fillers[@]}")" "0 100"

# The manual's example.
awk '/^```c$/ { inside = 1; next } /^```/ { inside = 0 } inside' "$ROOT/docs/embedding.md" >example.c
cc "${STRICT[@]}" example.c -o example
IPROF=1 ./example
same "$(total $LATEST/methods.tsv instructions)" 5000
