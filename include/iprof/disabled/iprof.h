/* The functions of <iprof/iprof.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API const char *iprof_status_text(iprof_status status) { return status == IPROF_OK ? "done" : "profiling is off"; }
IPROF_API bool iprof_enabled(void) { return false; }
IPROF_API iprof_status iprof_configure(const char *variable, const char *value)
{
#ifdef IPROF_DISABLE
    return IPROF_OFF;
#else
    return (iprof_status)iprof_embed_configure(variable, value);
#endif
}

IPROF_API void iprof_set_unit(const char *unit)
{
#ifndef IPROF_DISABLE
    iprof_embed_keep_unit(unit);
#endif
}

IPROF_API void iprof_set_program(const char *name)
{
#ifndef IPROF_DISABLE
    iprof_embed_keep_program(name);
#endif
}

IPROF_API void iprof_mark_inexact(const char *reason) {}
IPROF_API iprof_method_id iprof_method_register(const char *name) { return 0; }
IPROF_API void iprof_method_set_module(iprof_method_id method, const char *module) {}
IPROF_API void iprof_method_set_tier(iprof_method_id method, const char *tier) {}
IPROF_API void iprof_method_set_unit(iprof_method_id method, const char *unit) {}
IPROF_API void iprof_method_set_name(iprof_method_id method, const char *name) {}
IPROF_API void iprof_method_set_source(iprof_method_id method, const char *file) {}
IPROF_API void iprof_method_set_bytecode_size(iprof_method_id method, uint32_t size_bytes) {}
IPROF_API void iprof_method_set_fragment(iprof_method_id method) {}
IPROF_API void iprof_method_set_helper(iprof_method_id method) {}
IPROF_API void iprof_method_set_tags(iprof_method_id method, const char *tags) {}
IPROF_API void iprof_method_set_file_address(iprof_method_id method, uint64_t address) {}
IPROF_API void iprof_method_retire(iprof_method_id method) {}
IPROF_API void iprof_method_abandon(iprof_method_id method, const char *reason) {}
IPROF_API iprof_inline_id iprof_inline_register(iprof_method_id method, const char *function, const char *file, iprof_inline_id caller, uint32_t call_line) { return 0; }
IPROF_API iprof_block_id iprof_block_register(iprof_method_id method, uint32_t instructions) { return 0; }
IPROF_API void iprof_block_set_size(iprof_block_id block, uint32_t instructions) {}
IPROF_API void iprof_block_set_offset(iprof_block_id block, uint32_t offset) {}
IPROF_API void iprof_block_set_line(iprof_block_id block, uint32_t line) {}
IPROF_API void iprof_block_set_source(iprof_block_id block, const char *file) {}
IPROF_API void iprof_block_set_position(iprof_block_id block, uint32_t first, iprof_inline_id inlined, uint32_t line) {}
IPROF_API iprof_opcode_id iprof_opcode_register(const char *name) { return 0; }
IPROF_API void iprof_block_set_opcodes(iprof_block_id block, const iprof_opcode_id *opcodes, uint32_t count) {}
IPROF_API iprof_edge_id iprof_edge_register(iprof_block_id from, iprof_block_id to) { return 0; }
IPROF_API iprof_exit_id iprof_exit_register(iprof_block_id from, uint32_t executed) { return 0; }
IPROF_API void iprof_exit_set_reason(iprof_exit_id exit, const char *reason) {}
IPROF_API void iprof_exit_set_line(iprof_exit_id exit, uint32_t line) {}
IPROF_API void iprof_exit_set_position(iprof_exit_id exit, iprof_inline_id inlined, uint32_t line) {}
IPROF_API void iprof_exit_set_target(iprof_exit_id exit, iprof_method_id target) {}
IPROF_API void iprof_block_set_target(iprof_block_id block, iprof_method_id target) {}
IPROF_API void iprof_exit_link(iprof_exit_id exit, iprof_block_id entry) {}
IPROF_API iprof_stat_id iprof_stat_register(const char *name) { return 0; }
IPROF_API void iprof_stat_expect_equal(iprof_stat_id one, iprof_stat_id other, const char *reason) {}
IPROF_API iprof_helper_id iprof_helper_register(const char *name) { return 0; }
IPROF_API void iprof_helper_set_tags(iprof_helper_id helper, const char *tags) {}
IPROF_API iprof_site_id iprof_site_register(iprof_block_id from, iprof_helper_id callee) { return 0; }
IPROF_API void iprof_block_always_calls(iprof_block_id from, uint32_t at, iprof_helper_id callee) {}
IPROF_API void iprof_block_enter(iprof_block_id block) {}
IPROF_API void iprof_site_call(iprof_site_id site) {}
IPROF_API void iprof_exit_take(iprof_exit_id exit) {}
IPROF_API void iprof_edge_take(iprof_edge_id edge) {}
IPROF_API void iprof_stat_add(iprof_stat_id stat, uint64_t amount) {}
IPROF_API void iprof_thread_attach(void) {}
IPROF_API void iprof_thread_set_name(const char *name) {}
IPROF_API void iprof_shutdown(void) {}
