/* Registers the things that are known by name alone, and logged once each: helpers, opcodes and notes. */
#include "runtime/host/messages.h"
#include "runtime/registry/digests.h"
#include "runtime/registry/records.h"

/* By enum id_class. Notes are class 0. */
static struct name_table {
    struct digest_map ids;
    _Atomic uint32_t count;
} tables[ID_CLASSES] = {[ID_COUNTER].ids = {.nodes.inherited = true, .root_bits = 8},
                        [ID_HELPER].ids = {.nodes.inherited = true, .root_bits = 8},
                        [ID_OPCODE].ids = {.nodes.inherited = true, .root_bits = 8}};

bool registry_is_helper(uint32_t id)
{
    return ID_CLASS(id) == ID_HELPER && ID_INDEX(id) < tables[ID_HELPER].count;
}

static uint32_t add_name(enum id_class class, enum log_type type, const char *name, struct digest digest)
{
    struct name_table *table = &tables[class];

    if (table->count >= host.store->geometry.capacity || !digests_reserve(&table->ids, 1)) {
        host_lose(table->count >= host.store->geometry.capacity ? LOSS_COUNTERS : LOSS_MEMORY);
        return 0;
    }

    uint32_t id = ID_MAKE(class, table->count++); /* First, so that a forked child cannot issue it again. */

    if (!record_append(0, (struct log_record){type, .id = id, .a = log_generation()}, text_payload(name)))
        return 0;
    digests_put(&table->ids, digest, id + 1);
    return id;
}

static uint32_t register_name(const char *call, enum id_class class, enum log_type type, const char *name)
{
    GUARD_FOR(guard, LOCK_REGISTRY, call);

    if (guard.status != IPROF_OK)
        return 0;
    if (!name)
        return record_reject(call);

    struct digest digest = hash_digest(name, strlen(name));
    uint32_t known = digests_get(&tables[class].ids, digest);

    return known ? known - 1 : add_name(class, type, name, digest);
}

iprof_opcode_id iprof_opcode_register(const char *name)
{
    return register_name(__func__, ID_OPCODE, LOG_NAME, name);
}

iprof_helper_id iprof_helper_register(const char *name)
{
    return register_name(__func__, ID_HELPER, LOG_NAME, name);
}

void iprof_helper_set_tags(iprof_helper_id helper, const char *tags)
{
    if (!helper || !tags)
        return;

    GUARD(guard, LOCK_REGISTRY);

    if (guard.status == IPROF_OK && registry_is_helper(helper))
        record_append(0, (struct log_record){LOG_TAGS, .id = helper}, text_payload(tags));
    else if (guard.status == IPROF_OK)
        record_reject(__func__);
}

void iprof_mark_inexact(const char *reason)
{
    register_name(__func__, ID_COUNTER, LOG_NOTE,
                  reason && *reason ? reason : "the VM could not count exactly");
}
