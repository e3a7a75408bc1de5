#include "export/store/adjustments.h"

#include "export/base/search.h"
#include "export/store/keyed.h"

/* Each period's raw counts follow. */
struct written_adjustments {
    uint64_t zeroings, has_phase, unsettled[PERIOD_KINDS];
};

void adjustments_write(const struct adjustments *adjustments, struct sink *out)
{
    const struct period *periods = adjustments->periods;
    struct written_adjustments written = {adjustments->zeroings,
                                          adjustments->has_phase,
                                          {periods[PERIOD_RUN].unsettled, periods[PERIOD_PHASE].unsettled}};

    sink_bytes(out, &written, sizeof written);
    for (int i = 0; i < PERIOD_KINDS; i++)
        raw_counts_write(&periods[i].adjustment, out);
}

bool adjustments_read(struct adjustments *adjustments, const char *bytes, size_t size)
{
    struct written_adjustments written;

    *adjustments = (struct adjustments){0};
    if (size < sizeof written)
        return !size;

    const char *end = bytes + size;

    memcpy(&written, bytes, sizeof written);
    bytes += sizeof written;
    adjustments->zeroings = written.zeroings;
    adjustments->has_phase = written.has_phase;
    for (int i = 0; i < PERIOD_KINDS; i++) {
        adjustments->periods[i].unsettled = written.unsettled[i];
        if (!raw_counts_read(&adjustments->periods[i].adjustment, &bytes, end))
            return false;
    }
    return true;
}

void adjustments_free(struct adjustments *adjustments)
{
    for (int i = 0; i < PERIOD_KINDS; i++)
        raw_counts_clear(&adjustments->periods[i].adjustment);
}

/* ---- Following compaction ---- */

/* Lists the moves as counts whose tag is the old id, whose key is when it moved, and whose value is the new
 * id. */
static bool list_moves(struct thread_counts *list, const struct catalog *catalog, uint32_t generation)
{
    array_each (place, &catalog->moves) {
        const struct log_record *record = catalog_record(catalog, *place);
        const struct log_move *moves = (const struct log_move *)(record + 1);
        bool applies = record->a <= generation && generation < record->b;

        for (size_t i = 0; applies && i < record->size / sizeof *moves; i++)
            if (!array_push(&list->entries, (struct raw_count){moves[i].from, record->b, moves[i].to}))
                return false;
    }
    return thread_counts_sort(list);
}

/* An old method may have gained the id since, and then moved too, so only the earliest move applies. */
static uint64_t follow_move(const struct thread_counts *moves, uint64_t tag)
{
    const struct raw_count *list = moves->entries.at;
    uint32_t first = search_first(i, moves->entries.count, list[i].tag >= tag_counter(tag));

    return first < moves->entries.count && list[first].tag == tag_counter(tag)
               ? TAG(TAG_KIND(tag), list[first].value)
               : tag;
}

bool adjustment_follow_moves(struct raw_counts *adjustment, const struct catalog *catalog,
                             uint32_t generation)
{
    struct thread_counts moves = {0};
    bool ok = !adjustment->threads.count || list_moves(&moves, catalog, generation);

    array_each (thread, &adjustment->threads) {
        if (!ok || !moves.entries.count)
            break;
        array_each (entry, &thread->entries)
            entry->tag = follow_move(&moves, entry->tag);
        ok = thread_counts_sort(thread);
    }
    thread_counts_free(&moves);
    return ok;
}

/* The serial under which `now` keeps a thread's totals, if that is all that it keeps; otherwise SERIAL_FREE.
 */
static uint64_t pooled_as(const struct raw_counts *now, uint64_t serial)
{
    const struct thread_counts *thread = raw_counts_find(now, serial);

    if (serial < SERIAL_FIRST)
        return SERIAL_FREE;
    return !thread ? SERIAL_OTHERS : thread->pooled ? serial : SERIAL_FREE;
}

static bool needs_pooling(const struct thread_counts *thread, const struct raw_counts *now)
{
    uint64_t serial = pooled_as(now, thread->serial);

    return serial == SERIAL_OTHERS ||
           (serial && keyed_of_kind(thread, KEYED_TOTAL).count < thread->entries.count);
}

static bool pool_thread(struct raw_counts *adjustment, const struct thread_counts *thread, uint64_t serial,
                        const cost totals[THREAD_TOTALS])
{
    struct thread_counts *into = raw_counts_get(adjustment, SERIAL_POOL);
    bool ok = into;

    array_each (entry, &thread->entries)
        if (ok && TAG_KIND(entry->tag) != KEYED_TOTAL)
            ok = array_push(&into->entries, *entry);
    into = ok ? raw_counts_get(adjustment, serial) : NULL;
    for (unsigned i = 0; into && ok && i < THREAD_TOTALS; i++)
        ok = keyed_append(into, TAG(KEYED_TOTAL, 0), i, (uint64_t)totals[i], 0);
    return into && ok;
}

bool adjustment_follow_pooling(struct raw_counts *adjustment, const struct catalog *catalog,
                               const struct raw_counts *now)
{
    struct raw_counts chosen = {0};
    struct derived derived = {0};
    uint32_t kept = 0;

    if (!array_reserve(&chosen.threads, adjustment->threads.count))
        return false;
    array_each (thread, &adjustment->threads)
        *(needs_pooling(thread, now) ? &chosen.threads.at[chosen.threads.count++]
                                     : &adjustment->threads.at[kept++]) = *thread;
    adjustment->threads.count = kept;

    bool ok = !chosen.threads.count || derive_counts(&derived, catalog, &chosen, DERIVE_LINEAR);

    for (uint32_t i = 0; ok && i < chosen.threads.count; i++) {
        const struct thread_counts *thread = &chosen.threads.at[i];
        cost totals[THREAD_TOTALS];

        derive_totals(totals, catalog, &derived.threads[i], thread);
        ok = pool_thread(adjustment, thread, pooled_as(now, thread->serial), totals);
    }
    array_each (thread, &adjustment->threads)
        ok = ok && thread_counts_sort(thread);
    derived_free(&derived);
    raw_counts_clear(&chosen);
    return ok;
}
