/* Inclusive costs and stacks, against a simulated program that keeps its own accounts. */
#include "export/base/sink.h"
#include "export/command/interchange/callgrind/callgrind.h"
#include "export/profile/callgraph/stacks.h"
#include "tests/support/test.h"

#include <stdio.h>

enum {
    METHODS = 9,
    DEEPEST = 12
};

struct run {
    uint64_t seed, clock;
    uint32_t callees[METHODS][2], active[METHODS];
    uint64_t entries[METHODS], inclusive[METHODS];
    struct profile profile;
    struct sink callgrind, unmarked;  /* As Valgrind would write it, and a producer with no marks of depth. */
    uint32_t always_beneath[METHODS]; /* A bit for each method that was active at every entry. */
    bool callbacks;                   /* Some calls go through a helper, and so have no arc. */
};

static uint32_t size_of(uint32_t method)
{
    return 3 + method;
}

static void add_method(struct profile *profile, uint32_t number, enum method_kind kind)
{
    char name[16];

    snprintf(name, sizeof name, "m%u", number);
    assert_int_equal(
        profile_add_method(profile,
                           &(struct profile_method){.kind = kind, .name = profile_intern(profile, name)}),
        number);
}

static void add_block(struct profile *profile, uint32_t method, uint32_t instructions, uint64_t runs)
{
    struct profile_shape shape = profile_shape_begin(profile, method);
    struct error error;

    assert_true(array_push(&profile->blocks, (struct profile_block){.shape = profile->shapes.count,
                                                                    .instructions = instructions,
                                                                    .offset = NONE,
                                                                    .runs = runs}));
    assert_int_not_equal(profile_shape_end(profile, &shape, &error), NONE);
}

static void add_calls(struct profile *profile, uint32_t caller, uint32_t callee, uint64_t calls)
{
    uint32_t row = profile_find_call(
        profile, &(struct profile_call){.thread = NONE, .caller = caller, .callee = callee});

    profile->calls.at[row].calls += calls;
}

static void execute(struct run *run, uint32_t method, uint32_t parent, uint32_t depth)
{
    uint32_t frame = profile_find_frame(
        &run->profile, &(struct profile_frame){.thread = NONE, .parent = parent, .method = method});
    const char *mark = run->active[method]++ ? "'2" : "";
    uint64_t start = run->clock;

    for (uint32_t other = 0; other < METHODS; other++)
        run->always_beneath[method] &= ~((uint32_t)!run->active[other] << other);
    run->entries[method]++;
    sink_printf(&run->unmarked, "fn=m%u\n0 %u\n", method, size_of(method));
    run->clock += size_of(method);
    run->profile.frames.at[frame].entries++;
    run->profile.frames.at[frame].instructions += size_of(method);
    sink_printf(&run->callgrind, "fn=m%u%s\n0 %u\n", method, mark, size_of(method));
    for (int site = 0; site < 2 && depth < DEEPEST; site++) {
        uint32_t callee = run->callees[method][site];
        uint64_t before = run->clock;

        if (callee == NONE || (depth && random_below(&run->seed, 3) == 0))
            continue;
        add_calls(&run->profile, method, run->callbacks && site && method % 3 == 1 ? METHODS : callee, 1);
        execute(run, callee, frame, depth + 1);
        sink_printf(&run->callgrind, "fn=m%u%s\ncfn=m%u%s\ncalls=1 0\n0 %u\n", method, mark, callee,
                    run->active[callee] ? "'2" : "", (unsigned)(run->clock - before));
        sink_printf(&run->unmarked, "fn=m%u\ncfn=m%u\ncalls=1 0\n0 %u\n", method, callee,
                    (unsigned)(run->clock - before));
    }
    if (!--run->active[method])
        run->inclusive[method] += run->clock - start;
}

/* Nothing calls method 0, and the rest call each other at random. */
static void simulate(struct run *run, uint64_t seed)
{
    *run = (struct run){
        .seed = seed, .callgrind = SINK_IN_MEMORY, .unmarked = SINK_IN_MEMORY, .callbacks = seed % 2};
    memset(run->always_beneath, 0xff, sizeof run->always_beneath);
    sink_text(&run->unmarked, "events: Ir\n");
    sink_text(&run->callgrind, "events: Ir\n");
    for (uint32_t method = 0; method < METHODS; method++) {
        add_method(&run->profile, method, METHOD_GENERATED);
        sink_printf(&run->callgrind, "fn=m%u\n0 0\n", method);
        sink_printf(&run->unmarked, "fn=m%u\n0 0\n", method);
        for (int site = 0; site < 2; site++)
            run->callees[method][site] =
                random_below(&run->seed, 5) ? 1 + random_below(&run->seed, METHODS - 1) : NONE;
    }
    add_method(&run->profile, METHODS, METHOD_HELPER);
    for (int round = 0; round < 3; round++)
        execute(run, 0, NONE, 0);
    for (uint32_t method = 0; method < METHODS; method++)
        add_block(&run->profile, method, size_of(method), run->entries[method]);
}

