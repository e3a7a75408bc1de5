#include "runtime/registry/registry.h"

#include "export/base/lookup.h"
#include "runtime/registry/compact.h"
#include "runtime/registry/ids.h"
#include "runtime/registry/log.h"
#include "runtime/sampler/code_map.h"

#include <iprof/code.h>

enum {
    TEXT_LIMIT_BYTES = 1 << 20
}; /* Longer names are cut. */

/* Helpers, opcodes and notes, each of which is logged once. By enum id_class; notes are class 0. */
static struct {
    ARRAY(struct digest) digests;
    struct lookup lookup;
} unique[4];

static bool enter(void)
{
    if (!host_enter(LOCK_WRITER))
        return false;
    if (host.stage == HOST_RUNNING)
        return true;
    host_leave();
    return false;
}

static uint32_t leave(uint32_t result)
{
    host_leave();
    return result;
}

static struct method_record *live_method(iprof_method_id id)
{
    struct method_record *method = ids_method(id);

    return method && method->state == METHOD_LIVE ? method : NULL;
}

/* The live method that a counter of this kind belongs to, or 0. */
static iprof_method_id method_of(uint32_t id, enum counter_kind kind)
{
    struct counter_info counter = registry_counter(id);

    return counter.kind == kind && live_method(counter.method) ? counter.method : 0;
}

static bool is_helper(uint32_t id)
{
    return ID_CLASS(id) == ID_HELPER && ID_INDEX(id) < unique[ID_HELPER].digests.count;
}

static bool is_callee(uint32_t id)
{
    return is_helper(id) || (ids_method(id) && ids_method(id)->state != METHOD_FREE);
}

static bool append(iprof_method_id method, struct log_record record, const void *first, size_t first_size,
                   const void *second, size_t second_size)
{
    if (ids_method(method))
        ids_method(method)->log_bytes += log_record_bytes(first_size + second_size);
    return log_append(record, first, first_size, second, second_size);
}

static bool append_text(iprof_method_id method, enum log_type type, uint32_t id, const char *text)
{
    return append(method, (struct log_record){type, .id = id}, text, strnlen(text, TEXT_LIMIT_BYTES), "", 1);
}

/* The live method that `id` is or belongs to, if `id` is of that kind; COUNTER_UNUSED stands for a method. */
static iprof_method_id owner(uint32_t id, enum counter_kind kind)
{
    return kind != COUNTER_UNUSED ? method_of(id, kind) : live_method(id) ? id : 0;
}

static void set_text(uint32_t id, enum counter_kind kind, enum log_type type, const char *text)
{
    if (!id || !text || !enter())
        return;
    if (owner(id, kind) || (type == LOG_TAGS && is_helper(id)))
        append_text(owner(id, kind), type, id, text);
    host_leave();
}

static void set_number(uint32_t id, enum counter_kind kind, enum log_type type, uint64_t number)
{
    if (!id || !enter())
        return;
    if (owner(id, kind))
        append(owner(id, kind), (struct log_record){type, 0, id, (uint32_t)number, (uint32_t)(number >> 32)},
               NULL, 0, NULL, 0);
    host_leave();
}

static uint32_t register_unique(enum id_class class, enum log_type type, const char *name)
{
    if (!enter())
        return 0;
    if (!name)
        return leave(0);

    __typeof__(unique[0]) *names = &unique[class];
    struct digest digest = hash_digest(name, strlen(name));
    uint64_t hash = digest.low;
    uint32_t index =
        lookup_find(&names->lookup, hash, i, !memcmp(&names->digests.at[i], &digest, sizeof digest));

    if (index != NONE)
        return leave(ID_MAKE(class, index));
    index = names->digests.count;
    if (index >= host.store.geometry.capacity || !array_reserve(&names->digests, 1)) {
        host_lose(index >= host.store.geometry.capacity ? LOSS_COUNTERS : LOSS_MEMORY);
        return leave(0);
    }
    if (!append_text(0, type, ID_MAKE(class, index), name))
        return leave(0);
    names->digests.at[names->digests.count++] = digest;
    lookup_add(&names->lookup, hash,
               index); /* Without it the name gets a second id, and one row all the same. */
    return leave(ID_MAKE(class, index));
}

