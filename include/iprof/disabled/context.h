/* The functions of <iprof/context.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API iprof_context *iprof_context_new(const char *name) { return NULL; }
IPROF_API void iprof_context_free(iprof_context *context) {}
IPROF_API iprof_context *iprof_context_switch(iprof_context *context) { return NULL; }
IPROF_API uint64_t *iprof_context_base(iprof_context *context) { return NULL; }
IPROF_API uint64_t *iprof_spare_base(void) { return NULL; }
