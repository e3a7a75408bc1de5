/* Registers, describes and retires methods. */
#include "runtime/compaction/compaction.h"
#include "runtime/registry/records.h"

iprof_method_id iprof_method_register(const char *name)
{
    GUARD(guard, LOCK_REGISTRY);

    if (guard.status != IPROF_OK)
        return 0;
    if (!name)
        return record_reject(__func__);
    compaction_tick();

    struct payload text = text_payload(name);
    iprof_method_id method = ids_new_method();

    if (!method ||
        !record_append(method, (struct log_record){LOG_NAME, .id = method, .a = log_generation()}, text))
        return 0;
    ids_set_identity(method, identity_of_sum(identity_part(LOG_NAME, name, text.first_size)));
    atomic_store_explicit(&ids_method(method)->state, METHOD_LIVE, memory_order_release);
    return method;
}

/* What the method's latest record of this type adds to its identity. */
static uint64_t earlier_part(const struct method_record *method, enum log_type type)
{
    struct log_record record = {.previous = method->last[log_generation() % 2]};

    while (method->texts_set & 1U << type && record.previous) {
        log_read(log_current(), record.previous, &record, sizeof record);
        if (record.type == type)
            return log_record_wide(&record);
    }
    return 0;
}

static void set_identifying_text(const char *call, iprof_method_id id, enum log_type type, const char *text)
{
    if (!id || !text)
        return;

    GUARD_FOR(guard, LOCK_REGISTRY, call);

    if (guard.status != IPROF_OK || (!ids_is_live(id) && !record_reject(call)))
        return;

    struct method_record *method = ids_method(id);
    struct payload payload = text_payload(text);
    uint64_t earlier = earlier_part(method, type), part = identity_part(type, text, payload.first_size);

    if (record_append(id, (struct log_record){type, 0, id, (uint32_t)part, (uint32_t)(part >> 32), 0},
                      payload)) {
        method->texts_set |= (uint8_t)(1U << type);
        ids_set_identity(id, identity_of_sum(ids_callee(id) - earlier + part));
    }
}

void iprof_method_set_module(iprof_method_id method, const char *module)
{
    set_identifying_text(__func__, method, LOG_MODULE, module);
}

void iprof_method_set_tier(iprof_method_id method, const char *tier)
{
    set_identifying_text(__func__, method, LOG_TIER, tier);
}

void iprof_method_set_source(iprof_method_id method, const char *file)
{
    record_text(__func__, method, OF_METHOD, LOG_SOURCE, file);
}

void iprof_method_set_tags(iprof_method_id method, const char *tags)
{
    record_text(__func__, method, OF_METHOD, LOG_TAGS, tags);
}

void iprof_method_set_bytecode_size(iprof_method_id method, uint32_t size_bytes)
{
    record_number(__func__, method, OF_METHOD, LOG_BYTECODE_SIZE, size_bytes);
}

void iprof_method_set_file_address(iprof_method_id method, uint64_t address)
{
    record_number(__func__, method, OF_METHOD, LOG_FILE_ADDRESS, address);
}

void iprof_method_set_fragment(iprof_method_id method)
{
    record_number(__func__, method, OF_METHOD, LOG_FRAGMENT, 0);
}

void iprof_method_retire(iprof_method_id method)
{
    if (method && !compaction_retire(method, METHOD_LIVE))
        record_reject(__func__);
}
