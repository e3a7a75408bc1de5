/*
 * Issues method and counter ids, takes them back, and says what each stands for. The inline functions and
 * ids_method() take no lock, and are safe in a signal handler. The rest need LOCK_REGISTRY.
 */
#ifndef RUNTIME_REGISTRY_IDS_H
#define RUNTIME_REGISTRY_IDS_H

#include "export/store/log.h"
#include "runtime/host/host.h"

enum counter_kind {
    COUNTER_UNUSED,
    COUNTER_BLOCK,
    COUNTER_SITE,
    COUNTER_EXIT,
    COUNTER_EDGE, /* A plan's counters too. */
    COUNTER_STAT
};

/* These are kept with a block's kind. */
enum counter_flag {
    COUNTER_SIZE_IS_FINAL = 1,  /* Its exits or calls depend on its size. */
    COUNTER_SIZE_IS_EMITTED = 2 /* With IPROF_CALLS=1, generated code adds its size to the clock. */
};

struct counter_info {
    enum counter_kind kind;
    iprof_method_id method;
    int64_t instructions; /* What one count adds: a block's size, or minus what an exit skips. */
};

enum method_state {
    METHOD_FREE,
    METHOD_LIVE,
    METHOD_RETIRED,   /* It is waiting for compaction. */
    METHOD_ARCHIVING, /* Compaction is moving its counts and description to the archive. */
    METHOD_NAME_ONLY, /* That is done, but its id and name stay in the log because live code calls it. */
};

struct method_record {
    _Alignas(32) _Atomic uint8_t state; /* An enum method_state. */
    bool planned;
    uint8_t texts_set;          /* A bit for each of LOG_MODULE, LOG_TIER and LOG_UNIT. */
    iprof_method_id next;       /* In the list of retired, archiving or free methods. */
    log_place last[2];          /* Its latest record, in the log of an even and of an odd generation. */
    _Atomic uint32_t log_words; /* The size of its records. */
    uint32_t callers;           /* How many records of other live code name it. */
    uint32_t inline_count;
    union {
        uint32_t next_counter; /* In atomic mode, the next in a cache line that is this method's; or 0. */
        uint32_t archived_in;  /* Once it is archiving: the generation that is to do without it. */
    };
};

/* Each table is reserved whole, so it never moves under a hook. Entries that were never written read as 0. */
struct id_tables {
    _Atomic(_Atomic uint64_t *) counters;   /* By id: the kind, method and instructions, read as one word. */
    _Atomic(_Atomic uint64_t *) identities; /* By method index. */
    _Atomic uint32_t size;
};

extern struct id_tables id_tables;

enum {
    COUNTER_KIND_SHIFT = 61,
    COUNTER_FLAG_SHIFT = 59,
    COUNTER_METHOD_SHIFT = 32
};

/* COUNTER_UNUSED for any id but a counter's. */
static inline struct counter_info ids_counter(uint32_t id)
{
    if (id - 1 >= atomic_load_explicit(&host.issued, memory_order_acquire)) /* From shards_issue(). */
        return (struct counter_info){.kind = COUNTER_UNUSED};

    uint64_t word = atomic_load_explicit(&id_tables.counters[id], memory_order_relaxed);
    enum counter_kind kind = (enum counter_kind)(word >> COUNTER_KIND_SHIFT);
    int64_t instructions = (uint32_t)word;

    return (struct counter_info){kind,
                                 ID_MAKE(ID_METHOD, (uint32_t)(word >> COUNTER_METHOD_SHIFT) %
                                                        (1U << (COUNTER_FLAG_SHIFT - COUNTER_METHOD_SHIFT))),
                                 kind == COUNTER_EXIT ? -instructions : instructions};
}

/* What keyed counters call a callee: a method's identity, or 0 if its id is free. Any other id stands for
 * itself. */
static inline uint64_t ids_callee(uint32_t id)
{
    uint32_t index = id - ID_MAKE(ID_METHOD, 0);

    return index < atomic_load_explicit(&id_tables.size, memory_order_acquire)
               ? atomic_load_explicit(&id_tables.identities[index], memory_order_relaxed)
               : id;
}

/* NULL if it is not an id that was ever issued to a method. */
struct method_record *ids_method(iprof_method_id id);

static inline bool ids_is_live(iprof_method_id id)
{
    const struct method_record *method = ids_method(id);

    return method && method->state == METHOD_LIVE;
}

/* Maps the tables, when the profile starts. */
bool ids_open(void);

/* Each returns 0 on failure, with the profile marked incomplete. */
iprof_method_id ids_new_method(void);
uint32_t ids_new_counter(iprof_method_id method, enum counter_kind kind, uint32_t instructions);

/* Adds flags to a counter, and returns those that it had. This takes no lock. */
unsigned ids_flag_counter(uint32_t id, unsigned flags);
void ids_set_instructions(uint32_t id, uint32_t instructions);

void ids_set_identity(iprof_method_id method, uint64_t identity);

/* Ids that are freed in descending order are issued again in ascending order, which keeps neighbours
 * together. */
void ids_free_counter(uint32_t id);
void ids_free_method(iprof_method_id id);

/* How many more counters could be issued. */
uint32_t ids_counters_left(void);

#endif
