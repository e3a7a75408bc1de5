/* The functions of <iprof/code.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API void iprof_block_add_code(iprof_block_id block, iprof_isa isa, uint64_t address, const void *bytes, size_t size_bytes) {}
IPROF_API void iprof_exit_set_address(iprof_exit_id exit, uint64_t address) {}
