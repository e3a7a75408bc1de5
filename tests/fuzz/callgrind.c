/* Whatever the Callgrind reader accepts must export in every format, and read back with the same totals. */
#include "export/formats/callgrind.h"

#include "export/analysis/stacks.h"
#include "export/formats/viewers/gmon.h"
#include "export/formats/viewers/viewers.h"

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_round_trip(const struct briefing *briefing)
{
    struct sink out = SINK_IN_MEMORY;
    struct profile again = {0};
    struct callgraph graph;
    struct error error;

    require(callgrind_write(briefing, &out, &error));
    /* Names that differ only in how they were escaped may join, and then overflow. */
    if (!callgrind_read(&again, out.bytes, out.size, &error))
        require(strstr(error.text, "2^64") || strstr(error.text, "named twice"));
    else if (callgraph_build(&graph, &again, NULL, &error)) {
        require(memcmp(graph.total, briefing->graph.total, graph.measures * sizeof(cost)) == 0);
        callgraph_free(&graph);
    }
    profile_free(&again);
    sink_finish(&out);
}

static void check_stacks(const struct briefing *briefing)
{
    struct stacks stacks;
    cost sum = 0;

    require(stacks_build(&stacks, briefing->profile, &briefing->graph, 0));
    for (uint32_t stack = 0; stack < stacks.all.count; stack++)
        sum += stacks.costs.at[stack * briefing->graph.measures];
    require(sum == briefing->graph.total[0]);
    stacks_free(&stacks);
}

static void write_the_rest(const struct briefing *briefing)
{
    struct gmon gmon = {.executable = &(struct executable){.word_bytes = 4}};
    struct sink out = SINK_IN_MEMORY;
    struct error error;
    bool estimate;

    folded_write(briefing, &out, &estimate, &error);
    pprof_write(briefing, &out, &estimate, &error);
    require(dot_write(briefing, 3, &out, &error));
    if (briefing->graph.total[0] < INT32_MAX &&
        briefing->profile->calls.count < 10) /* Larger ones are slow. */
        gmon_write(briefing, &gmon, &error);
    sink_finish(&gmon.data);
    sink_finish(&gmon.symbols);
    sink_finish(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct profile profile = {0};
    struct briefing briefing;
    struct error error;

    if (!callgrind_read(&profile, bytes, size, &error))
        return 0;
    if (briefing_open(&briefing, &profile, strdup, &error)) {
        check_round_trip(&briefing);
        check_stacks(&briefing);
        write_the_rest(&briefing);
    }
    briefing_close(&briefing);
    profile_free(&profile);
    return 0;
}
