/* One line per stack, as flamegraph.pl and speedscope read them. */
#include "export/command/interchange/leaves.h"
#include "export/command/interchange/writers.h"
#include "export/profile/callgraph/stacks.h"

struct folded_line {
    uint32_t stack, leaf; /* `leaf` is NONE for the stack's method as a whole. */
    cost own;
};

struct folded_writer {
    const struct export_data *data;
    struct stacks stacks;
    struct leaves leaves;
    ARRAY(struct folded_line) lines;
    ARRAY(uint32_t) chain; /* Scratch: inlined functions, innermost first. */
    struct sink names;     /* Each method's, escaped once and followed by ';'. */
    size_t *name_start;    /* By method, and one more for the end. */
};

static size_t name_size(const struct folded_writer *writer, uint32_t stack)
{
    const size_t *start = &writer->name_start[writer->stacks.all.at[stack].method];

    return start[1] - start[0];
}

/* Fills the line from its end, since a stack only knows its parent. */
static void write_stack(const struct folded_writer *writer, uint32_t innermost, struct sink *out)
{
    const struct stack *all = writer->stacks.all.at;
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
    out->size--;
}

static void write_name(struct sink *out, const char *label)
{
    if (*label == '#' || *label == ' ') /* Readers would skip the line, or trim the name. */
        sink_printf(out, "\\%03o", *label++);
    label_write(out, label, ';', ':');
}

static bool escape_names(struct folded_writer *writer)
{
    for (uint32_t method = 0; method < writer->data->profile->methods.count; method++) {
        write_name(&writer->names, writer->data->labels[method]);
        sink_char(&writer->names, ';');
        writer->name_start[method + 1] = writer->names.size;
    }
    return !writer->names.error;
}

/* flamegraph.pl knows an inlined frame by its "_[i]". */
static bool write_leaf(struct folded_writer *writer, struct source_position position, struct sink *out)
{
    const struct profile *profile = writer->data->profile;

    for (uint32_t inlined = position.inlined; inlined != NONE; inlined = profile->inlines.at[inlined].caller)
        if (!array_push(&writer->chain, inlined))
            return false;
    while (writer->chain.count) {
        sink_char(out, ';');
        write_name(out, writer->data->inline_labels[writer->chain.at[--writer->chain.count]]);
        sink_text(out, "_[i]");
    }
    if (position.line) {
        sink_char(out, ';');
        write_name(out, position.source ? profile_text(profile, position.source) : "line");
        sink_printf(out, ":%u", position.line);
    }
    return true;
}

static bool add_line(struct folded_writer *writer, uint32_t stack, uint32_t leaf, cost own)
{
    return !own || array_push(&writer->lines, (struct folded_line){stack, leaf, own});
}

static bool list_lines(struct folded_writer *writer)
{
    uint32_t measure = writer->data->measure;

    for (uint32_t stack = 0; stack < writer->stacks.all.count; stack++) {
        cost *own = &writer->stacks.costs.at[(size_t)stack * writer->data->graph.measures];
        struct span leaves = leaves_take(&writer->leaves, writer->stacks.all.at[stack].method, own);

        if (!add_line(writer, stack, NONE, own[measure]))
            return false;
        span_each (leaf, leaves)
            if (!add_line(writer, stack, leaf, writer->leaves.all.at[leaf].taken[measure]))
                return false;
    }
    return true;
}

static bool write_lines(struct folded_writer *writer, bool estimate, struct sink *out)
{
    array_each (line, &writer->lines) {
        /* The format has no comments, so an outermost frame carries each warning. */
        sink_text(out, writer->data->profile->flags & PROFILE_INCOMPLETE ? "[incomplete];" : "");
        sink_text(out, estimate || writer->data->totals.all.estimate ? "[estimated];" : "");
        write_stack(writer, line->stack, out);
        if (line->leaf != NONE && !write_leaf(writer, writer->leaves.all.at[line->leaf].position, out))
            return false;
        sink_char(out, ' ');
        cost_write(out, line->own);
        sink_char(out, '\n');
    }
    return true;
}

bool folded_write(const struct export_data *data, bool lines, struct sink *out, bool *estimate,
                  struct error *error)
{
    if (!export_data_is_positive(data, "folded stacks", error))
        return false;

    struct folded_writer writer = {data, .names = SINK_IN_MEMORY,
                                   .name_start = calloc(data->profile->methods.count + 1, sizeof(size_t))};
    bool done = writer.name_start &&
                stacks_build(&writer.stacks, data->profile, &data->graph, data->measure) &&
                leaves_build(&writer.leaves, data, lines);

    done = done && escape_names(&writer) && list_lines(&writer);
    *estimate = writer.stacks.estimate || writer.stacks.partial || writer.leaves.estimate;
    done = done && write_lines(&writer, *estimate, out);
    stacks_free(&writer.stacks);
    leaves_free(&writer.leaves);
    array_free(&writer.lines);
    array_free(&writer.chain);
    sink_finish(&writer.names);
    free(writer.name_start);
    return done || fail_memory(error);
}
