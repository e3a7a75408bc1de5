/* Inclusive costs and stacks, against a simulated program that keeps its own accounts. */
#include "export/base/sink.h"
#include "export/command/interchange/callgrind/callgrind.h"
#include "export/command/interchange/stacks.h"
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
    struct sink callgrind; /* As Valgrind would write it. */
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

    run->entries[method]++;
    run->clock += size_of(method);
    run->profile.frames.at[frame].entries++;
    run->profile.frames.at[frame].instructions += size_of(method);
    sink_printf(&run->callgrind, "fn=m%u%s\n0 %u\n", method, mark, size_of(method));
    for (int site = 0; site < 2 && depth < DEEPEST; site++) {
        uint32_t callee = run->callees[method][site];
        uint64_t before = run->clock;

        if (callee == NONE || (depth && random_below(&run->seed, 3) == 0))
            continue;
        add_calls(&run->profile, method, callee, 1);
        execute(run, callee, frame, depth + 1);
        sink_printf(&run->callgrind, "fn=m%u%s\ncfn=m%u%s\ncalls=1 0\n0 %u\n", method, mark, callee,
                    run->active[callee] ? "'2" : "", (unsigned)(run->clock - before));
    }
    if (!--run->active[method])
        run->inclusive[method] += run->clock - start;
}

/* Nothing calls method 0, and the rest call each other at random. */
static void simulate(struct run *run, uint64_t seed)
{
    *run = (struct run){.seed = seed, .callgrind = SINK_IN_MEMORY};
    sink_text(&run->callgrind, "events: Ir\n");
    for (uint32_t method = 0; method < METHODS; method++) {
        add_method(&run->profile, method, METHOD_GENERATED);
        sink_printf(&run->callgrind, "fn=m%u\n0 0\n", method);
        for (int site = 0; site < 2; site++)
            run->callees[method][site] =
                random_below(&run->seed, 5) ? 1 + random_below(&run->seed, METHODS - 1) : NONE;
    }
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

/* Each method's stacks add up to its own costs, and follow real arcs. */
static void check_stacks(const struct profile *profile, const struct callgraph *graph, uint32_t most)
{
    cost *sums = calloc(profile->methods.count * graph->measures + 1, sizeof *sums);
    struct stacks stacks;

    assert_true(stacks_build(&stacks, profile, graph, 0));
    assert_in_range(stacks.all.count, 1, most);
    for (uint32_t index = 0; index < stacks.all.count; index++) {
        const struct stack *stack = &stacks.all.at[index];

        for (uint32_t measure = 0; measure < graph->measures; measure++)
            sums[stack->method * graph->measures + measure] +=
                stacks.costs.at[index * graph->measures + measure];
        if (stack->parent != NONE)
            assert_int_not_equal(
                callgraph_find_arc(graph, stacks.all.at[stack->parent].method, stack->method), NONE);
    }
    assert_memory_equal(sums, graph->self, profile->methods.count * graph->measures * sizeof *sums);
    stacks_free(&stacks);
    free(sums);
}

static void check(const struct run *run, const struct profile *profile, bool exact)
{
    struct callgraph graph;

    build(&graph, profile);
    assert_int_equal(callgraph_is_estimate(&graph, 0), !exact);
    assert_int_equal(callgraph_inclusive(&graph, 0)[0], run->clock);
    for (uint32_t method = 1; method < METHODS; method++) {
        uint64_t inclusive = (uint64_t)callgraph_inclusive(&graph, method)[0];

        assert_int_equal(graph.nodes[method].calls, run->entries[method]);
        assert_in_range(inclusive, run->entries[method] * size_of(method), run->clock);
        if (exact)
            assert_int_equal(inclusive, run->inclusive[method]);
    }
    check_stacks(profile, &graph, 100000);
    callgraph_free(&graph);
}

static void random_recursion_is_charged_once(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        struct profile read = {0};
        struct error error;
        struct run run;

        simulate(&run, seed);
        assert_true(callgrind_read(&read, run.callgrind.bytes, run.callgrind.size, &error));
        check(&run, &read, true);
        run.profile.flags = PROFILE_STACKS;
        check(&run, &run.profile, true);
        run.profile.flags = 0;
        run.profile.frames.count = 0;
        check(&run, &run.profile, false);
        profile_free(&read);
        profile_free(&run.profile);
        sink_finish(&run.callgrind);
    }
}

static void add_time(struct profile *profile, uint32_t method, uint32_t callee, uint64_t cpu_ns)
{
    uint32_t row = profile_find_time(
        profile, &(struct profile_time){.thread = NONE, .method = method, .block = NONE, .callee = callee});

    profile->times.at[row].cpu_ns += cpu_ns;
}

static void estimates_follow_calls_and_helper_time_follows_samples(void **state)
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
    assert_int_equal(callgraph_inclusive(&graph, A)[MEASURE_INSTRUCTIONS], 51);
    assert_int_equal(callgraph_inclusive(&graph, B)[MEASURE_INSTRUCTIONS], 32);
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
        add_block(&profile, method, 6, 1);
    }
    for (uint32_t method = 1; method < LENGTH; method++) {
        add_calls(&profile, method - 1, method, 1);
        add_calls(&profile, method > 1 ? method - 2 : 0, method, 1);
    }
    build(&graph, &profile);
    assert_int_equal(callgraph_inclusive(&graph, 0)[0], 6 * LENGTH);
    check_stacks(&profile, &graph, 5 * LENGTH);
    callgraph_free(&graph);
    profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_recursion_is_charged_once),
        cmocka_unit_test(estimates_follow_calls_and_helper_time_follows_samples),
        cmocka_unit_test(a_deep_graph_takes_little_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
