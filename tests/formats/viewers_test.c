/* Every writer on random profiles, with memory to spare and without. */
#include "export/command/interchange/writers.h"

#include "export/command/interchange/callgrind/callgrind.h"
#include "export/command/interchange/gmon.h"
#include "export/profile/callgraph/stacks.h"
#include "tests/support/allocation.h"
#include "tests/support/call_graph.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

#include <errno.h>

static void make_profile(struct profile *profile, uint64_t seed, uint32_t size)
{
    *profile = (struct profile){0};
    (seed % 3 ? random_profile : random_callgrind_profile)(profile, seed, size);
    profile->flags = seed % 3 == 1 ? PROFILE_STACKS | PROFILE_TIMED : PROFILE_TIMED;
}

static void check_callgrind(const struct export_data *data)
{
    struct sink out = SINK_IN_MEMORY;
    struct profile again = {0};
    struct callgraph graph = {0};
    struct error error;
    cost calls = 0;

    assert_true(callgrind_write(data, &out, &error));
    if (!callgrind_read(&again, out.bytes, out.size, &error))
        fail_msg("%s", error.text);
    assert_true(build_call_graph(&graph, &again, &error));
    assert_memory_equal(graph.total, data->graph.total, graph.measures * sizeof(cost));
    array_each (arc, &graph.arcs)
        if (!strstr(profile_text(&again, again.methods.at[arc->callee].name), " [inlined]") &&
            strcmp(profile_text(&again, again.methods.at[arc->caller].name), "[host]") != 0)
            calls += arc->calls;
    array_each (arc, &data->graph.arcs)
        calls -= arc->calls;
    assert_true(calls == 0);
    callgraph_free(&graph);
    profile_free(&again);
    sink_finish(&out);
}

static void check_stacks(const struct export_data *data)
{
    const struct callgraph *graph = &data->graph;
    struct stacks stacks;

    assert_true(stacks_build(&stacks, data->profile, graph, 0));
    for (uint32_t measure = 0; measure < graph->measures; measure++) {
        cost sum = 0;

        for (uint32_t stack = 0; stack < stacks.all.count; stack++)
            sum += stacks.costs.at[stack * graph->measures + measure];
        assert_true(sum == graph->total[measure]);
    }
    stacks_free(&stacks);
}

/* With `lines` or without, the folded stacks add up to the total, and none is negative. */
static void check_folded(const struct export_data *data, bool lines)
{
    struct sink out = SINK_IN_MEMORY;
    struct error error;
    bool estimate;
    cost sum = 0;

    assert_true(folded_write(data, lines, &out, &estimate, &error));
    sink_char(&out, '\0');
    for (char *rest = out.bytes, *line; (line = strsep(&rest, "\n")) && *line;) {
        long long own = strtoll(strrchr(line, ' '), NULL, 10);

        assert_true(own > 0);
        sum += own;
    }
    assert_true(sum == data->graph.total[0]);
    sink_finish(&out);
}

static void exports_keep_every_total(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        struct profile profile;
        struct export_data data;
        struct error error;

        make_profile(&profile, seed, 40);
        assert_true(export_data_open(&data, &profile, strdup, &error));
        check_callgrind(&data);
        check_stacks(&data);
        if (profile_has_blocks(&profile))
            check_folded(&data, seed % 2);
        export_data_close(&data);
        profile_free(&profile);
    }
}

static bool write_and_read(const struct export_data *data, struct sink *out, struct error *error)
{
    struct gmon gmon = {.executable = &(struct executable){.word_bytes = 8}};
    struct profile again = {0};
    bool estimate, done = callgrind_write(data, out, error) && !out->error &&
                          callgrind_read(&again, out->bytes, out->size, error) &&
                          pprof_write(data, out, &estimate, error) && dot_write(data, 5, out, error) &&
                          (data->profile->events.count || (folded_write(data, true, out, &estimate, error) &&
                                                           gmon_write(data, &gmon, error)));

    out->error |= sink_finish(&gmon.data);
    out->error |= sink_finish(&gmon.symbols);
    profile_free(&again);
    return done && !out->error;
}

static void each_failed_allocation_is_reported(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        struct profile profile;

        make_profile(&profile, seed, 4); /* In a larger one a hash table grows, which may fail harmlessly. */
        for (long allowed = 0, failed = true; failed; allowed++) {
            struct sink out = SINK_IN_MEMORY;
            struct export_data data;
            struct error error = {0};

            allocation_fail_after(allowed);

            bool done =
                export_data_open(&data, &profile, strdup, &error) && write_and_read(&data, &out, &error);

            failed = allocation_failed();
            assert_int_equal(done, !failed);
            if (!done && !out.error && error.code != ENOMEM)
                fail_msg("%s", error.text);
            export_data_close(&data);
            sink_finish(&out);
        }
        profile_free(&profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exports_keep_every_total),
        cmocka_unit_test(each_failed_allocation_is_reported),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
