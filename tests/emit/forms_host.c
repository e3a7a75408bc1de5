/*
 * forms_host THREADS [threads|contexts|unattached]
 *
 * Walks a random program one instruction at a time, with a method for each form of hook, and prints what it
 * saw as lines of: table, row, column, count.
 */
#include "tests/emit/thunk.h"
#include "tests/support/random.h"

#include <iprof/context.h>
#include <iprof/control.h>
#include <iprof/inline.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

enum {
    BLOCKS = 12,
    LONGEST = 9,
    OPCODES = 5,
    MOST_THREADS = 64,
    STEPS = 200000
};
enum hook {
    ENTER,
    CALL,
    EXIT,
    EDGE,
    HOOKS
};
enum column {
    BLOCK_RUNS,
    INSTRUCTIONS,
    HELPER_CALLS,
    COLUMNS
};

static iprof_hook *preserving_hook;

static void preserving(uint32_t id)
{
    preserving_hook(id);
}

static const struct form {
    const char *name;
    void (*hooks[HOOKS])(uint32_t); /* Or else it is emitted. */
    iprof_emit_options options;
} forms[] = {
    {"thread_local", .options = {.addressing = IPROF_THREAD_LOCAL}},
    {"thread_local_flags", .options = {.preserve_flags = true}},
    {"thread_local_plain", .options = {.no_signal_handlers = true}},
    {"pinned", .options = {.addressing = IPROF_PINNED}},
    {"pinned_flags", .options = {.addressing = IPROF_PINNED, .preserve_flags = true}},
    {"pinned_plain", .options = {.addressing = IPROF_PINNED, .no_signal_handlers = true}},
    {"indirect", .options = {.addressing = IPROF_INDIRECT}},
    {"indirect_saved", .options = {.addressing = IPROF_INDIRECT, .save_scratch = true}},
#if defined(__x86_64__)
    {"gs", .options = {.addressing = IPROF_GS}},
    {"gs_flags", .options = {.addressing = IPROF_GS, .preserve_flags = true}},
#endif
    {"preserving", .hooks = {preserving, preserving, preserving, preserving}},
    {"call", .hooks = {iprof_block_enter, iprof_site_call, iprof_exit_take, iprof_edge_take}},
    {"inline", .hooks = {iprof_block_enter_inline, iprof_site_call_inline, iprof_exit_take_inline,
                         iprof_edge_take_inline}},
};

#define FORMS (sizeof forms / sizeof *forms)

static struct block {
    uint32_t size, opcodes[LONGEST];
    uint32_t may_call_at, always_calls_at, may_exit_at; /* Instructions. */
    uint32_t ids[HOOKS];
    thunk *thunks[HOOKS];
} blocks[FORMS][BLOCKS];

static struct worker {
    char name[16];
    pthread_t thread;
    iprof_context *context;
    uint64_t counts[FORMS][COLUMNS], opcodes[OPCODES], hooks[FORMS][BLOCKS][HOOKS];
} workers[MOST_THREADS];

static uint32_t thread_count;
static bool in_contexts, unattached;
static pthread_barrier_t start;

static const char *opcode_name(uint32_t opcode)
{
    return (const char *[]){"load", "store", "add", "shift", "test"}[opcode];
}

static void register_block(struct block *block, iprof_method_id method, uint64_t *seed)
{
    iprof_opcode_id opcodes[LONGEST];
    iprof_helper_id helper = iprof_helper_register("helper");

    block->size = 1 + random_below(seed, LONGEST);
    block->may_call_at = random_below(seed, block->size);
    block->always_calls_at = random_below(seed, block->size);
    block->may_exit_at = random_below(seed, block->size);
    for (uint32_t i = 0; i < block->size; i++)
        opcodes[i] = iprof_opcode_register(opcode_name(block->opcodes[i] = random_below(seed, OPCODES)));
    block->ids[ENTER] = iprof_block_register(method, block->size);
    block->ids[CALL] = iprof_site_register(block->ids[ENTER], helper);
    block->ids[EXIT] = iprof_exit_register(block->ids[ENTER], block->may_exit_at);
    iprof_block_set_opcodes(block->ids[ENTER], opcodes, block->size);
    iprof_block_always_calls(block->ids[ENTER], block->always_calls_at, helper);
}

static void compile(const struct form *form, struct block *block, uint64_t *seed)
{
    static emitter_function *const emitters[] = {iprof_emit_block_enter, iprof_emit_site_call,
                                                 iprof_emit_exit_take, iprof_emit_edge_take};
    iprof_method_id method = iprof_method_register(form->name);
    uint8_t *code = executable_memory(BLOCKS * HOOKS * THUNK_BYTES);
    iprof_emit_options options = form->options;

    if (options.addressing == IPROF_GS && !has_gs())
        options.addressing = IPROF_THREAD_LOCAL;
    for (uint32_t i = 0; i < BLOCKS; i++)
        register_block(&block[i], method, seed);
    for (uint32_t i = 0; i < BLOCKS; i++) {
        block[i].ids[EDGE] = iprof_edge_register(block[i].ids[ENTER], block[(i + 1) % BLOCKS].ids[ENTER]);
        for (enum hook hook = 0; hook < HOOKS && !form->hooks[0]; hook++, code += THUNK_BYTES)
            block[i].thunks[hook] =
                make_thunk(code, emitters[hook], block[i].ids[hook], options, hook == ENTER && !unattached);
    }
}

