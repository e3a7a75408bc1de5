#include "export/store/reckon.h"

/* A block's runs that have left it after `executed` instructions, and then also those that left earlier. */
struct departure {
    uint32_t executed;
    uint64_t runs;
};

/* One row at a time is spread over `values`, which is all zeros between rows. */
struct desk {
    struct reckoning *reckoning;
    const struct catalog *catalog;
    uint64_t *values;  /* By item. */
    uint64_t *strays;  /* By exit: times it was taken by a thread that had not entered its block. */
    uint32_t *checked; /* By block: the last row, from 1, in which it was checked for those. */
    ARRAY(uint32_t) used, unsolved;
    ARRAY(struct departure) departures; /* Of one block, earliest first. */
    bool has_strays, failed;
};

static void use(struct desk *desk, uint32_t item)
{
    desk->failed |= !array_push(&desk->used, item);
}

static void mark(struct desk *desk, uint32_t item, enum method_mark mark)
{
    desk->reckoning->marks[desk->catalog->items.at[item].method] |= (uint8_t)mark;
}

static void spread(struct desk *desk, const struct entry *entry)
{
    uint32_t item = entry->kind == ENTRY_COUNTER ? catalog_item(desk->catalog, entry->id) : 0;

    if (!item)
        return;

    uint32_t method = desk->catalog->items.at[item].method;
    uint8_t marks = desk->reckoning->marks[method];

    if (!(marks & MARK_TOUCHED))
        desk->failed |= !array_push(&desk->reckoning->touched, method);
    mark(desk, item, MARK_TOUCHED);
    if (catalog_method_of(desk->catalog, item)->arcs.count) {
        if (!(marks & MARK_UNSOLVED))
            desk->failed |= !array_push(&desk->unsolved, method);
        mark(desk, item, entry->moving ? MARK_UNSOLVED | MARK_ESTIMATE : MARK_UNSOLVED);
    }
    desk->values[item] += entry->value;
    use(desk, item);
}

static void solve(struct desk *desk, uint32_t index)
{
    const struct named *method = &desk->catalog->named[ID_METHOD].at[index];
    const struct flow_arc *arcs = desk->catalog->arcs.at;

    desk->reckoning->marks[index] &= (uint8_t)~MARK_UNSOLVED;
    desk->failed |= !flow_solve(arcs + method->arcs.first, method->arcs.count,
                                2 * method->item_counts[ITEM_BLOCK] + 1, desk->values);
    span_each (i, method->arcs) {
        uint32_t item = arcs[i].value;

        if (arcs[i].counted)
            continue;
        /* Arcs to the outside may be negative, after setjmp or fork. Others only in an unfinished pass. */
        if ((int64_t)desk->values[item] < 0 && desk->catalog->items.at[item].kind != ITEM_HIDDEN) {
            desk->values[item] = 0;
            mark(desk, item, MARK_ESTIMATE);
        }
        use(desk, item);
    }
}

/* Clears the desk into a row. */
static void gather(struct desk *desk, struct reckoned_row *row)
{
    row->counts.count = 0;
    desk->failed |= !array_reserve(&row->counts, desk->used.count);
    array_each (item, &desk->used) {
        if (desk->values[*item] && desk->catalog->items.at[*item].kind != ITEM_HIDDEN && !desk->failed)
            row->counts.at[row->counts.count++] = (struct item_count){*item, desk->values[*item]};
        desk->values[*item] = 0;
    }
    desk->used.count = 0;
}

static bool is_exit(const struct desk *desk, uint32_t item)
{
    return desk->catalog->items.at[item].kind == ITEM_EXIT;
}

/*
 * A fiber may enter a block on one thread and take its exit on another. No thread may show more exits than
 * runs, so the excess is set aside here, and adopt_strays() gives it to a thread that has the runs.
 */
static void set_strays_aside(struct desk *desk, uint32_t block, uint32_t row_number)
{
    uint64_t runs = desk->values[block];

    if (desk->checked[block] == row_number)
        return;
    desk->checked[block] = row_number;
    block_each_note (note, desk->catalog, block) {
        uint64_t *taken = &desk->values[note->item];

        if (!is_exit(desk, note->item))
            continue;
        if (*taken > runs) {
            desk->strays[note->item] += *taken - runs;
            desk->has_strays = true;
            *taken = runs;
        }
        runs -= *taken;
    }
}

static void adopt_strays(struct desk *desk, uint32_t block)
{
    uint64_t spare = desk->values[block];

    block_each_note (note, desk->catalog, block)
        spare -= is_exit(desk, note->item) ? desk->values[note->item] : 0;
    block_each_note (note, desk->catalog, block) {
        uint64_t adopted = desk->strays[note->item] < spare ? desk->strays[note->item] : spare;

        if (!adopted)
            continue;
        spare -= adopted;
        desk->strays[note->item] -= adopted;
        desk->values[note->item] += adopted;
        use(desk, note->item);
    }
}

