#include "export/store/raw_counts.h"

struct thread_counts_header {
    uint64_t serial;
    uint32_t entry_count;
    uint16_t name_bytes, shared;
};

void thread_counts_free(struct thread_counts *row)
{
    free(row->name);
    row->name = NULL;
    array_free(&row->entries);
}

static int compare_entries(const void *left, const void *right)
{
    const struct raw_count *a = left, *b = right;

    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->key, b->key);
}

/* Tallies stay at zero, since they also describe call stacks. */
static bool is_kept(const struct raw_count *entry, uint64_t value)
{
    return value || entry->kind != PLAIN_COUNTER;
}

/* Appends in order to entries that have room, adding `entry` times `sign`. Returns their new number. */
static inline uint32_t accumulate(struct raw_count *entries, uint32_t count, const struct raw_count *entry,
                                  int sign)
{
    uint64_t value = entry->value * (uint64_t)sign;
    uint16_t moving = entry->moving;

    if (count && compare_entries(&entries[count - 1], entry) == 0) {
        count--;
        value += entries[count].value;
        moving |= entries[count].moving;
    }
    entries[count] = (struct raw_count){entry->id, entry->kind, moving, entry->key, value};
    return count + is_kept(entry, value);
}

void thread_counts_sort(struct thread_counts *row)
{
    uint32_t kept = 0, ordered = 1;

    while (ordered < row->entries.count &&
           compare_entries(&row->entries.at[ordered - 1], &row->entries.at[ordered]) < 0)
        ordered++;
    if (ordered >= row->entries.count)
        return;
    array_sort(&row->entries, compare_entries);
    array_each (entry, &row->entries)
        kept = accumulate(row->entries.at, kept, entry, 1);
    row->entries.count = kept;
}

const struct raw_count *thread_counts_find(const struct thread_counts *row, const struct raw_count *key)
{
    return row->entries.count
               ? bsearch(key, row->entries.at, row->entries.count, sizeof *key, compare_entries)
               : NULL;
}

static bool thread_counts_add(struct thread_counts *into, const struct thread_counts *from, int sign)
{
    struct thread_counts sum = {0};
    uint32_t next = 0, count = 0;

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it forgets that raw_counts_pool() drops the rows that it
    // frees.
    if (from->name && (!into->name || strcmp(into->name, from->name) != 0)) {
        free(into->name);
        if (!(into->name = strdup(from->name)))
            return false;
    }
    into->shared = from->shared;
    into->ended = from->ended;
    if (!sign || !from->entries.count)
        return true;
    if (!array_reserve(&sum.entries, (size_t)into->entries.count + from->entries.count) || !sum.entries.at)
        return false;
    array_each (entry, &from->entries) {
        while (next < into->entries.count && compare_entries(&into->entries.at[next], entry) <= 0)
            count = accumulate(sum.entries.at, count, &into->entries.at[next++], 1);
        count = accumulate(sum.entries.at, count, entry, sign);
    }
    while (next < into->entries.count)
        count = accumulate(sum.entries.at, count, &into->entries.at[next++], 1);
    sum.entries.count = count;
    array_free(&into->entries);
    into->entries = sum.entries;
    return true;
}

void thread_counts_write(const struct thread_counts *row, struct sink *out)
{
    const char *name = row->name ? row->name : "";
    struct thread_counts_header head = {row->serial, row->entries.count, (uint16_t)strlen(name), row->shared};

    sink_bytes(out, &head, sizeof head);
    sink_text(out, name);
    sink_bytes(out, row->entries.at, row->entries.count * sizeof(struct raw_count));
}

bool raw_counts_read_thread(struct raw_counts *raw, const char **bytes, const char *end)
{
    struct thread_counts_header head;

    if ((size_t)(end - *bytes) < sizeof head)
        return false;
    memcpy(&head, *bytes, sizeof head);

    const char *name = *bytes + sizeof head;
    size_t size = head.name_bytes + head.entry_count * sizeof(struct raw_count);

    if ((size_t)(end - name) < size)
        return false;
    if ((!raw->rows.count || raw->rows.at[raw->rows.count - 1].serial != head.serial) &&
        !array_push(&raw->rows, (struct thread_counts){.serial = head.serial, .shared = head.shared}))
        return false;

    struct thread_counts *row = &raw->rows.at[raw->rows.count - 1];

    if (!row->name)
        row->name = strndup(name, head.name_bytes);
    *bytes = name + size;
    return row->name && array_append(&row->entries, name + head.name_bytes, head.entry_count);
}

void raw_counts_clear(struct raw_counts *raw)
{
    array_each (row, &raw->rows)
        thread_counts_free(row);
    array_free(&raw->rows);
}

static int compare_serials(const void *left, const void *right)
{
    return COMPARE(((const struct thread_counts *)left)->serial,
                   ((const struct thread_counts *)right)->serial);
}

static int compare_ended_first(const void *left, const void *right)
{
    int order = compare_serials(left, right);

    return order ? order
                 : COMPARE(((const struct thread_counts *)right)->ended,
                           ((const struct thread_counts *)left)->ended);
}

void raw_counts_sort(struct raw_counts *raw)
{
    uint32_t kept = 0;

    array_sort(&raw->rows, compare_ended_first);
    array_each (row, &raw->rows) {
        if (kept && raw->rows.at[kept - 1].serial == row->serial)
            thread_counts_free(row);
        else
            raw->rows.at[kept++] = *row;
    }
    raw->rows.count = kept;
}

/* Among the first `sorted` rows, or else appended. */
static struct thread_counts *find_or_append(struct raw_counts *raw, uint32_t sorted, uint64_t serial)
{
    struct thread_counts key = {.serial = serial};
    struct thread_counts *row =
        sorted ? bsearch(&key, raw->rows.at, sorted, sizeof key, compare_serials) : NULL;

    if (!row && array_push(&raw->rows, key))
        row = &raw->rows.at[raw->rows.count - 1];
    return row;
}

bool raw_counts_add(struct raw_counts *into, const struct raw_counts *from, int sign)
{
    uint32_t sorted = into->rows.count;

    array_each (term, &from->rows) {
        struct thread_counts *row = find_or_append(into, sorted, term->serial);

        if (!row || !thread_counts_add(row, term, sign))
            return false;
    }
    raw_counts_sort(into);
    return true;
}

bool raw_counts_pool(struct raw_counts *raw, bool (*chosen)(const struct thread_counts *), uint64_t serial)
{
    struct thread_counts pooled = {.serial = serial};
    uint32_t kept = 0;
    bool ok = true;

    array_each (row, &raw->rows) {
        if (row->serial == serial || !chosen(row)) {
            raw->rows.at[kept++] = *row;
            continue;
        }
        ok = ok && array_append(&pooled.entries, row->entries.at, row->entries.count);
        thread_counts_free(row);
    }
    if (kept < raw->rows.count) {
        raw->rows.count = kept;
        thread_counts_sort(&pooled);
        ok = ok && raw_counts_add(raw, &(struct raw_counts){{&pooled, 1, 1}}, 1);
    }
    thread_counts_free(&pooled);
    return ok;
}