static void fire(struct worker *worker, size_t form, uint32_t i, enum hook hook)
{
    const struct block *block = &blocks[form][i];
    iprof_addressing addressing = forms[form].options.addressing;
    uint64_t *base = addressing == IPROF_PINNED || addressing == IPROF_INDIRECT
                         ? iprof_context_base(worker->context)
                         : NULL;

    if (block->thunks[hook])
        block->thunks[hook](addressing == IPROF_INDIRECT ? (uint64_t *)&base : base);
    else
        forms[form].hooks[hook](block->ids[hook]);
    worker->hooks[form][i][hook]++;
}

/* Returns the next block. */
static uint32_t run_block(struct worker *worker, size_t form, uint32_t i, uint64_t *seed)
{
    const struct block *block = &blocks[form][i];
    uint64_t *counts = worker->counts[form];

    fire(worker, form, i, ENTER);
    counts[BLOCK_RUNS]++;
    for (uint32_t at = 0; at < block->size; at++) {
        if (at == block->may_exit_at && random_below(seed, 4) == 0) {
            fire(worker, form, i, EXIT);
            return random_below(seed, BLOCKS);
        }
        counts[INSTRUCTIONS]++;
        worker->opcodes[block->opcodes[at]]++;
        counts[HELPER_CALLS] += at == block->always_calls_at;
        if (at == block->may_call_at && random_below(seed, 2) == 0) {
            fire(worker, form, i, CALL);
            counts[HELPER_CALLS]++;
        }
    }
    fire(worker, form, i, EDGE);
    return (i + 1) % BLOCKS;
}

/* Each worker starts with a different form, so that each form gets to attach a thread. */
static void *work(void *data)
{
    struct worker *worker = data;
    uint64_t seed = (uint64_t)(worker - workers);
    size_t form_count = unattached ? 3 : FORMS;

    if (in_contexts)
        iprof_context_switch(worker->context = iprof_context_new(worker->name));
    else
        pthread_setname_np(pthread_self(), worker->name);
    pthread_barrier_wait(&start);
    for (size_t first = seed, form = first; form < first + form_count; form++)
        for (uint32_t step = 0, block = 0; step < STEPS / FORMS / thread_count; step++)
            block = run_block(worker, form % form_count, block, &seed);
    if (in_contexts)
        iprof_context_free(iprof_context_switch(NULL));
    return NULL;
}

static void print_row(const char *table, const char *row, const uint64_t counts[COLUMNS])
{
    static const char *const columns[] = {"block_runs", "instructions", "helper_calls"};

    for (size_t column = 0; column < COLUMNS; column++)
        if (counts[column])
            printf("%s\t%s\t%s\t%" PRIu64 "\n", table, row, columns[column], counts[column]);
}

static void print_oracle(void)
{
    uint64_t methods[FORMS][COLUMNS] = {0}, opcodes[OPCODES][COLUMNS] = {0};

    for (const struct worker *worker = workers; worker < workers + thread_count; worker++) {
        uint64_t own[COLUMNS] = {0};

        for (size_t i = 0; i < FORMS * COLUMNS; i++) {
            methods[i / COLUMNS][i % COLUMNS] += worker->counts[i / COLUMNS][i % COLUMNS];
            own[i % COLUMNS] += worker->counts[i / COLUMNS][i % COLUMNS];
        }
        for (size_t opcode = 0; opcode < OPCODES; opcode++)
            opcodes[opcode][INSTRUCTIONS] += worker->opcodes[opcode];
        print_row("thread", worker->name, own);
    }
    for (size_t form = 0; form < FORMS; form++)
        print_row("method", forms[form].name, methods[form]);
    for (uint32_t opcode = 0; opcode < OPCODES; opcode++)
        print_row("opcode", opcode_name(opcode), opcodes[opcode]);
}

static bool each_counter_is_right(void)
{
    iprof_snapshot *snapshot;
    bool right = iprof_snapshot_take(&snapshot) == IPROF_OK;

    for (size_t i = 0; i < FORMS * BLOCKS * HOOKS; i++) {
        size_t form = i / HOOKS / BLOCKS, block = i / HOOKS % BLOCKS, hook = i % HOOKS;
        uint64_t fired = 0;

        for (uint32_t thread = 0; thread < thread_count; thread++)
            fired += workers[thread].hooks[form][block][hook];

        uint64_t counted = iprof_snapshot_count(snapshot, blocks[form][block].ids[hook]);

        if (counted != fired)
            fprintf(stderr, "%s: %" PRIu64 " counted of %" PRIu64 "\n", forms[form].name, counted, fired);
        right &= counted == fired;
    }
    iprof_snapshot_free(snapshot);
    return right;
}

int main(int argc, char **argv)
{
    uint64_t seed = 7;

    thread_count = argc == 3 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MOST_THREADS)
        return 2;
    in_contexts = strcmp(argv[2], "contexts") == 0;
    unattached = strcmp(argv[2], "unattached") == 0;
    crowd_if_asked();
    iprof_use_gs();
    preserving_hook = iprof_preserving_hook();
    for (size_t form = 0; form < FORMS; form++)
        compile(&forms[form], blocks[form], &seed);
    pthread_barrier_init(&start, NULL, thread_count);
    for (uint32_t i = 0; i < thread_count; i++) {
        snprintf(workers[i].name, sizeof workers[i].name, "worker%u", i % MOST_THREADS);
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return 2;
    }
    for (uint32_t i = 0; i < thread_count; i++)
        pthread_join(workers[i].thread, NULL);
    print_oracle();
    return !each_counter_is_right();
}
