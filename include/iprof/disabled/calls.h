/* The functions of <iprof/calls.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API void iprof_call_indirect(iprof_block_id from, iprof_method_id callee) {}
IPROF_API iprof_site_id iprof_indirect_site_register(iprof_block_id from, iprof_method_id callee) { return 0; }
IPROF_API bool iprof_calls_enabled(void) { return false; }
IPROF_API void iprof_method_enter(iprof_method_id method, uintptr_t frame) {}
IPROF_API void iprof_method_leave(uintptr_t frame) {}
IPROF_API void iprof_method_resume(uintptr_t frame) {}
