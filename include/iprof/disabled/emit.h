/* The functions of <iprof/emit.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API int iprof_emit_block_enter(void *code, size_t room, iprof_block_id block, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_site_call(void *code, size_t room, iprof_site_id site, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_exit_take(void *code, size_t room, iprof_exit_id exit, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_edge_take(void *code, size_t room, iprof_edge_id edge, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_stat_add(void *code, size_t room, iprof_stat_id stat, uint32_t amount, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_method_enter(void *code, size_t room, iprof_method_id method, int32_t frame_offset, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_method_leave(void *code, size_t room, int32_t frame_offset, const iprof_emit_options *options) { return 0; }
IPROF_API int iprof_emit_method_resume(void *code, size_t room, int32_t frame_offset, const iprof_emit_options *options) { return 0; }
IPROF_API size_t iprof_emit_piece(const void *rest, size_t size_bytes, iprof_isa isa) { return 0; }
IPROF_API int iprof_emit_thread_check(void *code, size_t room, const iprof_emit_options *options) { return 0; }
/* Its callers save no registers, so the compiler must add nothing to it. */
#if defined(__x86_64__) && (defined(__clang__) || __GNUC__ >= 8)
__attribute__((naked, no_instrument_function, unused)) static void iprof_empty_hook(uint32_t id)
{
    __asm__("ret");
}
#elif defined(__GNUC__)
__attribute__((no_instrument_function, unused)) static void iprof_empty_hook(uint32_t id)
{
}
#else
static inline void iprof_empty_hook(uint32_t id)
{
}
#endif
IPROF_API iprof_hook *iprof_preserving_hook(void) { return iprof_empty_hook; }
IPROF_API iprof_status iprof_use_gs(void) { return IPROF_OFF; }
IPROF_API iprof_status iprof_layout_get(iprof_layout *layout) { return IPROF_OFF; }
IPROF_API uint64_t iprof_stack_identity(iprof_method_id method) { return 0; }
