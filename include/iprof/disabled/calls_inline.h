/* The functions of <iprof/calls_inline.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API void iprof_method_enter_inline(iprof_method_id method, uintptr_t frame) {}
IPROF_API void iprof_method_leave_inline(uintptr_t frame) {}
