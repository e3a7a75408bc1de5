/*
 * A fiber may begin an activation on one thread and finish it on another. Each thread's counters alone then
 * give impossible counts, such as a negative one or an exit with no run, although their sum is right. So
 * threads are solved apart, and what is impossible in one is then moved to another that has room for it.
 */
#include "export/store/derive.h"

#include "export/base/search.h"
#include "export/store/keyed.h"

/* How many runs of a block left it with at most `executed` instructions run. */
struct block_departure {
    uint32_t executed;
    uint64_t runs;
};

/* One thread at a time is spread over `values`, which is all zeros between threads. */
struct derivation {
    struct derived *derived;
    const struct catalog *catalog;
    uint64_t *values;  /* By item. */
    uint64_t *surplus; /* By item: what was taken from one thread and is yet to be settled with another. */
    ARRAY(uint32_t) used, unsolved;
    ARRAY(struct block_departure) departures; /* Of one block, earliest first. */
    bool has_negatives, has_stray_exits, failed;
};

static void use(struct derivation *work, uint32_t item)
{
    work->failed |= !array_push(&work->used, item);
}

static uint8_t *marks_of(const struct derivation *work, uint32_t item)
{
    return &work->derived->marks[work->catalog->items.at[item].method];
}

static bool is_a(const struct derivation *work, uint32_t item, enum item_kind kind)
{
    return work->catalog->items.at[item].kind == kind;
}

/* Moves `values` into a thread's list. */
static void gather(struct derivation *work, struct derived_thread *thread)
{
    thread->counts.count = 0;
    work->failed |= !array_reserve(&thread->counts, work->used.count);
    array_each (item, &work->used) {
        if (work->values[*item] && !is_a(work, *item, ITEM_HIDDEN) && !work->failed)
            thread->counts.at[thread->counts.count++] = (struct item_count){*item, work->values[*item]};
        work->values[*item] = 0;
    }
    work->used.count = 0;
}

/* Calls `change` for each item of one kind that each thread counted, with that thread's counts in `values`.
 */
static void change_each(struct derivation *work, void (*change)(struct derivation *, uint32_t item),
                        enum item_kind kind)
{
    for (uint32_t i = 0; i < work->derived->thread_count; i++) {
        struct derived_thread *thread = &work->derived->threads[i];

        array_each (count, &thread->counts) {
            work->values[count->item] = count->count;
            use(work, count->item);
        }
        array_each (count, &thread->counts)
            if (is_a(work, count->item, kind))
                change(work, count->item);
        gather(work, thread);
    }
}

/* ---- Plans ---- */

static void spread(struct derivation *work, uint32_t item, uint64_t value)
{
    uint32_t method = work->catalog->items.at[item].method;
    uint8_t *marks = marks_of(work, item);

    if (!(*marks & MARK_TOUCHED))
        work->failed |= !array_push(&work->derived->touched, method);
    *marks |= MARK_TOUCHED;
    if (catalog_method_of(work->catalog, item)->arcs.count && !(*marks & MARK_UNSOLVED)) {
        work->failed |= !array_push(&work->unsolved, method);
        *marks |= MARK_UNSOLVED;
    }
    work->values[item] += value;
    use(work, item);
}

/* A side trace's entry also counts the exit that leads to it. */
static void spread_to_linked_exit(struct derivation *work, uint32_t block, uint64_t value)
{
    item_each_note (note, work->catalog, block) {
        const struct log_record *record = catalog_record(work->catalog, note->record);
        uint32_t exit = record->type == LOG_ENTERED_BY ? catalog_item(work->catalog, record->a) : 0;

        if (is_a(work, exit, ITEM_EXIT))
            spread(work, exit, value);
    }
}

static void sum_exits(struct derivation *work, uint32_t sum)
{
    item_each_note (note, work->catalog, work->catalog->items.at[sum].edge.from)
        if (is_a(work, note->item, ITEM_EXIT))
            work->values[sum] += work->values[note->item];
    if (work->values[sum])
        use(work, sum);
}

