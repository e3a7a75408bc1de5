/* The functions of <iprof/inline.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API void iprof_counter_add(uint32_t id, uint64_t amount) {}
IPROF_API void iprof_stat_add_inline(iprof_stat_id stat, uint64_t amount) {}
IPROF_API void iprof_count_inline(uint32_t id) {}
IPROF_API void iprof_block_enter_inline(iprof_block_id block) {}
IPROF_API void iprof_site_call_inline(iprof_site_id site) {}
IPROF_API void iprof_exit_take_inline(iprof_exit_id exit) {}
IPROF_API void iprof_edge_take_inline(iprof_edge_id edge) {}
