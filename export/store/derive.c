#include "export/store/derive.h"

#include "export/base/search.h"

/* A block's runs that have left it after `executed` instructions, and then also those that left earlier. */
struct block_departure {
    uint32_t executed;
    uint64_t runs;
};

/* One row at a time is spread over `values`, which is all zeros between rows. */
struct derivation {
    struct derived *derived;
    const struct catalog *catalog;
    uint64_t *values;  /* By item. */
    uint64_t *strays;  /* By exit: times it was taken by a thread that had not entered its block. */
    uint32_t *checked; /* By block: the last row, from 1, in which it was checked for those. */
    ARRAY(uint32_t) used, unsolved;
    ARRAY(struct block_departure) departures; /* Of one block, earliest first. */
    bool has_strays, failed;
};

static void use(struct derivation *work, uint32_t item)
{
    work->failed |= !array_push(&work->used, item);
}

static void mark(struct derivation *work, uint32_t item, enum method_mark mark)
{
    work->derived->marks[work->catalog->items.at[item].method] |= (uint8_t)mark;
}

static void spread(struct derivation *work, const struct raw_count *entry)
{
    uint32_t item = entry->kind == PLAIN_COUNTER ? catalog_item(work->catalog, entry->id) : 0;

    if (!item)
        return;

    uint32_t method = work->catalog->items.at[item].method;
    uint8_t marks = work->derived->marks[method];

    if (!(marks & MARK_TOUCHED))
        work->failed |= !array_push(&work->derived->touched, method);
    mark(work, item, MARK_TOUCHED);
    if (catalog_method_of(work->catalog, item)->arcs.count) {
        if (!(marks & MARK_UNSOLVED))
            work->failed |= !array_push(&work->unsolved, method);
        mark(work, item, entry->moving ? MARK_UNSOLVED | MARK_ESTIMATE : MARK_UNSOLVED);
    }
    work->values[item] += entry->value;
    use(work, item);
}

static void solve(struct derivation *work, uint32_t index)
{
    const struct named *method = &work->catalog->named[ID_METHOD].at[index];
    const struct flow_arc *arcs = work->catalog->arcs.at;

    work->derived->marks[index] &= (uint8_t)~MARK_UNSOLVED;
    work->failed |= !flow_solve(arcs + method->arcs.first, method->arcs.count,
                                2 * method->item_counts[ITEM_BLOCK] + 1, work->values);
    span_each (i, method->arcs) {
        uint32_t item = arcs[i].value;

        if (arcs[i].counted)
            continue;
        /* Arcs to the outside may be negative, after setjmp or fork. Others only in an unfinished pass. */
        if ((int64_t)work->values[item] < 0 && work->catalog->items.at[item].kind != ITEM_HIDDEN) {
            work->values[item] = 0;
            mark(work, item, MARK_ESTIMATE);
        }
        use(work, item);
    }
}

/* Clears the work into a row. */
static void gather(struct derivation *work, struct derived_thread *row)
{
    row->counts.count = 0;
    work->failed |= !array_reserve(&row->counts, work->used.count);
    array_each (item, &work->used) {
        if (work->values[*item] && work->catalog->items.at[*item].kind != ITEM_HIDDEN && !work->failed)
            row->counts.at[row->counts.count++] = (struct item_count){*item, work->values[*item]};
        work->values[*item] = 0;
    }
    work->used.count = 0;
}

static bool is_exit(const struct derivation *work, uint32_t item)
{
    return work->catalog->items.at[item].kind == ITEM_EXIT;
}

/*
 * A fiber may enter a block on one thread and take its exit on another. No thread may show more exits than
 * runs, so the excess is set aside here, and adopt_strays() gives it to a thread that has the runs.
 */
static void set_strays_aside(struct derivation *work, uint32_t block, uint32_t row_number)
{
    uint64_t runs = work->values[block];

    if (work->checked[block] == row_number)
        return;
    work->checked[block] = row_number;
    block_each_note (note, work->catalog, block) {
        uint64_t *taken = &work->values[note->item];

        if (!is_exit(work, note->item))
            continue;
        if (*taken > runs) {
            work->strays[note->item] += *taken - runs;
            work->has_strays = true;
            *taken = runs;
        }
        runs -= *taken;
    }
}

static void adopt_strays(struct derivation *work, uint32_t block)
{
    uint64_t spare = work->values[block];

    block_each_note (note, work->catalog, block)
        spare -= is_exit(work, note->item) ? work->values[note->item] : 0;
    block_each_note (note, work->catalog, block) {
        uint64_t adopted = work->strays[note->item] < spare ? work->strays[note->item] : spare;

        if (!adopted)
            continue;
        spare -= adopted;
        work->strays[note->item] -= adopted;
        work->values[note->item] += adopted;
        use(work, note->item);
    }
}

