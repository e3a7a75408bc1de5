/* A round that archives retired methods, rewrites the log without them, and frees their ids. */
#include "runtime/compaction/archive.h"
#include "runtime/compaction/buckets.h"
#include "runtime/control/counters.h"
#include "runtime/host/buffer.h"
#include "runtime/registry/inherit.h"
#include "runtime/sampler/code_map.h"

enum {
    LEAST_GARBAGE_BYTES = 256 << 10,
    ITEMS_AT_ONCE = 64,
    /* A round visits these whatever it retires, so it waits for this much garbage for each. */
    GARBAGE_PER_SHARD = 4096,
    GARBAGE_PER_KEYED_ENTRY = 4,
    GARBAGE_PER_BUCKET = 4
};

/* Methods that wait for a round, and the size of their records. Any thread may add to them. */
static _Atomic iprof_method_id waiting;
static _Atomic uint64_t garbage_bytes;

/* How many keyed counters have been added since the last round began. Any of them may be garbage too. */
static _Atomic uint64_t keyed_added;

/* The generation whose ids the regions use, plus 1; 0 if the host has made no region. */
static _Atomic uint32_t regions_generation;

static struct {
    iprof_method_id candidates; /* Taken from `waiting`, and yet to be checked. */
    iprof_method_id methods;    /* Those that this round retires. */
    struct log *next_log;
    struct buffer moves;
} retirement;

bool compaction_retire(iprof_method_id id, enum method_state from)
{
    struct method_record *method = ids_method(id);
    uint8_t state = (uint8_t)from;

    if (!method || !atomic_compare_exchange_strong(&method->state, &state, METHOD_RETIRED))
        return false;
    garbage_bytes += method->log_words * 4UL;
    for (iprof_method_id first = waiting;;) {
        method->next = first;
        if (atomic_compare_exchange_weak(&waiting, &first, id))
            return true;
    }
}

void compaction_note_keyed_entry(void)
{
    keyed_added++;
}

void compaction_keep_moves_for_regions(uint32_t generation)
{
    regions_generation = generation + 1;
}

/* A round is worth its cost once it would drop a third of the log. It comes sooner if ids or room run low. */
static bool is_due(uint64_t garbage)
{
    const struct store_header *header = host.store->header;
    uint64_t log_bytes = log_current()->size;
    uint64_t fixed_cost = LEAST_GARBAGE_BYTES + shards_count() * GARBAGE_PER_SHARD +
                          round_now.keyed_kept * GARBAGE_PER_KEYED_ENTRY;

    if (buckets_name_live_code())
        fixed_cost += header->manifests[header->commit % 2].bucket_count * (uint64_t)GARBAGE_PER_BUCKET;
    if (regions_generation) /* Regions read the whole archive in each generation. */
        fixed_cost += header->manifests[header->commit % 2].archive_bytes / 8;
    return garbage > MAX(fixed_cost, log_bytes / 3) || garbage > ids_counters_left() ||
           garbage > (host.store->geometry.area_bytes - log_bytes) / 2;
}

bool retire_begin(void)
{
    if (!waiting || !is_due(garbage_bytes + keyed_added * sizeof(struct keyed_entry)))
        return false;
    retirement.next_log = log_begin_next();
    if (!retirement.next_log) {
        log_discard_some();
        return false;
    }
    garbage_bytes = 0;
    keyed_added = round_now.keyed_kept = 0;
    retirement.candidates = atomic_exchange(&waiting, 0);
    retirement.methods = 0;
    return true;
}

static enum progress choose_methods(void)
{
    for (int i = 0; i < ITEMS_AT_ONCE && retirement.candidates; i++) {
        iprof_method_id id = retirement.candidates;

        retirement.candidates = ids_method(id)->next;
        trees_add_ready(id, &retirement.methods);
    }
    return retirement.candidates ? PROGRESS_MORE : PROGRESS_DONE;
}

/* Calls `visit` for the next of the round's methods. */
static enum progress each_method(bool (*visit)(iprof_method_id))
{
    struct round_cursor *cursor = &round_now.cursor;

    if (!cursor->started)
        cursor->item = retirement.methods;
    cursor->started = true;
    if (!cursor->item)
        return PROGRESS_DONE;

