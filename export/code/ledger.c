#include "export/code/ledger.h"

struct sum {
    __int128 amount;
    bool estimate;
};

struct thread_count {
    uint32_t index, thread;
    uint64_t count;
};

static bool add_column(struct counter_values *values, const struct profile *profile)
{
    if (!array_append(&values->columns, NULL, 1))
        return false;

    struct counter_column *column = &values->columns.at[values->columns.count - 1];
    size_t blocks = (size_t)profile->blocks.count + 1, methods = (size_t)profile->methods.count + 1;

    column->blocks = calloc(blocks, sizeof *column->blocks);
    column->block_estimates = calloc(blocks, sizeof *column->block_estimates);
    column->methods = calloc(methods, sizeof *column->methods);
    column->method_estimates = calloc(methods, sizeof *column->method_estimates);
    column->threads = calloc((size_t)profile->threads.count + 1, sizeof *column->threads);
    return column->blocks && column->block_estimates && column->methods && column->method_estimates &&
           column->threads;
}

void counter_values_free(struct counter_values *values)
{
    array_each (column, &values->columns) {
        free(column->blocks);
        free(column->block_estimates);
        free(column->methods);
        free(column->method_estimates);
        free(column->threads);
    }
    array_free(&values->columns);
}

static bool index_cells(struct ledger *ledger, const struct profile *profile)
{
    const uint32_t rows[CELL_KINDS] = {profile->blocks.count, profile->exits.count, profile->sites.count};

    for (uint32_t thread = 0; thread < profile->threads.count; thread++)
        array_each (cell, &profile->threads.at[thread].cells)
            if (cell->kind != CELL_EDGE &&
                !array_push(&ledger->cells[cell->kind],
                            (struct thread_count){cell->index, thread, cell->count}))
                return false;
    for (int kind = 0; kind < CELL_KINDS; kind++)
        if (!groups_build(&ledger->cells_by_index[kind], &ledger->cells[kind], index, rows[kind]))
            return false;
    return true;
}

bool ledger_open(struct ledger *ledger, const struct profile *profile, struct counter_values *values,
                 uint32_t counters)
{
    *ledger = (struct ledger){
        .profile = profile,
        .values = values,
        .open = calloc((size_t)counters + 1, sizeof *ledger->open),
        .threads = calloc((size_t)profile->threads.count * counters + 1, sizeof *ledger->threads),
    };
    for (uint32_t n = 0; n < counters; n++)
        if (!add_column(values, profile))
            return false;
    return ledger->open && ledger->threads && index_cells(ledger, profile);
}

static void add_product(struct ledger *ledger, __int128 *sum, uint64_t count, int64_t amount)
{
    ledger->overflow |= __builtin_add_overflow(*sum, (__int128)count * amount, sum);
}

static void add_to_open(struct ledger *ledger, uint64_t count, const struct weight *weights)
{
    for (uint32_t n = 0; n < ledger->values->columns.count; n++) {
        add_product(ledger, &ledger->open[n].amount, count, weights[n].amount);
        ledger->open[n].estimate |= weights[n].estimate;
    }
}

static void add_to_thread(struct ledger *ledger, uint32_t thread, uint64_t count,
                          const struct weight *weights)
{
    size_t counters = ledger->values->columns.count;

    for (size_t n = 0; n < counters; n++)
        add_product(ledger, &ledger->threads[thread * counters + n], count, weights[n].amount);
}

void ledger_add_cell(struct ledger *ledger, enum cell_kind kind, uint32_t index, uint64_t count,
                     const struct weight *weights)
{
    const struct groups *groups = &ledger->cells_by_index[kind];

    add_to_open(ledger, count, weights);
    span_each (n, group_of(groups, index)) {
        const struct thread_count *part = &ledger->cells[kind].at[groups->rows[n]];

        add_to_thread(ledger, part->thread, part->count, weights);
    }
}

void ledger_add_call(struct ledger *ledger, const struct profile_call *call, const struct weight *weights)
{
    add_to_open(ledger, call->calls, weights);
    if (call->thread != NONE)
        add_to_thread(ledger, call->thread, call->calls, weights);
}

/* A sum is negative if a pause or zeroing fell between a block's entry and its exit. */
static __int128 rounded(struct ledger *ledger, __int128 amount)
{
    __int128 whole = amount / WEIGHT_ONE + amount % WEIGHT_ONE * 2 / WEIGHT_ONE;

    ledger->overflow |= whole > UINT64_MAX;
    return whole;
}

static void credit(struct ledger *ledger, uint64_t *value, __int128 change)
{
    change += *value;
    ledger->overflow |= change > UINT64_MAX;
    *value = change < 0 ? 0 : (uint64_t)change;
}

void ledger_post(struct ledger *ledger, uint32_t method, uint32_t block)
{
    for (uint32_t n = 0; n < ledger->values->columns.count; n++) {
        struct counter_column *column = &ledger->values->columns.at[n];
        struct sum sum = ledger->open[n];
        __int128 change = rounded(ledger, sum.amount);

        if (!sum.amount && !sum.estimate)
            continue;
        ledger->open[n] = (struct sum){0};
        if (block != NONE) {
            credit(ledger, &column->blocks[block], change);
            column->block_estimates[block] |= sum.estimate;
            change = column->blocks[block];
        }
        credit(ledger, &column->methods[method], change);
        column->method_estimates[method] |= sum.estimate;
        column->estimate |= sum.estimate;
    }
}

bool ledger_close(struct ledger *ledger)
{
    size_t counters = ledger->values->columns.count;

    for (size_t n = 0; n < counters; n++) {
        struct counter_column *column = &ledger->values->columns.at[n];

        for (uint32_t method = 0; method < ledger->profile->methods.count; method++)
            credit(ledger, &column->all, column->methods[method]);
        for (uint32_t thread = 0; thread < ledger->profile->threads.count; thread++)
            credit(ledger, &column->threads[thread], rounded(ledger, ledger->threads[thread * counters + n]));
    }
    return !ledger->overflow;
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->open);
    free(ledger->threads);
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        array_free(&ledger->cells[kind]);
        groups_free(&ledger->cells_by_index[kind]);
    }
}
