/* One line per stack, as flamegraph.pl and speedscope read them. */
#include "export/command/interchange/stacks.h"
#include "export/command/interchange/writers.h"

struct folded_writer {
    const struct stacks *stacks;
    struct sink names;  /* Each method's, escaped once and followed by ';'. */
    size_t *name_start; /* By method, and one more for the end. */
};

static size_t name_size(const struct folded_writer *writer, uint32_t stack)
{
    const size_t *start = &writer->name_start[writer->stacks->all.at[stack].method];

    return start[1] - start[0];
}

/* Fills the line from its end, since a stack only knows its parent. */
static void write_stack(const struct folded_writer *writer, uint32_t innermost, struct sink *out)
{
    const struct stack *all = writer->stacks->all.at;
    size_t size = 0;

    for (uint32_t stack = innermost; stack != NONE; stack = all[stack].parent)
        size += name_size(writer, stack);

    char *line = sink_reserve(out, size);

    if (!line || !writer->names.bytes)
        return;
    out->size += size;
    for (uint32_t stack = innermost; stack != NONE; stack = all[stack].parent) {
        size -= name_size(writer, stack);
        memcpy(line + size, writer->names.bytes + writer->name_start[all[stack].method],
               name_size(writer, stack));
    }
    out->bytes[out->size - 1] = ' ';
}

static bool escape_names(struct folded_writer *writer, const struct export_data *data)
{
    for (uint32_t method = 0; method < data->profile->methods.count; method++) {
        const char *label = data->labels[method];

        if (*label == '#' || *label == ' ') /* Readers would skip the line, or trim the name. */
            sink_printf(&writer->names, "\\%03o", *label++);
        label_write(&writer->names, label, ';', ':');
        sink_char(&writer->names, ';');
        writer->name_start[method + 1] = writer->names.size;
    }
    return !writer->names.error;
}

bool folded_write(const struct export_data *data, struct sink *out, bool *estimate, struct error *error)
{
    if (!export_data_is_positive(data, "folded stacks", error))
        return false;

    struct stacks stacks;
    struct folded_writer writer = {&stacks, SINK_IN_MEMORY,
                                   calloc(data->profile->methods.count + 1, sizeof(size_t))};
    bool done = stacks_build(&stacks, data->profile, &data->graph, data->measure) && writer.name_start &&
                escape_names(&writer, data);

    *estimate = stacks.estimate;
    for (uint32_t stack = 0; done && stack < stacks.all.count; stack++) {
        cost own = stacks.costs.at[(size_t)stack * data->graph.measures + data->measure];

        if (!own)
            continue;
        /* The format has no comments, so an outermost frame carries each warning. */
        sink_text(out, data->profile->flags & PROFILE_INCOMPLETE ? "[incomplete];" : "");
        sink_text(out, stacks.estimate || data->totals.all.estimate ? "[estimated];" : "");
        write_stack(&writer, stack, out);
        cost_write(out, own);
        sink_char(out, '\n');
    }
    stacks_free(&stacks);
    sink_finish(&writer.names);
    free(writer.name_start);
    return done || fail_memory(error);
}
