#!/usr/bin/env bash
# An installed copy, used in each way that the manual offers, with the manual's own examples.
# Needs: products
# shellcheck source=tests/support/check.sh
. "$ROOT/tests/support/check.sh"

# From a copy of the build, since a new PREFIX relinks files that other tests are running.
mkdir build
cp -a "$BUILD"/{obj,generated,bin,lib} build
MAKEFLAGS='' make -s -C "$ROOT" BUILD="$PWD/build" install PREFIX=/opt/iprof DESTDIR="$PWD/stage" >/dev/null
prefix=$PWD/stage/opt/iprof
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$PWD/stage LD_LIBRARY_PATH=$prefix/lib
export PATH=$prefix/bin:/usr/bin:/bin
read -ra shared <<<"$(pkg-config --cflags --libs iprof)"
read -ra static <<<"$(pkg-config --static --cflags --libs iprof)"

contains "$(readelf -d "$prefix/lib/libiprof.so")" "soname: [libiprof.so.1]"
same "$(nm -D --defined-only "$prefix"/lib/libiprof{,-llvm,-unicorn}.so | awk 'NF == 3 && $3 !~ /^(iprof|IPROF|uc)_/')" ""
same "$(nm -g --defined-only "$prefix/lib/libiprof.a" | awk 'NF == 3 && $3 !~ /^iprof_/')" ""

awk '/^```c$/ { file = "example" ++n ".c"; next } /^```/ { file = "" } file { print >file }' "$ROOT/docs/integrating.md"

# counts PROGRAM runs the first example.
counts() {
    rm -rf iprof-out
    IPROF=1 "$1"
    same "$(iprof report --tsv | total - instructions) $(total iprof-out/latest/helpers.tsv calls)" "5002 1000"
}
cc -std=c11 -Wall -Wextra -Wpedantic -Werror example1.c "${shared[@]}" -o shared
counts ./shared
c++ -x c++ -Wall -Wextra -Werror example1.c "${shared[@]}" -o cxx
counts ./cxx
cc -static example1.c "${static[@]}" -o static 2>/dev/null
counts ./static
cc -DIPROF_IMPLEMENTATION -include "$prefix/include/iprof_embed.h" -I"$prefix/include" example1.c -o embedded
counts ./embedded
cc example2.c "${shared[@]}" -o region
same "$(IPROF=1 ./region)|$(./region)" "7 instructions|"

cat >CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.13)
project(vm C)
find_package(iprof 1.0 REQUIRED)
foreach(kind iprof static disabled)
  add_executable(${kind} example1.c)
  target_link_libraries(${kind} iprof::${kind})
endforeach()
CMAKE
cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build cmake >/dev/null
counts cmake/iprof
counts cmake/static
same "$(IPROF=1 cmake/disabled 2>&1)$(nm -u cmake/disabled | grep -c iprof || true)" 0

# With IPROF_DISABLE every function exists without the library, in both languages.
{
    (cd "$prefix/include" && printf '#include <%s>\n' iprof/*.h)
    echo 'void (*all[])(void) = {'
    nm -D --defined-only "$prefix"/lib/libiprof{,-llvm,-unicorn}.so | awk '$2 == "T" && sub(/@.*/, "") { print "(void (*)(void))" $3 "," }'
    echo '}; int main(void) { return iprof_enabled(); }'
} >all.c
for language in c c++; do
    cc -x $language -DIPROF_DISABLE -Wall -Wextra -Werror -I"$prefix/include" -isystem "$(llvm-config --includedir)" all.c -o all
    ./all
done

# Each command has a page that names each of its options, and completion offers them.
# shellcheck source=.package/completion.bash
. "$prefix/share/bash-completion/completions/iprof"
offers() {
    COMP_WORDS=(iprof "$@") COMP_CWORD=$#
    _iprof iprof
    echo "${COMPREPLY[*]}"
}
same "$(offers '')" "report merge diff export annotate run ctl top"
same "$(offers run --mode a)" atomic
same "$(offers export --format p)" pprof
contains "$(offers report --by '')" thread
for command in $(offers ''); do
    page=$(MANWIDTH=200 LC_ALL=C man --warnings -M "$prefix/share/man" "iprof-$command" 2>warnings)
    same "$(cat warnings)" ""
    for option in $(offers "$command" --); do
        [ "$option" = --help ] || [[ $page == *"$option"* ]] || die "iprof-$command.1 lacks $option"
    done
done

# The Debian package.
MAKEFLAGS='' make -s -C "$ROOT" BUILD="$PWD/build" deb >/dev/null
contains "$(dpkg-deb --field build/iprof_*.deb Depends)" libcapstone
contains "$(dpkg-deb --field build/iprof_*.deb Suggests)" libllvm
