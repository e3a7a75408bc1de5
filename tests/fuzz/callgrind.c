/* Whatever the Callgrind reader accepts must export in every format, and read back with the same totals. */
#include "export/command/interchange/callgrind/callgrind.h"

#include "export/command/interchange/gmon.h"
#include "export/command/interchange/writers.h"
#include "export/profile/callgraph/stacks.h"
#include "tests/support/call_graph.h"

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_round_trip(const struct export_data *data)
{
    struct sink out = SINK_IN_MEMORY;
    struct profile again = {0};
    struct callgraph graph;
    struct error error;

    require(callgrind_write(data, &out, &error));
    /* Names that differ only in how they were escaped may join, and then overflow. */
    if (!callgrind_read(&again, out.bytes, out.size, &error))
        require(strstr(error.text, "2^64") || strstr(error.text, "named twice"));
    else if (build_call_graph(&graph, &again, &error)) {
        require(memcmp(graph.total, data->graph.total, graph.measures * sizeof(cost)) == 0);
        callgraph_free(&graph);
    }
    profile_free(&again);
    sink_finish(&out);
}

static void check_stacks(const struct export_data *data)
{
    struct stacks stacks;
    cost sum = 0;

    require(stacks_build(&stacks, data->profile, &data->graph, 0));
    for (uint32_t stack = 0; stack < stacks.all.count; stack++)
        sum += stacks.costs.at[stack * data->graph.measures];
    require(sum == data->graph.total[0]);
    stacks_free(&stacks);
}

static void write_the_rest(const struct export_data *data)
{
    struct gmon gmon = {.executable = &(struct executable){.word_bytes = 4}};
    struct sink out = SINK_IN_MEMORY;
    struct error error;
    bool estimate;

    folded_write(data, true, &out, &estimate, &error);
    pprof_write(data, &out, &estimate, &error);
    require(dot_write(data, 3, &out, &error));
    if (data->graph.total[0] < INT32_MAX && data->profile->calls.count < 10) /* Larger ones are slow. */
        gmon_write(data, &gmon, &error);
    sink_finish(&gmon.data);
    sink_finish(&gmon.symbols);
    sink_finish(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct profile profile = {0};
    struct export_data data;
    struct error error;

    if (!callgrind_read(&profile, bytes, size, &error))
        return 0;
    if (export_data_open(&data, &profile, strdup, &error)) {
        check_round_trip(&data);
        check_stacks(&data);
        write_the_rest(&data);
    }
    export_data_close(&data);
    profile_free(&profile);
    return 0;
}
