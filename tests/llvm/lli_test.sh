#!/usr/bin/env bash
# iprof-lli as a command, and the adapter in a JIT of several modules.
# Needs: bin/iprof bin/iprof-lli bin/modules_host
# shellcheck source=tests/llvm/guests.sh
. "$ROOT/tests/llvm/guests.sh"

refused() {
    exits 125 iprof-lli "${@:2}" 2>message
    contains "$(<message)" "$1"
    same "$(wc -l <message)" 1
}

cat >echo.c <<'END'
#include <stdio.h>
#include <unistd.h>
__attribute__((constructor(200))) static void second(void) { printf("2"); }
__attribute__((constructor(150))) static void first(void) { printf("1"); }
__attribute__((destructor)) static void last(void) { puts("3"); }
int main(int argc, char **argv) { return fprintf(stdout, " %d %c ", optind, getopt(argc, argv, "x")), argc; }
END
clang -S -emit-llvm -fno-pic echo.c
exits 3 iprof-lli --count blocks echo.ll word -x >output
same "$(<output)" '12 1 x 3'
[ ! -e iprof-out ] || die "profiling was off"

for _ in compiled cached; do
    IPROF=1 exits 1 iprof-lli --cache cache echo.ll
    same "$(entries first) $(entries main) $(entries last)" '1 1 1'
    same "$(find cache -type f | wc -l)" 1
done
contains "$(readlink $RUN)" echo.

echo 'int answer(void); int main(void) { return answer(); }' | clang -c -emit-llvm -x c - -o needy.bc
echo 'int answer(void) { return 42; }' | tee library.c | clang -shared -x c - -o library.so
clang -c -emit-llvm library.c
clang -c -emit-llvm --target=riscv64-linux-gnu library.c -o foreign.bc
exits 42 iprof-lli --load ./library.so needy.bc
refused answer needy.bc
refused 'no main function' library.bc
refused riscv64 foreign.bc
refused 'not LLVM IR' echo.c
version=$(iprof-lli --version | sed 's/.*LLVM \([0-9]*\).*/\1/')
sed 's/clang version [0-9]*/clang version 99/' echo.ll | tee newer.ll | llvm-as -o whole.bc
echo 'syntax of the future' >>newer.ll
head -c -400 whole.bc >newer.bc
refused "made by clang 99, and this iprof-lli has LLVM $version:" newer.ll
refused "made by clang 99, and this iprof-lli has LLVM $version:" newer.bc
exits 1 iprof-lli whole.bc
refused 'cannot read missing.bc' missing.bc
refused 'no program' --no-gs
refused "unknown option '--fast'" --fast echo.ll
refused 'needs a value' --count
refused 'planned, blocks, calls or planned-calls' --count all echo.ll
IPROF=1 refused 'not a profile' --weights echo.c echo.ll

same "$(modules_host)" off
same "$(IPROF=1 modules_host)" on
same "$(entries apply) $(entries choose) $(calls apply choose)" '2000 2000 2000'
same "$(cells $RUN/methods.tsv tier method choose)" second
same "$(total $RUN/threads.tsv instructions)" 13000
same "$(cells $RUN/threads.tsv instructions | grep -c '^6500$')" 2

same "$(nm -D --defined-only "$BUILD/lib/libiprof-llvm.so" | awk '$3 !~ /^(iprof|IPROF)_/')" ""