/* Issues a counter, and logs `record` with its id. */
static uint32_t add_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions,
                            struct log_record record)
{
    record.id = method ? ids_new_counter(method, kind, instructions) : 0;
    if (!record.id || append(method, record, NULL, 0, NULL, 0))
        return record.id;
    ids_withdraw_counter(record.id);
    return 0;
}

iprof_method_id iprof_method_register(const char *name)
{
    if (!enter())
        return 0;

    iprof_method_id method = name ? ids_new_method() : 0;

    if (!method || !append_text(method, LOG_NAME, method, name))
        return leave(0);
    ids_method(method)->state = METHOD_LIVE;
    return leave(method);
}

void iprof_method_set_module(iprof_method_id method, const char *module)
{
    set_text(method, COUNTER_UNUSED, LOG_MODULE, module);
}

void iprof_method_set_tier(iprof_method_id method, const char *tier)
{
    set_text(method, COUNTER_UNUSED, LOG_TIER, tier);
}

void iprof_method_set_source(iprof_method_id method, const char *file)
{
    set_text(method, COUNTER_UNUSED, LOG_SOURCE, file);
}

void iprof_method_set_tags(iprof_method_id method, const char *tags)
{
    set_text(method, COUNTER_UNUSED, LOG_TAGS, tags);
}

void iprof_method_set_bytecode_size(iprof_method_id method, uint32_t size_bytes)
{
    set_number(method, COUNTER_UNUSED, LOG_BYTECODE_SIZE, size_bytes);
}

void iprof_method_set_file_address(iprof_method_id method, uint64_t address)
{
    set_number(method, COUNTER_UNUSED, LOG_FILE_ADDRESS, address);
}

void iprof_method_set_fragment(iprof_method_id method)
{
    set_number(method, COUNTER_UNUSED, LOG_FRAGMENT, 0);
}

void iprof_method_retire(iprof_method_id method)
{
    if (!method || !enter())
        return;

    struct method_record *record = live_method(method);

    if (record && append(method, (struct log_record){LOG_RETIRE, .id = method}, NULL, 0, NULL, 0)) {
        record->state = METHOD_RETIRED;
        code_map_retire(method);
        compact_note_garbage(record->log_bytes, record->counter_count);
    }
    host_leave();
    compact_if_due();
}

iprof_block_id iprof_block_register(iprof_method_id method, uint32_t instructions)
{
    if (!enter())
        return 0;
    return leave(add_counter(owner(method, COUNTER_UNUSED), COUNTER_BLOCK, instructions,
                             (struct log_record){LOG_BLOCK, .a = method, .b = instructions}));
}

void iprof_block_set_offset(iprof_block_id block, uint32_t offset)
{
    set_number(block, COUNTER_BLOCK, LOG_OFFSET, offset);
}

void iprof_block_set_line(iprof_block_id block, uint32_t line)
{
    set_number(block, COUNTER_BLOCK, LOG_LINE, line);
}

void iprof_block_set_source(iprof_block_id block, const char *file)
{
    set_text(block, COUNTER_BLOCK, LOG_SOURCE, file);
}

iprof_opcode_id iprof_opcode_register(const char *name)
{
    return register_unique(ID_OPCODE, LOG_NAME, name);
}

void iprof_block_set_opcodes(iprof_block_id block, const iprof_opcode_id *opcodes, uint32_t count)
{
    if (!block || !opcodes || !enter())
        return;
    if (method_of(block, COUNTER_BLOCK))
        append(method_of(block, COUNTER_BLOCK), (struct log_record){LOG_OPCODES, .id = block}, opcodes,
               count * sizeof *opcodes, NULL, 0);
    host_leave();
}

void registry_add_code(iprof_block_id block, uint32_t isa, uint64_t address, const void *bytes, size_t size)
{
    if (!block || !bytes || !size || !enter())
        return;
    if (method_of(block, COUNTER_BLOCK))
        append(method_of(block, COUNTER_BLOCK), (struct log_record){LOG_CODE, .id = block, .a = isa},
               &address, sizeof address, bytes, size);
    host_leave();
}