    iprof_method_id next = ids_method(cursor->item)->next;

    if (!visit(cursor->item))
        return PROGRESS_BLOCKED;
    cursor->item = next;
    return PROGRESS_MORE;
}

/* ---- Descriptions ---- */

static void list_counter(uint32_t id, void *next_move)
{
    *(*(struct log_move **)next_move)++ = (struct log_move){id, 0};
}

static void release_callee(iprof_method_id id)
{
    struct method_record *callee = ids_method(id);

    if (callee && !--callee->callers)
        compaction_retire(id, METHOD_NAME_ONLY);
}

static bool archive_method(iprof_method_id id)
{
    struct compilation compilation;

    if ((round_now.in_hook && host.time) ||
        !compilation_load(&compilation, id)) /* The code map calls malloc(). */
        return false;

    uint32_t count = compilation.counter_count + compilation.exit_count;
    uint32_t born = ((const struct log_record *)compilation.records)->a;
    struct log_move *moves = buffer_reset(&retirement.moves, count * sizeof *moves), *next_move = moves;
    struct log *next_log = retirement.next_log;

    if (!moves || !retiring_reserve() ||
        !area_reserve(log_area(next_log), next_log->size + log_record_bytes(count * sizeof *moves)))
        return false;
    compilation_each (record, &compilation)
        record_each_new_counter(record, list_counter, &next_move);
    if (!archive_compilation(&compilation, moves))
        return false;
    ids_method(id)->archived_in = next_log->generation;
    ids_method(id)->state = METHOD_ARCHIVING;
    code_map_retire(id);
    for (struct log_move *move = moves; move < moves + count; move++) {
        move->to = counter_notes(move->from)->archive_id;
        retiring_add(move->from);
    }
    compilation_each (record, &compilation)
        if (log_names_callee(record))
            release_callee(record->b);
    if (count)
        log_append(next_log, (struct log_record){LOG_MOVED, .a = born, .b = next_log->generation},
                   (struct payload){moves, .first_size = count * sizeof *moves}, NULL);
    return true;
}

static enum progress archive_methods(void)
{
    return each_method(archive_method);
}

/* ---- Counts ---- */

static enum progress each_shard(const struct shard_visitor *visitor)
{
    uint32_t *slot = &round_now.cursor.item;

    if (*slot >= shards_count())
        return PROGRESS_DONE;

    /* Only this round could free a context, and one that is claimed from now on cannot have run retired code.
     */
    struct iprof_context *context = shards_context(*slot);
    bool in_use = context && context->state != CONTEXT_FREE;
    enum progress progress = in_use ? walk_shard(context, visitor) : PROGRESS_DONE;

    if (progress != PROGRESS_DONE)
        return progress;
    ++*slot;
    return PROGRESS_MORE;
}

static bool archive_counter(struct iprof_context *context, uint32_t id, uint64_t *counter)
{
    uint64_t value = __atomic_load_n(counter, __ATOMIC_RELAXED);

    if (!buckets_add_counter(buckets_owner_of(context), counter_notes(id)->archive_id, value))
        return false;
    context_add_counter(context, id, value);
    return true;
}

static bool archive_keyed(struct iprof_context *context, enum keyed_writer writer, struct keyed_entry *entry)
{
    uint64_t tag = TAG(TAG_KIND(entry->tag), counter_notes(tag_counter(entry->tag))->archive_id);

    (void)writer;
    if (!buckets_add_keyed(buckets_owner_of(context), tag, entry->key, entry->values[0], entry->values[1]))
        return false;
    context_add_keyed(context, entry);
    return true;
}

static enum progress archive_shards(void)
{
    return each_shard(&(const struct shard_visitor){true, archive_counter, archive_keyed});
}

/* Threads that have ended keep their counts in buckets, under the ids of code that was live then. */
static enum progress archive_ended_threads(void)
{
    uint32_t *next = &round_now.cursor.item,
             count = buckets_name_live_code() ? round_now.manifest.bucket_count : 0;

    for (uint32_t end = MIN(count, *next + ITEMS_AT_ONCE); *next < end; ++*next)
        if (!buckets_follow_retirement(*next))
            return PROGRESS_BLOCKED;
    return *next < count ? PROGRESS_MORE : PROGRESS_DONE;
}

