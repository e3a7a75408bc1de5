/* The functions of <iprof/plan.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API iprof_status iprof_plan_make(iprof_method_id method, iprof_plan *plan)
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

IPROF_API void iprof_plan_set_at_rest(bool at_rest) {}
IPROF_API iprof_status iprof_history_open(const char *path, iprof_history **out) { if (out) *out = NULL; return IPROF_OFF; }
IPROF_API void iprof_history_free(iprof_history *history) {}
IPROF_API bool iprof_history_weigh(const iprof_history *history, const char *module, const char *name, iprof_plan *plan) { return false; }