static void build(struct callgraph *graph, const struct profile *profile)
{
    struct totals totals;
    struct error error;

    assert_true(totals_compute(&totals, profile, &error));
    assert_true(callgraph_build(graph, profile, &totals, &error));
    totals_free(&totals);
}

/* Each method's stacks add up to its own costs. Returns how many frames they have in all. */
static uint64_t check_stacks(const struct profile *profile, const struct callgraph *graph, uint32_t most)
{
    cost *sums = calloc(profile->methods.count * graph->measures + 1, sizeof *sums);
    struct stacks stacks;
    uint64_t frames = 0;

    assert_true(stacks_build(&stacks, profile, graph, 0));
    assert_in_range(stacks.all.count, 1, most);
    for (uint32_t index = 0; index < stacks.all.count; index++) {
        const struct stack *stack = &stacks.all.at[index];

        for (uint32_t measure = 0; measure < graph->measures; measure++)
            sums[stack->method * graph->measures + measure] +=
                stacks.costs.at[index * graph->measures + measure];
        frames += stack->depth;
    }
    assert_memory_equal(sums, graph->self, profile->methods.count * graph->measures * sizeof *sums);
    stacks_free(&stacks);
    free(sums);
    return frames;
}

static void check(const struct run *run, const struct profile *profile, bool exact)
{
    struct callgraph graph;

    build(&graph, profile);
    for (uint32_t method = 0; method < METHODS; method++) {
        struct bounds bounds = callgraph_bounds(&graph, method, 0);

        assert_in_range(run->inclusive[method], bounds.low, bounds.high);
        assert_in_range(bounds.low, run->entries[method] * size_of(method), run->clock);
        assert_true(!exact || bounds.low == bounds.high);
        if (graph.nodes[method].dominator != NONE && !(profile->flags & PROFILE_STACKS))
            assert_true(run->always_beneath[method] >> graph.nodes[method].dominator & 1);
    }
    assert_true(run->callbacks || callgraph_bounds(&graph, 0, 0).low == run->clock);
    check_stacks(profile, &graph, 100000);
    callgraph_free(&graph);
}

static void check_file(const struct run *run, const struct sink *file)
{
    struct profile read = {0};
    struct error error;

    assert_true(callgrind_read(&read, file->bytes, file->size, &error));
    check(run, &read, memchr(file->bytes, '\'', file->size));
    profile_free(&read);
}

static void the_truth_lies_within_every_bound(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 600; seed++) {
        struct run run;

        simulate(&run, seed);
        check_file(&run, &run.callgrind);
        check_file(&run, &run.unmarked);
        run.profile.flags = PROFILE_STACKS;
        check(&run, &run.profile, true);
        run.profile.flags = 0;
        run.profile.frames.count = 0;
        check(&run, &run.profile, false);
        profile_free(&run.profile);
        sink_finish(&run.callgrind);
        sink_finish(&run.unmarked);
    }
}

static void assert_bounds(const struct callgraph *graph, uint32_t method, cost low, cost high)
{
    assert_int_equal(callgraph_bounds(graph, method, 0).low, low);
    assert_int_equal(callgraph_bounds(graph, method, 0).high, high);
}

static void add_thread(struct profile *profile, const char *name, const uint64_t *runs, uint32_t blocks)
{
    uint32_t thread = profile_add_thread(profile, profile_intern(profile, name), 0);

    for (uint32_t block = 0; block < blocks; block++)
        if (runs[block])
            assert_true(array_push(&profile->threads.at[thread].counts,
                                   (struct profile_thread_count){COUNT_BLOCK, block, runs[block]}));
}

static void a_thread_lies_beneath_nothing_and_a_callback_beneath_helper_calls(void **state)
{
    enum {
        MAIN,
        WORKER,
        CALLBACK,
        LEAF,
        HELPER
    };
    struct profile profile = {.runs = 1};
    struct callgraph graph;

    (void)state;
    for (uint32_t method = MAIN; method <= HELPER; method++)
        add_method(&profile, method, method == HELPER ? METHOD_HELPER : METHOD_GENERATED);
    add_block(&profile, MAIN, 1, 1);
    add_block(&profile, WORKER, 1000, 2);
    add_block(&profile, CALLBACK, 10, 5);
    add_block(&profile, LEAF, 100, 1);
    add_calls(&profile, MAIN, HELPER, 3);
    add_calls(&profile, MAIN, LEAF, 1);
    add_calls(&profile, WORKER, HELPER, 2);
    add_thread(&profile, "main", (uint64_t[]){1, 0, 5, 1}, 4);
    add_thread(&profile, "first", (uint64_t[]){0, 1}, 2);
    add_thread(&profile, "second", (uint64_t[]){0, 1}, 2);
    build(&graph, &profile);
    assert_bounds(&graph, MAIN, 101, 151);
    assert_bounds(&graph, CALLBACK, 50, 50);
    assert_bounds(&graph, LEAF, 100, 100);
    callgraph_free(&graph);
    profile_free(&profile);
}

