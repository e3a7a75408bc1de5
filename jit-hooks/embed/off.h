/*
 * What functions do without the library, where that is more than their types say. Any other returns 0, NULL,
 * false or IPROF_OFF, and sets a parameter `**out` to NULL.
 *
 * This file is not compiled. `generate` copies each function's body, and whatever stands between it and the
 * function before.
 */

const char *iprof_status_text(iprof_status status)
{
    return status == IPROF_OK ? "done" : "profiling is off";
}

iprof_status iprof_configure(const char *variable, const char *value)
{
#ifdef IPROF_DISABLE
    return IPROF_OFF;
#else
    return (iprof_status)iprof_embed_configure(variable, value);
#endif
}

void iprof_set_unit(const char *unit)
{
#ifndef IPROF_DISABLE
    iprof_embed_keep_unit(unit);
#endif
}

void iprof_set_program(const char *name)
{
#ifndef IPROF_DISABLE
    iprof_embed_keep_program(name);
#endif
}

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

iprof_hook *iprof_preserving_hook(void)
{
    return iprof_empty_hook;
}

iprof_status iprof_plan_make(iprof_method_id method, iprof_plan *plan)
{
    if (!plan)
        return IPROF_OFF;
    for (uint32_t i = 0; plan->blocks && i < plan->block_count; i++)
        plan->blocks[i].counter = 0;
    for (uint32_t i = 0; plan->edges && i < plan->edge_count; i++)
        plan->edges[i].counter = 0;
    plan->problem[0] = 0;
    return IPROF_OFF;
}