iprof_exit_id iprof_exit_register(iprof_block_id from, uint32_t executed)
{
    if (!from || !enter())
        return 0;

    int64_t skipped = registry_counter(from).instructions - executed;

    return leave(add_counter(skipped < 0 ? 0 : method_of(from, COUNTER_BLOCK), COUNTER_EXIT,
                             (uint32_t)skipped, (struct log_record){LOG_EXIT, .a = from, .b = executed}));
}

void iprof_exit_set_address(iprof_exit_id exit, uint64_t address)
{
    set_number(exit, COUNTER_EXIT, LOG_EXIT_ADDRESS, address);
}

iprof_edge_id iprof_edge_register(iprof_block_id from, iprof_block_id to)
{
    if (!from || !enter())
        return 0;

    iprof_method_id method = method_of(from, COUNTER_BLOCK);

    return leave(add_counter(method == method_of(to, COUNTER_BLOCK) ? method : 0, COUNTER_EDGE, 0,
                             (struct log_record){LOG_EDGE, .a = from, .b = to}));
}

iprof_helper_id iprof_helper_register(const char *name)
{
    return register_unique(ID_HELPER, LOG_NAME, name);
}

void iprof_helper_set_tags(iprof_helper_id helper, const char *tags)
{
    set_text(helper, COUNTER_UNUSED, LOG_TAGS, tags);
}

iprof_site_id iprof_site_register(iprof_block_id from, iprof_helper_id callee)
{
    if (!from || !enter())
        return 0;
    return leave(add_counter(is_callee(callee) ? method_of(from, COUNTER_BLOCK) : 0, COUNTER_SITE, 0,
                             (struct log_record){LOG_SITE, .a = from, .b = callee}));
}

void iprof_block_always_calls(iprof_block_id from, uint32_t at, iprof_helper_id callee)
{
    if (!from || !enter())
        return;

    iprof_method_id method = method_of(from, COUNTER_BLOCK);
    int64_t size = registry_counter(from).instructions;

    if (method && is_callee(callee)) /* A call past the end is the last instruction. */
        append(method,
               (struct log_record){LOG_ALWAYS_CALLS, 0, from,
                                   at < size ? at : (uint32_t)(size ? size - 1 : 0), callee},
               NULL, 0, NULL, 0);
    host_leave();
}

void iprof_mark_inexact(const char *reason)
{
    register_unique(ID_COUNTER, LOG_NOTE, reason && *reason ? reason : "the VM could not count exactly");
}

bool registry_counts_every_block(void)
{
    return host.stage >= HOST_RUNNING && (host.settings.paused || host.settings.calls);
}

static bool is_sound_flow(iprof_method_id method, const struct log_flow *flow)
{
    bool own_counter = flow->through == FLOW_BLOCK && flow->counter == flow->from;

    return (!flow->from || method_of(flow->from, COUNTER_BLOCK) == method) &&
           (!flow->to || method_of(flow->to, COUNTER_BLOCK) == method) &&
           (flow->through != FLOW_BLOCK || (flow->from && flow->from == flow->to)) &&
           (!flow->counter || flow->counter == FLOW_NEW_COUNTER || own_counter);
}

static iprof_status add_plan(iprof_method_id method, struct log_flow *flows, uint32_t count)
{
    if (!live_method(method) || live_method(method)->planned)
        return IPROF_INVALID;
    for (uint32_t i = 0; i < count; i++)
        if (!is_sound_flow(method, &flows[i]))
            return IPROF_INVALID;
    for (uint32_t i = 0; i < count; i++)
        if (flows[i].counter == FLOW_NEW_COUNTER &&
            !(flows[i].counter = ids_new_counter(method, COUNTER_EDGE, 0)))
            return IPROF_NO_MEMORY;
    live_method(method)->planned = true;
    host.store.header->planned = true;
    return append(method, (struct log_record){LOG_PLAN, .id = method}, flows, count * sizeof *flows, NULL, 0)
               ? IPROF_OK
               : IPROF_NO_MEMORY;
}

iprof_status registry_add_plan(iprof_method_id method, struct log_flow *flows, uint32_t count)
{
    if (!enter())
        return IPROF_OFF;

    iprof_status status = add_plan(method, flows, count);

    host_leave();
    return status;
}
