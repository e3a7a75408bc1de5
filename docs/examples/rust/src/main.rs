//! Sums 1 to 1,000 once as an interpreter would, and then in generated x86-64 code on four threads.
mod iprof;

use iprof::Method;
use std::{mem, ptr, thread};

type Compiled = extern "C" fn(u64) -> u64;

extern "C" {
    fn mmap(at: *mut u8, size: usize, protection: i32, flags: i32, fd: i32, offset: i64) -> *mut u8;
    fn mprotect(at: *mut u8, size: usize, protection: i32) -> i32;
}

fn make_executable(code: &[u8]) -> Compiled {
    const READ_WRITE: i32 = 3;
    const READ_EXECUTE: i32 = 5;
    const PRIVATE_ANONYMOUS: i32 = 0x22;

    unsafe {
        let memory = mmap(ptr::null_mut(), code.len(), READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
        assert!(memory as isize != -1, "out of memory");
        memory.copy_from(code.as_ptr(), code.len());
        assert!(mprotect(memory, code.len(), READ_EXECUTE) == 0, "cannot run generated code");
        mem::transmute(memory)
    }
}

fn interpret_sum(last: u64) -> u64 {
    let method = Method::new("interpreted_sum");
    let (entry, body) = (method.block(1), method.block(3));
    let mut sum = 0;

    entry.enter();
    for n in 1..=last {
        body.enter();
        sum += n;
    }
    sum
}

fn compile_sum() -> Compiled {
    let method = Method::new("compiled_sum");
    let mut code = Vec::new();

    method.block(1).emit(&mut code);
    code.extend([0x31, 0xc0]); // xor eax, eax

    let top = code.len() as i32;
    method.block(3).emit(&mut code);
    code.extend([0x48, 0x01, 0xf8, 0x48, 0xff, 0xcf, 0x0f, 0x85]); // add rax, rdi; dec rdi; jnz top
    code.extend((top - code.len() as i32 - 4).to_le_bytes());

    method.block(1).emit(&mut code);
    code.push(0xc3); // ret
    make_executable(&code)
}

fn main() {
    let expected = interpret_sum(1000);
    let sum = compile_sum();

    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                iprof::attach_thread();
                assert_eq!(sum(1000), expected);
            });
        }
    });
    println!("{expected}");
}