static void solve(struct derivation *work, uint32_t index, enum derive_mode mode)
{
    const struct named *method = &work->catalog->named.at[index];
    const struct flow_arc *arcs = work->catalog->arcs.at;

    work->derived->marks[index] &= (uint8_t)~MARK_UNSOLVED;
    span_each (i, method->arcs)
        if (arcs[i].sums_exits)
            sum_exits(work, arcs[i].value);
    work->failed |= !flow_solve(arcs + method->arcs.first, method->arcs.count,
                                2 * method->item_counts[ITEM_BLOCK] + 1, work->values);
    span_each (i, method->arcs) {
        uint32_t item = arcs[i].value;

        if (arcs[i].counted)
            continue;
        /* Arcs to the outside, which are hidden, may rightly be negative after setjmp or fork. */
        if (mode == DERIVE_CONSISTENT && (int64_t)work->values[item] < 0 && !is_a(work, item, ITEM_HIDDEN)) {
            work->surplus[item] -= work->values[item];
            work->values[item] = 0;
            work->has_negatives = true;
        }
        use(work, item);
    }
}

static void solve_thread(struct derivation *work, const struct thread_counts *counts,
                         struct derived_thread *thread, enum derive_mode mode)
{
    struct span plain = keyed_of_kind(counts, PLAIN_COUNTER);

    span_each (i, plain) {
        uint32_t item = catalog_item(work->catalog, tag_counter(counts->entries.at[i].tag));

        if (!item || is_a(work, item, ITEM_STAT))
            continue;
        spread(work, item, counts->entries.at[i].value);
        if (catalog_method_of(work->catalog, item)->is_entered_by_exit)
            spread_to_linked_exit(work, item, counts->entries.at[i].value);
    }
    array_each (method, &work->unsolved)
        solve(work, *method, mode);
    work->unsolved.count = 0;
    gather(work, thread);
}

/* Takes what some threads lacked from those that have too much. What is left over was negative in the sum. */
static void settle_negatives(struct derivation *work)
{
    for (uint32_t i = 0; i < work->derived->thread_count; i++) {
        struct derived_thread *thread = &work->derived->threads[i];

        array_each (count, &thread->counts) {
            uint64_t taken = MIN(count->count, work->surplus[count->item]);

            work->surplus[count->item] -= taken;
            work->values[count->item] = count->count - taken;
            use(work, count->item);
        }
        gather(work, thread);
    }
    for (uint32_t item = 1; item < work->catalog->items.count; item++) {
        if (work->surplus[item])
            *marks_of(work, item) |= MARK_BELOW_ZERO;
        work->surplus[item] = 0;
    }
}

/* ---- Exits ---- */

/* Each exit uses up runs of its block, and restore_runs() puts them back. */
static void set_stray_exits_aside(struct derivation *work, uint32_t exit)
{
    uint64_t *runs = &work->values[work->catalog->items.at[exit].exit.block], *taken = &work->values[exit];

    if (*taken > *runs) {
        work->surplus[exit] += *taken - *runs;
        work->has_stray_exits = true;
        *taken = *runs;
    }
    *runs -= *taken;
}

static void restore_runs(struct derivation *work, uint32_t exit)
{
    uint32_t block = work->catalog->items.at[exit].exit.block;

    work->values[block] += work->values[exit];
    use(work, block);
}

/* The block's value is the runs that have no exit yet. */
static void adopt_stray_exits(struct derivation *work, uint32_t block)
{
    item_each_note (note, work->catalog, block) {
        uint64_t adopted =
            is_a(work, note->item, ITEM_EXIT) ? MIN(work->surplus[note->item], work->values[block]) : 0;

        if (!adopted)
            continue;
        work->surplus[note->item] -= adopted;
        work->values[block] -= adopted;
        work->values[note->item] += adopted;
        use(work, note->item);
    }
}

static void settle_exits(struct derivation *work)
{
    change_each(work, set_stray_exits_aside, ITEM_EXIT);
    if (work->has_stray_exits)
        change_each(work, adopt_stray_exits, ITEM_BLOCK);
    change_each(work, restore_runs, ITEM_EXIT);
}

/* ---- Calls ---- */

static int compare_departures(const void *a, const void *b)
{
    return COMPARE(((const struct block_departure *)a)->executed,
                   ((const struct block_departure *)b)->executed);
}

