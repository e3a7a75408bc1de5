/* Registers and describes exits, and the links from exits and blocks to other code. */
#include "runtime/compaction/compaction.h"
#include "runtime/registry/records.h"

#include <iprof/code.h>

iprof_exit_id iprof_exit_register(iprof_block_id from, uint32_t executed)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id method = record_begin(&guard, __func__, from, COUNTER_BLOCK);
    int64_t skipped = ids_counter(from).instructions - executed;

    if (!method)
        return 0;
    if (skipped < 0)
        return record_reject(__func__);
    ids_flag_counter(from, COUNTER_SIZE_IS_FINAL);
    return record_new_counter(method, COUNTER_EXIT, (uint32_t)skipped,
                              (struct log_record){LOG_EXIT, .a = from, .b = executed});
}

void iprof_exit_set_address(iprof_exit_id exit, uint64_t address)
{
    record_number(__func__, exit, COUNTER_EXIT, LOG_EXIT_ADDRESS, address);
}

void iprof_exit_set_reason(iprof_exit_id exit, const char *reason)
{
    record_text(__func__, exit, COUNTER_EXIT, LOG_EXIT_REASON, reason);
}

void iprof_exit_set_line(iprof_exit_id exit, uint32_t line)
{
    record_about(__func__, exit, COUNTER_EXIT, (struct log_record){LOG_EXIT_POSITION, .b = line},
                 (struct payload){0});
}

void iprof_exit_set_position(iprof_exit_id exit, iprof_inline_id inlined, uint32_t line)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id method = record_begin(&guard, __func__, exit, COUNTER_EXIT);

    if (method && inlined > ids_method(method)->inline_count)
        record_reject(__func__);
    else if (method)
        record_append(method, (struct log_record){LOG_EXIT_POSITION, .id = exit, .a = inlined, .b = line},
                      (struct payload){0});
}

/* ---- Links ---- */

static void set_target(const char *call, uint32_t id, enum counter_kind kind, enum log_type type,
                       iprof_method_id target)
{
    GUARD_FOR(guard, LOCK_REGISTRY, call);
    iprof_method_id method = record_begin(&guard, call, id, kind);

    if (method && (target == IPROF_INTERPRETER || record_hold_callee(call, target)))
        record_append(method, (struct log_record){type, .id = id, .b = target}, (struct payload){0});
}

void iprof_exit_set_target(iprof_exit_id exit, iprof_method_id target)
{
    set_target(__func__, exit, COUNTER_EXIT, LOG_EXIT_TARGET, target);
}

void iprof_block_set_target(iprof_block_id block, iprof_method_id target)
{
    set_target(__func__, block, COUNTER_BLOCK, LOG_BLOCK_TARGET, target);
}

/* The exit gets a second counter, which no hook adds to: readers give it the entry's count. */
void iprof_exit_link(iprof_exit_id exit, iprof_block_id entry)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id parent = record_begin(&guard, __func__, exit, COUNTER_EXIT);
    iprof_method_id child = parent ? record_begin(&guard, __func__, entry, COUNTER_BLOCK) : 0;

    if (!child || !ids_is_live(parent))
        return;
    if (ids_method(child)->planned || !compaction_tie(parent, child)) {
        record_reject(__func__);
        return;
    }
    ids_method(child)->planned = true; /* So that no plan takes the entry's counter away. */

    uint32_t skipped = (uint32_t)-ids_counter(exit).instructions;
    iprof_exit_id linked = record_new_counter(parent, COUNTER_EXIT, skipped,
                                              (struct log_record){LOG_EXIT_LINK, .a = exit, .b = entry});

    if (linked && record_hold_callee(__func__, child)) {
        record_append(parent, (struct log_record){LOG_EXIT_TARGET, .id = linked, .b = child},
                      (struct payload){0});
        record_append(child, (struct log_record){LOG_ENTERED_BY, .id = entry, .a = linked},
                      (struct payload){0});
    }
}
