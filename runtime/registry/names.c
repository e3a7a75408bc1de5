/* Registers the things that are known by name alone, and logged once each: helpers, opcodes, statistics and
 * notes. */
#include "runtime/host/messages.h"
#include "runtime/registry/digests.h"
#include "runtime/registry/records.h"

#define NAME_RECORD ((struct log_record){.type = LOG_NAME})
#define NOTES ID_METHOD /* No method is registered here. */

/* By enum id_class. Statistics are counters. */
static struct name_table {
    struct digest_map ids;
    _Atomic uint32_t count;
} tables[ID_CLASSES] = {[ID_COUNTER].ids = {.nodes.inherited = true, .root_bits = 8},
                        [NOTES].ids = {.nodes.inherited = true, .root_bits = 8},
                        [ID_HELPER].ids = {.nodes.inherited = true, .root_bits = 8},
                        [ID_OPCODE].ids = {.nodes.inherited = true, .root_bits = 8}};

bool registry_is_helper(uint32_t id)
{
    return ID_CLASS(id) == ID_HELPER && ID_INDEX(id) < tables[ID_HELPER].count;
}

/* Statistics belong to a method of their own, which is never described or retired. */
static uint32_t new_stat_counter(void)
{
    static iprof_method_id owner;

    if (!owner)
        owner = ids_new_method();
    return owner ? ids_new_counter(owner, COUNTER_STAT, 0) : 0;
}

static uint32_t add_name(enum id_class class, struct log_record record, const char *name,
                         struct digest digest)
{
    struct name_table *table = &tables[class];

    if (table->count >= host.store->geometry.capacity || !digests_reserve(&table->ids, 1)) {
        host_lose(table->count >= host.store->geometry.capacity ? LOSS_COUNTERS : LOSS_MEMORY);
        return 0;
    }

    /* The id is used up first, so that a forked child cannot issue it again. */
    uint32_t id = class == ID_COUNTER ? new_stat_counter() : ID_MAKE(class, table->count++);

    if (record.type == LOG_NAME)
        record = (struct log_record){LOG_NAME, .id = id, .a = log_generation()};
    if (!id || !record_append(0, record, text_payload(name)))
        return 0;
    digests_put(&table->ids, digest, id);
    return id;
}

static uint32_t register_name(const char *call, enum id_class class, struct log_record record,
                              const char *name)
{
    GUARD_FOR(guard, LOCK_REGISTRY, call);

    if (guard.status != IPROF_OK)
        return 0;
    if (!name)
        return record_reject(call);

    struct digest digest = hash_digest(name, strlen(name));
    uint32_t known = digests_get(&tables[class].ids, digest);

    return known ? known : add_name(class, record, name, digest);
}

iprof_opcode_id iprof_opcode_register(const char *name)
{
    return register_name(__func__, ID_OPCODE, NAME_RECORD, name);
}

iprof_helper_id iprof_helper_register(const char *name)
{
    return register_name(__func__, ID_HELPER, NAME_RECORD, name);
}

iprof_stat_id iprof_stat_register(const char *name)
{
    return register_name(__func__, ID_COUNTER, NAME_RECORD, name);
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

static void add_note(const char *call, iprof_stat_id one, iprof_stat_id other, const char *reason)
{
    register_name(call, NOTES, (struct log_record){LOG_NOTE, .a = one, .b = other},
                  reason && *reason ? reason : "the VM could not count exactly");
}

void iprof_mark_inexact(const char *reason)
{
    add_note(__func__, 0, 0, reason);
}

void iprof_stat_expect_equal(iprof_stat_id one, iprof_stat_id other, const char *reason)
{
    if (!one || !other)
        return;
    if (ids_counter(one).kind == COUNTER_STAT && ids_counter(other).kind == COUNTER_STAT)
        add_note(__func__, one, other, reason);
    else
        host_reject(__func__);
}
