//! The part of iprof that this JIT uses. Any thread may call anything, and with profiling off every id is 0.
use std::ffi::{c_void, CString};
use std::os::raw::{c_char, c_int};
use std::ptr;

const EMIT_MAX_BYTES: usize = 128;

extern "C" {
    fn iprof_method_register(name: *const c_char) -> u32;
    fn iprof_block_register(method: u32, instructions: u32) -> u32;
    fn iprof_block_enter(block: u32);
    fn iprof_emit_block_enter(code: *mut u8, room: usize, block: u32, options: *const c_void) -> c_int;
    fn iprof_thread_attach();
}

#[derive(Clone, Copy)]
pub struct Method(u32);

#[derive(Clone, Copy)]
pub struct Block(u32);

impl Method {
    pub fn new(name: &str) -> Method {
        let name = CString::new(name.replace('\0', "\\0")).unwrap();
        Method(unsafe { iprof_method_register(name.as_ptr()) })
    }

    /// A method's first block is its entry.
    pub fn block(self, instructions: u32) -> Block {
        Block(unsafe { iprof_block_register(self.0, instructions) })
    }
}

impl Block {
    /// For an interpreter: counts one run.
    pub fn enter(self) {
        unsafe { iprof_block_enter(self.0) }
    }

    /// For a JIT: appends code that counts one run. It may change the flags and r11 (AArch64: x16 and x17).
    pub fn emit(self, code: &mut Vec<u8>) {
        let mut bytes = [0; EMIT_MAX_BYTES];
        let size = unsafe { iprof_emit_block_enter(bytes.as_mut_ptr(), bytes.len(), self.0, ptr::null()) };
        code.extend_from_slice(&bytes[..size.max(0) as usize]);
    }
}

/// Call this on each thread before it runs emitted code.
pub fn attach_thread() {
    unsafe { iprof_thread_attach() }
}
