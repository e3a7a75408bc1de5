#include "export/store/raw_counts.h"

#include "export/base/search.h"

void thread_counts_free(struct thread_counts *counts)
{
    free(counts->name);
    counts->name = NULL;
    array_free(&counts->entries);
}

static int compare_entries(const void *left, const void *right)
{
    const struct raw_count *a = left, *b = right;

    return a->tag != b->tag ? COMPARE(a->tag, b->tag) : COMPARE(a->key, b->key);
}

/* Appends `entry` times `sign` to sorted entries that have room, and returns their new number. */
static inline uint32_t accumulate(struct raw_count *entries, uint32_t count, const struct raw_count *entry,
                                  int sign)
{
    struct raw_count sum = {entry->tag, entry->key, entry->value * (uint64_t)sign};

    if (count && compare_entries(&entries[count - 1], entry) == 0)
        sum.value += entries[--count].value;
    entries[count] = sum;
    return count +
           (sum.value || TAG_KIND(sum.tag)); /* A keyed counter at zero may still describe something. */
}

/* Merges `count` sorted entries, which may lie in the spare room of `into`. */
static bool merge(struct thread_counts *into, const struct raw_count *entries, uint32_t count, int sign)
{
    struct thread_counts sum = {0};
    uint32_t next = 0, merged = 0;

    if (!array_reserve(&sum.entries, (size_t)into->entries.count + count) || !sum.entries.at)
        return false;
    for (const struct raw_count *entry = entries; entry < entries + count; entry++) {
        while (next < into->entries.count && compare_entries(&into->entries.at[next], entry) <= 0)
            merged = accumulate(sum.entries.at, merged, &into->entries.at[next++], 1);
        merged = accumulate(sum.entries.at, merged, entry, sign);
    }
    while (next < into->entries.count)
        merged = accumulate(sum.entries.at, merged, &into->entries.at[next++], 1);
    sum.entries.count = merged;
    array_free(&into->entries);
    into->entries = sum.entries;
    return true;
}

/* A long run at the start is usually in order already, so only the rest is sorted. */
bool thread_counts_sort(struct thread_counts *counts)
{
    struct raw_count *entries = counts->entries.at;
    uint32_t ordered = 1, count = counts->entries.count;

    while (ordered < count && compare_entries(&entries[ordered - 1], &entries[ordered]) < 0)
        ordered++;
    if (ordered >= count)
        return true;
    qsort(entries + ordered, count - ordered, sizeof *entries, compare_entries);
    counts->entries.count = ordered;
    return merge(counts, entries + ordered, count - ordered, 1);
}

uint64_t thread_counts_get(const struct thread_counts *counts, uint64_t tag, uint64_t key)
{
    const struct raw_count wanted = {tag, key, 0}, *entries = counts->entries.at;
    uint32_t at = search_first(i, counts->entries.count, compare_entries(&entries[i], &wanted) >= 0);

    return at < counts->entries.count && !compare_entries(&entries[at], &wanted) ? entries[at].value : 0;
}

bool thread_counts_add(struct thread_counts *into, const struct thread_counts *from, int sign)
{
    if (from->name) {
        free(into->name);
        if (!(into->name = strdup(from->name)))
            return false;
    }
    into->pooled |= from->pooled;
    return !sign || !from->entries.count || merge(into, from->entries.at, from->entries.count, sign);
}

static uint32_t place_of(const struct raw_counts *raw, uint64_t serial)
{
    return search_first(i, raw->threads.count, raw->threads.at[i].serial >= serial);
}

struct thread_counts *raw_counts_find(const struct raw_counts *raw, uint64_t serial)
{
    uint32_t at = place_of(raw, serial);

    return at < raw->threads.count && raw->threads.at[at].serial == serial ? &raw->threads.at[at] : NULL;
}

struct thread_counts *raw_counts_get(struct raw_counts *raw, uint64_t serial)
{
    struct thread_counts *found = raw_counts_find(raw, serial);

    if (found || !array_reserve(&raw->threads, 1))
        return found;

    uint32_t at = place_of(raw, serial);

    memmove(&raw->threads.at[at + 1], &raw->threads.at[at], (raw->threads.count++ - at) * sizeof *found);
    raw->threads.at[at] = (struct thread_counts){.serial = serial};
    return &raw->threads.at[at];
}

static int compare_serials(const void *left, const void *right)
{
    return COMPARE(((const struct thread_counts *)left)->serial,
                   ((const struct thread_counts *)right)->serial);
}

void raw_counts_sort(struct raw_counts *raw)
{
    array_sort(&raw->threads, compare_serials);
}

bool raw_counts_add(struct raw_counts *into, const struct raw_counts *from, int sign)
{
    struct raw_counts known = *into; /* New threads are appended, and sorted in at the end. */

    if (!array_reserve(&into->threads, from->threads.count))
        return false;
    known.threads.at = into->threads.at;
    array_each (term, &from->threads) {
        struct thread_counts *sum = raw_counts_find(&known, term->serial);

        if (!sum) {
            sum = &into->threads.at[into->threads.count++];
            *sum = (struct thread_counts){.serial = term->serial};
        }
        if (!thread_counts_add(sum, term, sign))
            return false;
    }
    raw_counts_sort(into);
    return true;
}

/* Precedes each thread's entries. A serial of SERIAL_FREE ends the list. */
struct written_thread {
    uint64_t serial, entry_count;
};

void raw_counts_write(const struct raw_counts *raw, struct sink *out)
{
    array_each (thread, &raw->threads) {
        if (!thread->entries.count)
            continue;
        sink_bytes(out, &(struct written_thread){thread->serial, thread->entries.count},
                   sizeof(struct written_thread));
        sink_bytes(out, thread->entries.at, thread->entries.count * sizeof *thread->entries.at);
    }
    sink_bytes(out, &(struct written_thread){SERIAL_FREE, 0}, sizeof(struct written_thread));
}

bool raw_counts_read(struct raw_counts *raw, const char **bytes, const char *end)
{
    for (struct written_thread written; (size_t)(end - *bytes) >= sizeof written;) {
        memcpy(&written, *bytes, sizeof written);
        *bytes += sizeof written;
        if (written.serial == SERIAL_FREE)
            return true;

        struct thread_counts *thread = raw_counts_get(raw, written.serial);

        if (!thread || written.entry_count > (size_t)(end - *bytes) / sizeof(struct raw_count) ||
            !array_append(&thread->entries, *bytes, written.entry_count))
            return false;
        *bytes += written.entry_count * sizeof(struct raw_count);
    }
    return false;
}

void raw_counts_clear(struct raw_counts *raw)
{
    array_each (thread, &raw->threads)
        thread_counts_free(thread);
    array_free(&raw->threads);
}

uint64_t raw_counts_total(const struct raw_counts *raw, uint32_t counter)
{
    uint64_t total = 0;

    array_each (thread, &raw->threads)
        total += thread_counts_get(thread, counter, 0);
    return total;
}