static int compare_departures(const void *a, const void *b)
{
    return COMPARE(((const struct departure *)a)->executed, ((const struct departure *)b)->executed);
}

static void list_departures(struct desk *desk, uint32_t block)
{
    desk->departures.count = 0;
    block_each_note (note, desk->catalog, block)
        if (is_exit(desk, note->item) && desk->values[note->item])
            desk->failed |= !array_push(
                &desk->departures,
                (struct departure){catalog_record(desk->catalog, note->record)->b, desk->values[note->item]});
    array_sort(&desk->departures, compare_departures);
    for (uint32_t i = 1; i < desk->departures.count; i++)
        desk->departures.at[i].runs += desk->departures.at[i - 1].runs;
}

/* The runs that never reached instruction `at`. */
static uint64_t departed_before(const struct desk *desk, uint32_t at)
{
    uint32_t low = 0, high = desk->departures.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (desk->departures.at[middle].executed <= at)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? desk->departures.at[low - 1].runs : 0;
}

static void derive_calls(struct desk *desk, uint32_t block)
{
    bool listed = false;

    block_each_note (note, desk->catalog, block) {
        if (desk->catalog->items.at[note->item].kind != ITEM_SITE)
            continue;
        if (!listed)
            list_departures(desk, block);
        listed = true;
        desk->values[note->item] =
            desk->values[block] - departed_before(desk, catalog_record(desk->catalog, note->record)->a);
        use(desk, note->item);
    }
}

static void read_counters(struct desk *desk, const struct row *from, struct reckoned_row *row)
{
    array_each (entry, &from->entries)
        spread(desk, entry);
    array_each (method, &desk->unsolved)
        solve(desk, *method);
    desk->unsolved.count = 0;
    array_each (item, &desk->used)
        if (desk->catalog->has_exits && is_exit(desk, *item))
            set_strays_aside(desk, desk->catalog->items.at[*item].exit.block,
                             (uint32_t)(row - desk->reckoning->rows) + 1);
    gather(desk, row);
}

static void complete_row(struct desk *desk, struct reckoned_row *row)
{
    array_each (count, &row->counts) {
        desk->values[count->item] = count->count;
        use(desk, count->item);
    }
    array_each (count, &row->counts) {
        if (desk->catalog->items.at[count->item].kind != ITEM_BLOCK)
            continue;
        if (desk->has_strays)
            adopt_strays(desk, count->item);
        derive_calls(desk, count->item);
    }
    gather(desk, row);
}

static void finish_row(struct desk *desk, struct reckoned_row *row)
{
    if (desk->has_strays || desk->catalog->has_derived_calls)
        complete_row(desk, row);
    array_each (count, &row->counts)
        desk->reckoning->totals[count->item] += count->count;
}

bool reckon(struct reckoning *reckoning, const struct catalog *catalog, const struct ledger *ledger)
{
    size_t exit_room = catalog->has_exits ? catalog->items.count : 1;
    struct desk desk = {reckoning, catalog, .values = calloc(catalog->items.count, sizeof *desk.values),
                        .strays = calloc(exit_room, sizeof *desk.strays),
                        .checked = calloc(exit_room, sizeof *desk.checked)};

    *reckoning = (struct reckoning){.rows = calloc(ledger->rows.count + 1UL, sizeof *reckoning->rows),
                                    .totals = calloc(catalog->items.count, sizeof *reckoning->totals),
                                    .marks = calloc(catalog->named[ID_METHOD].count + 1UL, 1)};
    if (desk.values && desk.strays && desk.checked && reckoning->rows && reckoning->totals &&
        reckoning->marks) {
        reckoning->row_count = ledger->rows.count;
        for (uint32_t i = 0; i < ledger->rows.count; i++)
            read_counters(&desk, &ledger->rows.at[i], &reckoning->rows[i]);
        for (uint32_t i = 0; i < ledger->rows.count; i++)
            finish_row(&desk, &reckoning->rows[i]);
    } else {
        desk.failed = true;
    }
    free(desk.values);
    free(desk.strays);
    free(desk.checked);
    array_free(&desk.departures);
    array_free(&desk.used);
    array_free(&desk.unsolved);
    return !desk.failed;
}

void reckoning_free(struct reckoning *reckoning)
{
    for (uint32_t i = 0; i < reckoning->row_count; i++)
        array_free(&reckoning->rows[i].counts);
    free(reckoning->rows);
    free(reckoning->totals);
    free(reckoning->marks);
    array_free(&reckoning->touched);
}
