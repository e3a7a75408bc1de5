/* The functions of <iprof/sampling.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API bool iprof_time_enabled(void) { return false; }
IPROF_API void iprof_code_place(uint32_t block_or_method, const void *start, size_t size_bytes) {}
IPROF_API void iprof_code_remove(const void *start, size_t size_bytes) {}
IPROF_API void iprof_helper_set_address(iprof_helper_id helper, const void *function) {}
IPROF_API void iprof_interpreter_set_address(const void *function) {}
IPROF_API uint64_t iprof_helper_enter(void) { return 0; }
IPROF_API void iprof_helper_leave(iprof_block_id from, iprof_helper_id helper, uint64_t entered) {}
