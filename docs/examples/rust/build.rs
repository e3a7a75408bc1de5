//! Compiles iprof_embed.h, which lies beside this file, so that each of its functions has a symbol.
use std::{env, process::Command};

fn run(command: &mut Command) {
    let status = command.status().expect("cannot start the C tools");
    assert!(status.success(), "{command:?} failed");
}

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let object = format!("{out}/iprof_embed.o");

    run(Command::new(env::var("CC").unwrap_or("cc".into()))
        .args(["-O2", "-fPIC", "-DIPROF_IMPLEMENTATION", "-DIPROF_EXTERN"])
        .args(["-x", "c", "-c", "iprof_embed.h", "-o", &object]));
    run(Command::new("ar").args(["rcs", &format!("{out}/libiprof_embed.a"), &object]));
    println!("cargo:rustc-link-search={out}");
    println!("cargo:rustc-link-lib=static=iprof_embed");
    println!("cargo:rerun-if-changed=iprof_embed.h");
}