static void add_time(struct profile *profile, uint32_t method, uint32_t callee, uint64_t cpu_ns)
{
    uint32_t row = profile_find_time(
        profile, &(struct profile_time){.thread = NONE, .method = method, .block = NONE, .callee = callee});

    profile->times.at[row].cpu_ns += cpu_ns;
}

static void a_shared_callee_gives_a_range_and_helper_time_follows_samples(void **state)
{
    enum {
        A,
        B,
        SHARED,
        HELPER
    };
    struct profile profile = {0};
    struct callgraph graph;

    (void)state;
    for (uint32_t method = A; method <= HELPER; method++)
        add_method(&profile, method, method == HELPER ? METHOD_HELPER : METHOD_GENERATED);
    add_block(&profile, A, 1, 1);
    add_block(&profile, B, 2, 1);
    add_block(&profile, SHARED, 10, 10); /* The host makes 2 of these calls. */
    add_calls(&profile, A, SHARED, 5);
    add_calls(&profile, B, SHARED, 3);
    add_calls(&profile, A, HELPER, 1000);
    add_calls(&profile, B, HELPER, 1);
    add_time(&profile, A, HELPER, 7);
    add_time(&profile, B, HELPER, 900);
    add_time(&profile, NONE, HELPER, 11);
    build(&graph, &profile);
    assert_bounds(&graph, A, 1, 103);
    assert_bounds(&graph, SHARED, 100, 100);
    assert_int_equal(callgraph_inclusive(&graph, A)[MEASURE_CPU_NS], 7);
    assert_int_equal(callgraph_inclusive(&graph, B)[MEASURE_CPU_NS], 900);
    assert_int_equal(callgraph_inclusive(&graph, HELPER)[MEASURE_CPU_NS], 918);
    check_stacks(&profile, &graph, 10);
    callgraph_free(&graph);
    profile_free(&profile);
}

/* Each method calls the next two, so the paths are too many to list and too deep to recurse over. */
static void a_deep_graph_takes_little_room(void **state)
{
    enum {
        LENGTH = 100000
    };
    struct profile profile = {0};
    struct callgraph graph;

    (void)state;
    for (uint32_t method = 0; method < LENGTH; method++) {
        add_method(&profile, method, METHOD_GENERATED);
        add_block(&profile, method, 3, 2);
    }
    for (uint32_t method = 1; method < LENGTH; method++) {
        add_calls(&profile, method - 1, method, 1);
        add_calls(&profile, method > 1 ? method - 2 : 0, method, 1);
    }
    build(&graph, &profile);
    assert_int_equal(callgraph_inclusive(&graph, 0)[0], 6 * LENGTH);
    assert_bounds(&graph, LENGTH / 2, 6, 6 * LENGTH / 2);
    check_stacks(&profile, &graph, LENGTH);
    callgraph_free(&graph);
    profile_free(&profile);
}

static void a_long_chain_is_exact_and_its_stacks_are_short(void **state)
{
    enum {
        LENGTH = 100000
    };
    struct profile profile = {0};
    struct callgraph graph;

    (void)state;
    for (uint32_t method = 0; method < LENGTH; method++) {
        add_method(&profile, method, METHOD_GENERATED);
        add_block(&profile, method, 1, 1);
        if (method)
            add_calls(&profile, method - 1, method, 1);
    }
    build(&graph, &profile);
    for (uint32_t method = 0; method < LENGTH; method++)
        assert_bounds(&graph, method, LENGTH - method, LENGTH - method);
    assert_in_range(check_stacks(&profile, &graph, LENGTH), LENGTH, 16 * LENGTH);
    callgraph_free(&graph);
    profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_truth_lies_within_every_bound),
        cmocka_unit_test(a_thread_lies_beneath_nothing_and_a_callback_beneath_helper_calls),
        cmocka_unit_test(a_long_chain_is_exact_and_its_stacks_are_short),
        cmocka_unit_test(a_shared_callee_gives_a_range_and_helper_time_follows_samples),
        cmocka_unit_test(a_deep_graph_takes_little_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
