/* Accumulates the filters' values in 128-bit fixed point, and rounds them when a block is complete. */
#include "export/command/disassembly/sums.h"

struct pending_sum {
    __int128 amount;
    bool estimate;
};

struct thread_part {
    uint32_t index, thread;
    uint64_t count;
};

static bool add_column(struct filter_values *values, const struct profile *profile)
{
    if (!array_append(&values->columns, NULL, 1))
        return false;

    struct filter_column *column = &values->columns.at[values->columns.count - 1];
    size_t blocks = (size_t)profile->blocks.count + 1, methods = (size_t)profile->methods.count + 1;

    column->blocks = calloc(blocks, sizeof *column->blocks);
    column->block_estimates = calloc(blocks, sizeof *column->block_estimates);
    column->methods = calloc(methods, sizeof *column->methods);
    column->method_estimates = calloc(methods, sizeof *column->method_estimates);
    column->threads = calloc((size_t)profile->threads.count + 1, sizeof *column->threads);
    return column->blocks && column->block_estimates && column->methods && column->method_estimates &&
           column->threads;
}

void filter_values_free(struct filter_values *values)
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

static bool index_thread_parts(struct sums *sums, const struct profile *profile)
{
    const uint32_t rows[COUNT_KINDS] = {profile->blocks.count, profile->exits.count, profile->sites.count};

    for (uint32_t thread = 0; thread < profile->threads.count; thread++)
        array_each (part, &profile->threads.at[thread].counts)
            if (part->kind != COUNT_EDGE &&
                !array_push(&sums->parts[part->kind], (struct thread_part){part->index, thread, part->count}))
                return false;
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        if (!groups_build(&sums->parts_by_index[kind], &sums->parts[kind], index, rows[kind]))
            return false;
    return true;
}

bool sums_open(struct sums *sums, const struct profile *profile, struct filter_values *values,
               uint32_t filters)
{
    *sums = (struct sums){
        .profile = profile,
        .values = values,
        .pending = calloc((size_t)filters + 1, sizeof *sums->pending),
        .threads = calloc((size_t)profile->threads.count * filters + 1, sizeof *sums->threads),
    };
    for (uint32_t n = 0; n < filters; n++)
        if (!add_column(values, profile))
            return false;
    return sums->pending && sums->threads && index_thread_parts(sums, profile);
}

static void add_product(struct sums *sums, __int128 *sum, uint64_t count, int64_t amount)
{
    sums->overflow |= __builtin_add_overflow(*sum, (__int128)count * amount, sum);
}

static void add_to_pending(struct sums *sums, uint64_t count, const struct weight *weights)
{
    for (uint32_t n = 0; n < sums->values->columns.count; n++) {
        add_product(sums, &sums->pending[n].amount, count, weights[n].amount);
        sums->pending[n].estimate |= weights[n].estimate;
    }
}

static void add_to_thread(struct sums *sums, uint32_t thread, uint64_t count, const struct weight *weights)
{
    size_t filters = sums->values->columns.count;

    for (size_t n = 0; n < filters; n++)
        add_product(sums, &sums->threads[thread * filters + n], count, weights[n].amount);
}

void sums_add_count(struct sums *sums, enum count_kind kind, uint32_t index, uint64_t count,
                    const struct weight *weights)
{
    const struct groups *groups = &sums->parts_by_index[kind];

    add_to_pending(sums, count, weights);
    span_each (n, group_of(groups, index)) {
        const struct thread_part *part = &sums->parts[kind].at[groups->rows[n]];

        add_to_thread(sums, part->thread, part->count, weights);
    }
}

void sums_add_call(struct sums *sums, const struct profile_call *call, const struct weight *weights)
{
    add_to_pending(sums, call->calls, weights);
    if (call->thread != NONE)
        add_to_thread(sums, call->thread, call->calls, weights);
}

/* A sum is negative if a pause or zeroing fell between a block's entry and its exit. */
static __int128 rounded(struct sums *sums, __int128 amount)
{
    __int128 whole = amount / WEIGHT_ONE + amount % WEIGHT_ONE * 2 / WEIGHT_ONE;

    sums->overflow |= whole > UINT64_MAX;
    return whole;
}

static void add_clamped(struct sums *sums, uint64_t *value, __int128 change)
{
    change += *value;
    sums->overflow |= change > UINT64_MAX;
    *value = change < 0 ? 0 : (uint64_t)change;
}

void sums_flush(struct sums *sums, uint32_t method, uint32_t block)
{
    for (uint32_t n = 0; n < sums->values->columns.count; n++) {
        struct filter_column *column = &sums->values->columns.at[n];
        struct pending_sum sum = sums->pending[n];
        __int128 change = rounded(sums, sum.amount);

        if (!sum.amount && !sum.estimate)
            continue;
        sums->pending[n] = (struct pending_sum){0};
        if (block != NONE) {
            add_clamped(sums, &column->blocks[block], change);
            column->block_estimates[block] |= sum.estimate;
            change = column->blocks[block];
        }
        add_clamped(sums, &column->methods[method], change);
        column->method_estimates[method] |= sum.estimate;
        column->estimate |= sum.estimate;
    }
}

bool sums_close(struct sums *sums)
{
    size_t filters = sums->values->columns.count;

    for (size_t n = 0; n < filters; n++) {
        struct filter_column *column = &sums->values->columns.at[n];

        for (uint32_t method = 0; method < sums->profile->methods.count; method++)
            add_clamped(sums, &column->all, column->methods[method]);
        for (uint32_t thread = 0; thread < sums->profile->threads.count; thread++)
            add_clamped(sums, &column->threads[thread], rounded(sums, sums->threads[thread * filters + n]));
    }
    return !sums->overflow;
}

void sums_free(struct sums *sums)
{
    free(sums->pending);
    free(sums->threads);
    for (int kind = 0; kind < COUNT_KINDS; kind++) {
        array_free(&sums->parts[kind]);
        groups_free(&sums->parts_by_index[kind]);
    }
}
