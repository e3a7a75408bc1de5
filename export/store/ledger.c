#include "export/store/ledger.h"

struct row_head {
    uint64_t serial;
    uint32_t entry_count;
    uint16_t name_bytes, shared;
};

void row_free(struct row *row)
{
    free(row->name);
    row->name = NULL;
    array_free(&row->entries);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;

    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->key, b->key);
}

/* Tallies stay at zero, since they also describe call stacks. */
static bool is_kept(const struct entry *entry, uint64_t value)
{
    return value || entry->kind != ENTRY_COUNTER;
}

/* Appends in order to entries that have room, adding `entry` times `sign`. Returns their new number. */
static inline uint32_t accumulate(struct entry *entries, uint32_t count, const struct entry *entry, int sign)
{
    uint64_t value = entry->value * (uint64_t)sign;
    uint16_t moving = entry->moving;

    if (count && compare_entries(&entries[count - 1], entry) == 0) {
        count--;
        value += entries[count].value;
        moving |= entries[count].moving;
    }
    entries[count] = (struct entry){entry->id, entry->kind, moving, entry->key, value};
    return count + is_kept(entry, value);
}

void row_sort(struct row *row)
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

const struct entry *row_find(const struct row *row, const struct entry *key)
{
    return row->entries.count
               ? bsearch(key, row->entries.at, row->entries.count, sizeof *key, compare_entries)
               : NULL;
}

static bool row_add(struct row *into, const struct row *from, int sign)
{
    struct row sum = {0};
    uint32_t next = 0, count = 0;

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it forgets that ledger_pool() drops the rows that it frees.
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

void row_write(const struct row *row, struct sink *out)
{
    const char *name = row->name ? row->name : "";
    struct row_head head = {row->serial, row->entries.count, (uint16_t)strlen(name), row->shared};

    sink_bytes(out, &head, sizeof head);
    sink_text(out, name);
    sink_bytes(out, row->entries.at, row->entries.count * sizeof(struct entry));
}

bool ledger_read_row(struct ledger *ledger, const char **bytes, const char *end)
{
    struct row_head head;

    if ((size_t)(end - *bytes) < sizeof head)
        return false;
    memcpy(&head, *bytes, sizeof head);

    const char *name = *bytes + sizeof head;
    size_t size = head.name_bytes + head.entry_count * sizeof(struct entry);

    if ((size_t)(end - name) < size)
        return false;
    if ((!ledger->rows.count || ledger->rows.at[ledger->rows.count - 1].serial != head.serial) &&
        !array_push(&ledger->rows, (struct row){.serial = head.serial, .shared = head.shared}))
        return false;

    struct row *row = &ledger->rows.at[ledger->rows.count - 1];

    if (!row->name)
        row->name = strndup(name, head.name_bytes);
    *bytes = name + size;
    return row->name && array_append(&row->entries, name + head.name_bytes, head.entry_count);
}

void ledger_clear(struct ledger *ledger)
{
    array_each (row, &ledger->rows)
        row_free(row);
    array_free(&ledger->rows);
}

static int compare_serials(const void *left, const void *right)
{
    return COMPARE(((const struct row *)left)->serial, ((const struct row *)right)->serial);
}

static int compare_ended_first(const void *left, const void *right)
{
    int order = compare_serials(left, right);

    return order ? order : COMPARE(((const struct row *)right)->ended, ((const struct row *)left)->ended);
}

void ledger_sort(struct ledger *ledger)
{
    uint32_t kept = 0;

    array_sort(&ledger->rows, compare_ended_first);
    array_each (row, &ledger->rows) {
        if (kept && ledger->rows.at[kept - 1].serial == row->serial)
            row_free(row);
        else
            ledger->rows.at[kept++] = *row;
    }
    ledger->rows.count = kept;
}

/* Among the first `sorted` rows, or else appended. */
static struct row *find_or_append(struct ledger *ledger, uint32_t sorted, uint64_t serial)
{
    struct row key = {.serial = serial};
    struct row *row = sorted ? bsearch(&key, ledger->rows.at, sorted, sizeof key, compare_serials) : NULL;

    if (!row && array_push(&ledger->rows, key))
        row = &ledger->rows.at[ledger->rows.count - 1];
    return row;
}

bool ledger_add(struct ledger *into, const struct ledger *from, int sign)
{
    uint32_t sorted = into->rows.count;

    array_each (term, &from->rows) {
        struct row *row = find_or_append(into, sorted, term->serial);

        if (!row || !row_add(row, term, sign))
            return false;
    }
    ledger_sort(into);
    return true;
}

bool ledger_pool(struct ledger *ledger, bool (*chosen)(const struct row *), uint64_t serial)
{
    struct row pooled = {.serial = serial};
    uint32_t kept = 0;
    bool ok = true;

    array_each (row, &ledger->rows) {
        if (row->serial == serial || !chosen(row)) {
            ledger->rows.at[kept++] = *row;
            continue;
        }
        ok = ok && array_append(&pooled.entries, row->entries.at, row->entries.count);
        row_free(row);
    }
    if (kept < ledger->rows.count) {
        ledger->rows.count = kept;
        row_sort(&pooled);
        ok = ok && ledger_add(ledger, &(struct ledger){{&pooled, 1, 1}}, 1);
    }
    row_free(&pooled);
    return ok;
}
