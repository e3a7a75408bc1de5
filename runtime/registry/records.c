#include "runtime/registry/records.h"

#include "runtime/compaction/compaction.h"
#include "runtime/host/messages.h"

enum {
    TEXT_LIMIT_BYTES = 1 << 20
};

struct payload text_payload(const char *text)
{
    return (struct payload){text, strnlen(text, TEXT_LIMIT_BYTES), "", 1};
}

bool record_append(iprof_method_id method, struct log_record record, struct payload payload)
{
    struct method_record *owner = ids_method(method);
    struct log *log = log_current();

    if (!host.store->header->registered)
        host.store->header->registered = true;
    if (!log_append(log, record, payload, owner ? &owner->last[log->generation % 2] : NULL)) {
        host_lose(LOSS_LOG);
        return false;
    }
    if (owner) {
        size_t words = log_record_bytes(payload.first_size + payload.second_size) / 4;

        atomic_store_explicit(&owner->log_words, owner->log_words + (uint32_t)words, memory_order_relaxed);
    }
    return true;
}

iprof_method_id record_owner(uint32_t id, enum counter_kind kind)
{
    struct counter_info counter = kind == OF_METHOD ? (struct counter_info){kind, id, 0} : ids_counter(id);

    return counter.kind == kind && ids_is_live(counter.method) ? counter.method : 0;
}

iprof_method_id record_begin(const struct guard *guard, const char *call, uint32_t id, enum counter_kind kind)
{
    if (guard->status != IPROF_OK || !id)
        return 0;
    compaction_tick();

    iprof_method_id method = record_owner(id, kind);

    return method ? method : record_reject(call);
}

bool record_hold_callee(const char *call, uint32_t callee)
{
    struct method_record *method = ids_method(callee);

    if (method && method->state != METHOD_FREE && method->state != METHOD_ARCHIVING) {
        method->callers++;
        return true;
    }
    return registry_is_helper(callee) || (callee && record_reject(call));
}

uint32_t record_reject(const char *call)
{
    host_reject(call);
    return 0;
}

uint32_t record_new_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions,
                            struct log_record record)
{
    record.id = ids_new_counter(method, kind, instructions);
    return record.id && record_append(method, record, (struct payload){0}) ? record.id : 0;
}

void record_about(const char *call, uint32_t id, enum counter_kind kind, struct log_record record,
                  struct payload payload)
{
    if (!id)
        return;

    GUARD_FOR(guard, LOCK_REGISTRY, call);
    iprof_method_id method = record_begin(&guard, call, id, kind);

    record.id = id;
    if (method)
        record_append(method, record, payload);
}