static void list_departures(struct derivation *work, uint32_t block)
{
    work->departures.count = 0;
    item_each_note (note, work->catalog, block) {
        struct block_departure departure = {catalog_record(work->catalog, note->record)->b,
                                            work->values[note->item]};

        if (departure.runs && is_a(work, note->item, ITEM_EXIT))
            work->failed |= !array_push(&work->departures, departure);
    }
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

    item_each_note (note, work->catalog, block) {
        if (!is_a(work, note->item, ITEM_SITE))
            continue;
        if (!listed)
            list_departures(work, block);
        listed = true;
        work->values[note->item] =
            work->values[block] - departed_before(work, catalog_record(work->catalog, note->record)->a);
        use(work, note->item);
    }
}

/* ---- The whole ---- */

static void derive_all(struct derivation *work, const struct raw_counts *raw, enum derive_mode mode)
{
    struct derived *derived = work->derived;

    derived->thread_count = raw->threads.count;
    for (uint32_t i = 0; i < derived->thread_count; i++)
        solve_thread(work, &raw->threads.at[i], &derived->threads[i], mode);
    if (work->has_negatives)
        settle_negatives(work);
    if (mode == DERIVE_CONSISTENT && work->catalog->has_exits)
        settle_exits(work);
    if (work->catalog->has_derived_calls)
        change_each(work, derive_calls, ITEM_BLOCK);
    for (uint32_t i = 0; i < derived->thread_count; i++)
        array_each (count, &derived->threads[i].counts)
            derived->totals[count->item] += count->count;
}

bool derive_counts(struct derived *derived, const struct catalog *catalog, const struct raw_counts *raw,
                   enum derive_mode mode)
{
    struct derivation work = {derived, catalog, .values = calloc(catalog->items.count, sizeof *work.values),
                              .surplus = calloc(catalog->items.count, sizeof *work.surplus)};

    *derived = (struct derived){.threads = calloc(raw->threads.count + 1UL, sizeof *derived->threads),
                                .totals = calloc(catalog->items.count, sizeof *derived->totals),
                                .marks = calloc(catalog->named.count, sizeof *derived->marks)};
    work.failed = !work.values || !work.surplus || !derived->threads || !derived->totals || !derived->marks;
    if (!work.failed)
        derive_all(&work, raw, mode);
    free(work.values);
    free(work.surplus);
    array_free(&work.departures);
    array_free(&work.used);
    array_free(&work.unsolved);
    return !work.failed;
}

void derived_free(struct derived *derived)
{
    for (uint32_t i = 0; i < derived->thread_count; i++)
        array_free(&derived->threads[i].counts);
    free(derived->threads);
    free(derived->totals);
    free(derived->marks);
    array_free(&derived->touched);
}

static void add_item_to_totals(cost totals[THREAD_TOTALS], const struct catalog *catalog,
                               struct item_count count)
{
    const struct catalog_item *item = &catalog->items.at[count.item];
    uint32_t operand = catalog_record(catalog, item->record)->b;

    if (item->kind == ITEM_BLOCK) {
        totals[TOTAL_BLOCK_RUNS] += count.count;
        totals[TOTAL_INSTRUCTIONS] += (cost)count.count * operand;
    } else if (item->kind == ITEM_EXIT) {
        uint32_t block_size = catalog_record(catalog, catalog->items.at[item->exit.block].record)->b;

        totals[TOTAL_INSTRUCTIONS] -= (cost)count.count * (block_size - operand);
    } else if (item->kind == ITEM_SITE &&
               named_is_helper(&catalog->named.at[catalog_index(catalog, operand)])) {
        totals[TOTAL_HELPER_CALLS] += count.count;
    }
}

void derive_totals(cost totals[THREAD_TOTALS], const struct catalog *catalog,
                   const struct derived_thread *thread, const struct thread_counts *counts)
{
    struct span indirect = keyed_of_kind(counts, KEYED_INDIRECT_CALLS);

    for (unsigned total = 0; total < THREAD_TOTALS; total++)
        totals[total] = thread_counts_get(counts, TAG(KEYED_TOTAL, 0), total);
    array_each (count, &thread->counts)
        add_item_to_totals(totals, catalog, *count);
    span_each (i, indirect)
        if (callee_is_helper(counts->entries.at[i].key))
            totals[TOTAL_HELPER_CALLS] += counts->entries.at[i].value;
}
