/* Registers, describes and retires methods. */
#include "runtime/compaction/compaction.h"
#include "runtime/host/options.h"
#include "runtime/registry/records.h"

#include <stdio.h>

/* What the method's latest record of this type adds to its identity. */
static uint64_t present_part(const struct method_record *method, enum log_type type)
{
    struct log_record record = {.previous = method->last[log_generation() % 2]};

    while (method->texts_set & 1U << type && record.previous) {
        log_read(log_current(), record.previous, &record, sizeof record);
        if (record.type == type)
            return log_record_wide(&record);
    }
    return 0;
}

static void change_identity(iprof_method_id id, enum log_type type, const char *text)
{
    struct method_record *method = ids_method(id);
    struct payload payload = text_payload(text);
    uint64_t part = identity_part(type, text, payload.first_size), rest = 0;
    struct log_record record = {type, 0, id, (uint32_t)part, (uint32_t)(part >> 32), 0};

    if (type == LOG_NAME) {
        record = (struct log_record){LOG_NAME, .id = id, .b = 1};
        for (enum log_type other = LOG_MODULE; other <= LOG_UNIT; other++)
            rest += present_part(method, other);
    } else {
        rest = ids_callee(id) - present_part(method, type);
    }
    if (record_append(id, record, payload)) {
        method->texts_set |= (uint8_t)(1U << type);
        ids_set_identity(id, identity_of_sum(rest + part));
    }
}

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
    const char *unit = options_later_unit();

    if (!method ||
        !record_append(method, (struct log_record){LOG_NAME, .id = method, .a = log_generation()}, text))
        return 0;
    ids_set_identity(method, identity_of_sum(identity_part(LOG_NAME, name, text.first_size)));
    if (unit)
        change_identity(method, LOG_UNIT, unit);
    atomic_store_explicit(&ids_method(method)->state, METHOD_LIVE, memory_order_release);
    return method;
}

static void set_identifying_text(const char *call, iprof_method_id method, enum log_type type,
                                 const char *text)
{
    if (!method || !text)
        return;

    GUARD_FOR(guard, LOCK_REGISTRY, call);

    if (record_begin(&guard, call, method, OF_METHOD))
        change_identity(method, type, text);
}

void iprof_method_set_name(iprof_method_id method, const char *name)
{
    set_identifying_text(__func__, method, LOG_NAME, name);
}

void iprof_method_set_unit(iprof_method_id method, const char *unit)
{
    set_identifying_text(__func__, method, LOG_UNIT, unit);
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
    record_number(__func__, method, OF_METHOD, LOG_SIZE, size_bytes);
}

void iprof_method_set_file_address(iprof_method_id method, uint64_t address)
{
    record_number(__func__, method, OF_METHOD, LOG_FILE_ADDRESS, address);
}

void iprof_method_set_helper(iprof_method_id method)
{
    record_number(__func__, method, OF_METHOD, LOG_FLAGS, METHOD_IS_HELPER);
}

void iprof_method_set_fragment(iprof_method_id method)
{
    record_number(__func__, method, OF_METHOD, LOG_FLAGS, METHOD_FRAGMENT);
}

iprof_inline_id iprof_inline_register(iprof_method_id method, const char *function, const char *file,
                                      iprof_inline_id caller, uint32_t call_line)
{
    GUARD(guard, LOCK_REGISTRY);

    if (!record_begin(&guard, __func__, method, OF_METHOD))
        return 0;
    if (!function || caller > ids_method(method)->inline_count)
        return record_reject(__func__);

    struct payload names = {function, strlen(function) + 1, file, file ? strlen(file) + 1 : 0};

    return record_append(method, (struct log_record){LOG_INLINE, .id = method, .a = caller, .b = call_line},
                         names)
               ? ++ids_method(method)->inline_count
               : 0;
}

void iprof_method_abandon(iprof_method_id method, const char *reason)
{
    char name[256];

    if (!method)
        return;
    record_number(__func__, method, OF_METHOD, LOG_FLAGS, METHOD_ABANDONED);
    snprintf(name, sizeof name, "abandoned: %s", reason && *reason ? reason : "no reason given");
    if (compaction_retire(method, METHOD_LIVE))
        iprof_stat_add(iprof_stat_register(name), 1);
}

void iprof_method_retire(iprof_method_id method)
{
    if (method && !compaction_retire(method, METHOD_LIVE))
        record_reject(__func__);
}
