#!/usr/bin/env bash
# The commands of docs/rust.md, in a copy of its example.
# Needs: bin/iprof lib/libiprof.so include/iprof_embed.h
# shellcheck source=tests/embed/common.sh
source "$ROOT/tests/embed/common.sh"
cp -r "$ROOT"/docs/examples/rust/{Cargo.toml,build.rs,src} .
printf 'includedir=%s\nName: iprof\nDescription: none\nVersion: 1\n' "$BUILD/include" >iprof.pc
export PKG_CONFIG_PATH=$PWD LD_LIBRARY_PATH=$BUILD/lib RUSTFLAGS='-D warnings' MAKEFLAGS=

output=$(awk '/^```/ { inside = !inside; next } inside' "$ROOT/docs/rust.md" | bash -e)
contains "$output" 500500
same "$(total $LATEST/methods.tsv instructions method compiled_sum)" $((4 * (1 + 3 * 1000 + 1)))
same "$(total $LATEST/methods.tsv instructions method interpreted_sum)" $((1 + 3 * 1000))

lacks "$(readelf -d target/release/rust-jit)" libiprof
same "$(target/release/rust-jit 2>&1)" 500500
hide_library missing
LD_LIBRARY_PATH=missing runs_on 500500 libiprof.so.1 target/release/rust-jit
