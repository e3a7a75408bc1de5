/* Registers and describes blocks, and what lies within and between them: calls, edges and plans. */
#include "runtime/host/options.h"
#include "runtime/registry/records.h"

#include <iprof/calls.h>
#include <iprof/code.h>
#include <iprof/plan.h>

/* ---- Blocks ---- */

iprof_block_id iprof_block_register(iprof_method_id method, uint32_t instructions)
{
    GUARD(guard, LOCK_REGISTRY);

    if (!record_begin(&guard, __func__, method, OF_METHOD))
        return 0;
    return record_new_counter(method, COUNTER_BLOCK, instructions,
                              (struct log_record){LOG_BLOCK, .a = method, .b = instructions});
}

/* Returns the block's flags, or 0 if the size was not set. */
static unsigned set_size(const char *call, iprof_block_id block, uint32_t instructions)
{
    GUARD_FOR(guard, LOCK_REGISTRY, call);
    iprof_method_id method = record_begin(&guard, call, block, COUNTER_BLOCK);
    unsigned flags = method ? ids_flag_counter(block, 0) : 0;

    if (!method || ids_counter(block).instructions == instructions)
        return 0;
    if (flags & COUNTER_SIZE_IS_FINAL)
        return record_reject(call);
    if (record_append(method, (struct log_record){LOG_SIZE, .id = block, .a = instructions},
                      (struct payload){0}))
        ids_set_instructions(block, instructions);
    return flags;
}

void iprof_block_set_size(iprof_block_id block, uint32_t instructions)
{
    if (set_size(__func__, block, instructions) & COUNTER_SIZE_IS_EMITTED)
        iprof_mark_inexact(
            "a block's size was set after its hook was emitted, so call stacks lack its instructions");
}

void iprof_block_set_position(iprof_block_id block, uint32_t first, iprof_inline_id inlined, uint32_t line)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id method = record_begin(&guard, __func__, block, COUNTER_BLOCK);

    if (method && inlined > ids_method(method)->inline_count)
        record_reject(__func__);
    else if (method)
        record_append(method, (struct log_record){LOG_POSITION, .id = block, .a = first, .b = line},
                      (struct payload){&inlined, .first_size = inlined ? sizeof inlined : 0});
}

void iprof_block_set_offset(iprof_block_id block, uint32_t offset)
{
    record_number(__func__, block, COUNTER_BLOCK, LOG_OFFSET, offset);
}

void iprof_block_set_line(iprof_block_id block, uint32_t line)
{
    record_number(__func__, block, COUNTER_BLOCK, LOG_LINE, line);
}

void iprof_block_set_source(iprof_block_id block, const char *file)
{
    record_text(__func__, block, COUNTER_BLOCK, LOG_SOURCE, file);
}

void iprof_block_set_opcodes(iprof_block_id block, const iprof_opcode_id *opcodes, uint32_t count)
{
    if (opcodes)
        record_about(__func__, block, COUNTER_BLOCK, (struct log_record){.type = LOG_OPCODES},
                     (struct payload){opcodes, .first_size = count * sizeof *opcodes});
}

void registry_add_code(iprof_block_id block, uint32_t isa, uint64_t address, const void *bytes, size_t size)
{
    if (bytes && size)
        record_about("iprof_block_add_code", block, COUNTER_BLOCK, (struct log_record){LOG_CODE, .a = isa},
                     (struct payload){&address, sizeof address, bytes, MIN(size, LOG_PAYLOAD_LIMIT)});
}

/* ---- Edges ---- */

iprof_edge_id iprof_edge_register(iprof_block_id from, iprof_block_id to)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id method = record_begin(&guard, __func__, from, COUNTER_BLOCK);

    if (!method || !to)
        return 0;
    if (method != record_owner(to, COUNTER_BLOCK))
        return record_reject(__func__);
    return record_new_counter(method, COUNTER_EDGE, 0, (struct log_record){LOG_EDGE, .a = from, .b = to});
}

/* ---- Calls ---- */

iprof_site_id iprof_site_register(iprof_block_id from, iprof_helper_id callee)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id method = record_begin(&guard, __func__, from, COUNTER_BLOCK);

    if (!method || !record_hold_callee(__func__, callee))
        return 0;
    return record_new_counter(method, COUNTER_SITE, 0, (struct log_record){LOG_SITE, .a = from, .b = callee});
}

/* This is a hook, so it takes no step of compaction, and cannot be stopped while it has the lock. */
iprof_site_id iprof_indirect_site_register(iprof_block_id from, iprof_method_id callee)
{
    GUARD(guard, LOCK_REGISTRY | GUARD_NO_WAIT | GUARD_NO_SIGNALS);

    if (guard.status != IPROF_OK || !from || !callee)
        return 0;

    iprof_method_id method = record_owner(from, COUNTER_BLOCK);
    uint64_t identity = ids_callee(callee);
    bool is_helper = registry_is_helper(callee);

    if (!method || !(is_helper || identity & IDENTITY_BIT))
        return record_reject(__func__);

    struct log_record record = {LOG_INDIRECT_SITE, .id = ids_new_counter(method, COUNTER_SITE, 0), .a = from,
                                .b = is_helper ? callee : 0};
    struct payload payload = {&identity, .first_size = is_helper ? 0 : sizeof identity};

    return record.id && record_append(method, record, payload) ? record.id : 0;
}

void iprof_block_always_calls(iprof_block_id from, uint32_t at, iprof_helper_id callee)
{
    GUARD(guard, LOCK_REGISTRY);
    iprof_method_id method = record_begin(&guard, __func__, from, COUNTER_BLOCK);
    uint32_t size = (uint32_t)ids_counter(from).instructions;

    if (!method || !record_hold_callee(__func__, callee))
        return;
    ids_flag_counter(from, COUNTER_SIZE_IS_FINAL);
    at = MIN(at, MAX(size, 1) - 1); /* A call past the end is taken to be the last instruction. */
    record_append(method, (struct log_record){LOG_ALWAYS_CALLS, 0, from, at, callee, 0}, (struct payload){0});
}

/* ---- Plans ---- */

iprof_status registry_add_plan(iprof_method_id method, struct log_flow *flows, uint32_t count)
{
    GUARD_FOR(guard, LOCK_REGISTRY, "iprof_plan_make");

    if (guard.status != IPROF_OK)
        return guard.status;
    if (!ids_is_live(method) || ids_method(method)->planned)
        return IPROF_INVALID;
    for (uint32_t i = 0; i < count; i++)
        if (flows[i].counter == FLOW_NEW_COUNTER &&
            !(flows[i].counter = ids_new_counter(method, COUNTER_EDGE, 0)))
            return IPROF_NO_MEMORY;
    ids_method(method)->planned = host.store->header->planned = true;

    struct payload payload = {flows, .first_size = count * sizeof *flows};

    return record_append(method, (struct log_record){LOG_PLAN, .id = method}, payload) ? IPROF_OK
                                                                                       : IPROF_NO_MEMORY;
}

void iprof_plan_set_at_rest(bool at_rest)
{
    if (options_enabled() && host_start())
        host.store->header->at_rest = at_rest;
}
