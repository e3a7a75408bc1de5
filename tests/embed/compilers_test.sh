#!/usr/bin/env bash
# iprof_embed.h with each compiler, language and system, and the linked headers in Intel's assembly syntax.
# Needs: bin/iprof lib/libiprof.so include/iprof_embed.h
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"
export LD_LIBRARY_PATH=$BUILD/lib
vm=$ROOT/tests/embed/counting.c

for compiler in 'gcc -std=c99 -O2' 'g++ -x c++ -std=c++11 -O0' 'clang -std=c99 -O2 -masm=intel' \
    'clang++ -x c++ -O2' 'gcc -O0 -masm=intel'; do
    echo "$compiler"
    $compiler "${STRICT[@]}" "$vm" -o vm
    same "$(readelf -d vm | grep NEEDED | grep -vE 'libc\.|libm\.|libstdc|libgcc' || true)" ""
    same "$(./vm 2>&1)" 0
    counts_right ./vm
done

for compiler in gcc clang; do
    $compiler -O0 -masm=intel -DLINKED -I"$ROOT/include" "$vm" -L"$BUILD/lib" -liprof -o vm
    counts_right ./vm
done

# IPROF_DISABLE, through either kind of header, leaves nothing of iprof's to link or load.
for headers in -ULINKED -DLINKED; do
    cc -std=c99 "${STRICT[@]}" -DIPROF_DISABLE $headers -I"$ROOT/include" "$vm" -o vm
    same "$(IPROF=1 ./vm 2>&1)" 0
    same "$(nm -u vm | grep -E 'iprof|dlopen' || true)" ""
done

x86_64-w64-mingw32-gcc -std=c99 "${STRICT[@]}" "$vm" -pthread -o vm.exe

# Other systems get the plain forms, which use no compiler's extensions.
echo '#include <iprof_embed.h>' >plain.c
for language in c c++; do
    clang -x $language --target=x86_64-pc-windows-msvc -ffreestanding -nostdlibinc "${STRICT[@]}" -c plain.c
    clang -x $language --target=arm64-apple-macos11 -ffreestanding -nostdlibinc "${STRICT[@]}" -c plain.c
done
same "$(clang -E -P -U__GNUC__ -U__clang__ -ffreestanding -I"$BUILD/include" plain.c |
    sed -n '/iprof_block_id/,$p' | grep -E '__(attribute|builtin|asm|typeof|atomic|thread)' || true)" ""

# Off, each kind of hook is one test and one branch.
cat >hooks.c <<'C'
#include <iprof_embed.h>
void block(uint32_t id) { iprof_block_enter_inline(id); }
void edge(uint32_t id) { iprof_edge_take_inline(id); }
void call(uint32_t id) { iprof_block_enter(id); }
void enter(uint32_t id) { iprof_method_enter_inline(id, 1); }
void leave(uint32_t id) { iprof_method_leave_inline(id); }
int main(void) { block(0), edge(0), call(0), enter(0), leave(0); }
C
gcc -O2 -fPIC -fsemantic-interposition -I"$BUILD/include" hooks.c "$ROOT/tests/embed/implementation.c" -o hooks
valgrind -q --tool=callgrind --branch-sim=yes --callgrind-out-file=hooks.callgrind ./hooks
for hook in block edge call enter leave; do
    same "$hook $(iprof report --tsv hooks.callgrind | total - Bc method $hook)" "$hook 1"
done