/* ---- The log ---- */

static bool moves_are_needed(const struct log_record *moves)
{
    uint32_t generations[] = {ADJUSTMENTS_GENERATION(host.store->header->adjustments),
                              regions_generation - 1};

    for (size_t i = 0; i < COUNT_OF(generations); i++)
        if (moves->a <= generations[i] && generations[i] < moves->b)
            return true;
    return false;
}

/* A round that a fork cut short leaves methods archiving for good. Only their names are of use to the child.
 */
static bool keeps_name(const struct method_record *method)
{
    return method->callers || method->archived_in != retirement.next_log->generation;
}

static bool copy_record(const struct log_record *record, log_place place)
{
    struct log *next_log = retirement.next_log;

    if (record->type == LOG_MOVED || record->type == LOG_NOTE)
        return (record->type == LOG_MOVED && !moves_are_needed(record)) || log_copy(next_log, place, NULL);

    bool about_counter = ID_CLASS(record->id) == ID_COUNTER;
    struct method_record *method = ids_method(about_counter ? ids_counter(record->id).method : record->id);

    if (!method) /* It is about a helper or an opcode. */
        return log_copy(next_log, place, NULL);
    if (method->state == METHOD_ARCHIVING &&
        (about_counter || record->type > LOG_TAGS || !keeps_name(method)))
        return true;

    log_place *last = &method->last[next_log->generation % 2];

    if (record->type == LOG_NAME && !record->b)
        *last = 0;
    return log_copy(next_log, place, last);
}

/* Registration goes on meanwhile, so the commit has to follow the last record in the same step. */
static enum progress rewrite_log(void)
{
    uint64_t *offset = &round_now.cursor.next;

    for (int i = 0; i < ITEMS_AT_ONCE && *offset < log_current()->size; i++) {
        log_place place = (log_place)(*offset / 4 + 1);
        struct log_record record;

        log_read(log_current(), place, &record, sizeof record);
        if (!copy_record(&record, place))
            return PROGRESS_BLOCKED;
        *offset += log_record_bytes(record.size);
    }
    if (*offset < log_current()->size)
        return PROGRESS_MORE;
    round_now.manifest.generation = retirement.next_log->generation;
    round_now.manifest.log = log_index(retirement.next_log);
    round_commit();
    log_switch(retirement.next_log);
    return PROGRESS_DONE;
}

/* ---- After the commit ---- */

static bool clear_counter(struct iprof_context *context, uint32_t id, uint64_t *counter)
{
    (void)context, (void)id;
    __atomic_store_n(counter, 0, __ATOMIC_RELAXED);
    return true;
}

static bool clear_keyed(struct iprof_context *context, enum keyed_writer writer, struct keyed_entry *entry)
{
    entry->tag = 0;
    context->keyed[writer].archived++;
    return true;
}

static enum progress clear_shards(void)
{
    return each_shard(&(const struct shard_visitor){true, clear_counter, clear_keyed});
}

static enum progress free_counters(void)
{
    for (int i = 0; i < ITEMS_AT_ONCE; i++) {
        uint32_t id = retiring_take_highest();

        if (!id)
            return PROGRESS_DONE;
        counters_forget(id);
        ids_free_counter(id);
    }
    return PROGRESS_MORE;
}

static bool free_method(iprof_method_id id)
{
    struct method_record *method = ids_method(id);

    if (method->callers) {
        method->log_words = sizeof(struct log_record) / 4;
        method->state = METHOD_NAME_ONLY;
    } else {
        ids_free_method(id);
    }
    return true;
}

static enum progress free_methods(void)
{
    return each_method(free_method);
}

static enum progress discard_logs(void)
{
    inherit_release();
    return log_discard_some() ? PROGRESS_MORE : PROGRESS_DONE;
}

compaction_phase *const retire_phases[] = {choose_methods,        archive_methods, archive_shards,
                                           archive_ended_threads, rewrite_log,     round_await_readers,
                                           buckets_apply_journal, clear_shards,    free_counters,
                                           free_methods,          discard_logs,    NULL};

void retire_forget(void)
{
    memset(&retirement, 0, sizeof retirement);
    regions_generation = 0;
}
