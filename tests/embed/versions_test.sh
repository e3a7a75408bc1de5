#!/usr/bin/env bash
# Each library exports what its headers declare, under a version, and programs from before versions still run.
# Needs: bin/iprof lib/libiprof.so lib/libiprof-llvm.so lib/libiprof-unicorn.so
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"

# exported LIBRARY PATTERN prints the names of its symbols that match, with their versions.
exported() {
    nm -D --defined-only "$BUILD/lib/$1.so" | awk -v pattern="$2" '$2 != "A" && $3 ~ pattern { print $3 }' | sort
}

declared() {
    (cd "$ROOT" && jit-hooks/embed/generate stubs name include/iprof/*.h)
}

same "$(for library in libiprof{,-llvm,-unicorn}; do exported "$library" '^iprof_'; done | sed -n 's/@@IPROF_1.[01]$//p' | sort)" \
    "$({ declared && printf '%s\n' iprof_this_stack iprof_this_thread; } | sort)"
same "$(for library in libiprof{,-llvm,-unicorn}; do exported "$library" '@IPROF_1.0' | wc -l; done | xargs)" "79 4 2"
same "$(exported libiprof '^iprof_stat_add')" iprof_stat_add@@IPROF_1.1
same "$(exported libiprof-unicorn '^uc_emu_start')" uc_emu_start

# Linked against a library that has the same names and no versions.
mkdir plain
{
    declared | sed 's/.*/void &(void) {}/'
    echo '__thread long iprof_this_thread[4], iprof_this_stack[4];'
} | cc -shared -fPIC -Wl,-soname,libiprof.so.1 -x c - -o plain/libiprof.so
cc -DLINKED -I"$ROOT/include" "$ROOT/tests/embed/counting.c" -Lplain -liprof -o vm
lacks "$(readelf -V vm)" IPROF_
LD_LIBRARY_PATH=$BUILD/lib counts_right ./vm