static int compare_departures(const void *a, const void *b)
{
    return COMPARE(((const struct block_departure *)a)->executed,
                   ((const struct block_departure *)b)->executed);
}

static void list_departures(struct derivation *work, uint32_t block)
{
    work->departures.count = 0;
    block_each_note (note, work->catalog, block)
        if (is_exit(work, note->item) && work->values[note->item])
            work->failed |= !array_push(
                &work->departures, (struct block_departure){catalog_record(work->catalog, note->record)->b,
                                                            work->values[note->item]});
    array_sort(&work->departures, compare_departures);
    for (uint32_t i = 1; i < work->departures.count; i++)
        work->departures.at[i].runs += work->departures.at[i - 1].runs;
}

/* The runs that never reached instruction `at`. */
static uint64_t departed_before(const struct derivation *work, uint32_t at)
{
    uint32_t later = search_first(i, work->departures.count, work->departures.at[i].executed > at);

    return later ? work->departures.at[later - 1].runs : 0;
}

static void derive_calls(struct derivation *work, uint32_t block)
{
    bool listed = false;

    block_each_note (note, work->catalog, block) {
        if (work->catalog->items.at[note->item].kind != ITEM_SITE)
            continue;
        if (!listed)
            list_departures(work, block);
        listed = true;
        work->values[note->item] =
            work->values[block] - departed_before(work, catalog_record(work->catalog, note->record)->a);
        use(work, note->item);
    }
}

static void read_counters(struct derivation *work, const struct thread_counts *from,
                          struct derived_thread *row)
{
    array_each (entry, &from->entries)
        spread(work, entry);
    array_each (method, &work->unsolved)
        solve(work, *method);
    work->unsolved.count = 0;
    array_each (item, &work->used)
        if (work->catalog->has_exits && is_exit(work, *item))
            set_strays_aside(work, work->catalog->items.at[*item].exit.block,
                             (uint32_t)(row - work->derived->rows) + 1);
    gather(work, row);
}

static void complete_row(struct derivation *work, struct derived_thread *row)
{
    array_each (count, &row->counts) {
        work->values[count->item] = count->count;
        use(work, count->item);
    }
    array_each (count, &row->counts) {
        if (work->catalog->items.at[count->item].kind != ITEM_BLOCK)
            continue;
        if (work->has_strays)
            adopt_strays(work, count->item);
        derive_calls(work, count->item);
    }
    gather(work, row);
}

static void finish_row(struct derivation *work, struct derived_thread *row)
{
    if (work->has_strays || work->catalog->has_derived_calls)
        complete_row(work, row);
    array_each (count, &row->counts)
        work->derived->totals[count->item] += count->count;
}

bool derive_counts(struct derived *derived, const struct catalog *catalog, const struct raw_counts *raw)
{
    size_t exit_room = catalog->has_exits ? catalog->items.count : 1;
    struct derivation work = {derived, catalog, .values = calloc(catalog->items.count, sizeof *work.values),
                              .strays = calloc(exit_room, sizeof *work.strays),
                              .checked = calloc(exit_room, sizeof *work.checked)};

    *derived = (struct derived){.rows = calloc(raw->rows.count + 1UL, sizeof *derived->rows),
                                .totals = calloc(catalog->items.count, sizeof *derived->totals),
                                .marks = calloc(catalog->named[ID_METHOD].count + 1UL, 1)};
    if (work.values && work.strays && work.checked && derived->rows && derived->totals && derived->marks) {
        derived->row_count = raw->rows.count;
        for (uint32_t i = 0; i < raw->rows.count; i++)
            read_counters(&work, &raw->rows.at[i], &derived->rows[i]);
        for (uint32_t i = 0; i < raw->rows.count; i++)
            finish_row(&work, &derived->rows[i]);
    } else {
        work.failed = true;
    }
    free(work.values);
    free(work.strays);
    free(work.checked);
    array_free(&work.departures);
    array_free(&work.used);
    array_free(&work.unsolved);
    return !work.failed;
}

void derived_free(struct derived *derived)
{
    for (uint32_t i = 0; i < derived->row_count; i++)
        array_free(&derived->rows[i].counts);
    free(derived->rows);
    free(derived->totals);
    free(derived->marks);
    array_free(&derived->touched);
}
