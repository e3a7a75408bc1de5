/*
 * The Callgrind format, as one part with absolute positions: callgrind_annotate reads only the last part,
 * and confuses relative addresses with lines.
 */
#include "export/command/interchange/callgrind/callgrind.h"

#include "export/base/text.h"
#include "export/command/interchange/callgrind/call_costs.h"
#include "export/command/interchange/writers.h"
#include "export/profile/callgraph/share.h"
#include "export/profile/model/method_label.h"
#include "export/profile/model/unit.h"
#include "export/profile/source/lines.h"

#include <iprof/iprof.h>

enum text_kind {
    OBJECT = 1,
    SOURCE = 2,
    INLINED_FUNCTION = 4
};

struct callgrind_location {
    uint32_t method;
    text_id source;
    uint32_t line;
    uint64_t address;
    uint32_t inlined; /* In profile.inlines, or NONE. */
};

struct callgrind_writer {
    const struct export_data *data;
    const struct profile *profile;
    struct sink *out;
    bool addresses, out_of_memory;
    uint32_t method, inlined; /* The function and source that the file's last fn= and fl= lines set. */
    text_id source;
    ARRAY(uint8_t) texts_named; /* By text: the kinds of name that it has been spelt out as. */
    bool *method_named;
    uint64_t *calls_written; /* By arc. */
    struct call_costs costs;
    struct line_counter lines;
    cost (*inline_costs)[BLOCK_MEASURES]; /* By inlined function: its inclusive costs in the current shape. */
};

static void begin_name(struct callgrind_writer *writer, const char *key, uint32_t id)
{
    sink_text(writer->out, key);
    sink_text(writer->out, "=(");
    sink_u64(writer->out, (uint64_t)id + 1);
    sink_char(writer->out, ')');
}

static void end_name(struct callgrind_writer *writer, const char *spelling)
{
    if (spelling) {
        sink_text(writer->out, *spelling == ' ' ? " \\040" : " "); /* Readers skip leading spaces. */
        text_write_printable(writer->out, spelling + (*spelling == ' '));
    }
    sink_char(writer->out, '\n');
}

/* Whether the text has yet to be spelt out as this kind of name, which the caller then does. */
static bool is_first_use(struct callgrind_writer *writer, enum text_kind kind, text_id text)
{
    while (text >= writer->texts_named.count && array_push(&writer->texts_named, 0))
        continue;
    if (text >= writer->texts_named.count || !writer->texts_named.at) {
        writer->out_of_memory = true;
        return false;
    }

    bool first = !(writer->texts_named.at[text] & kind);

    writer->texts_named.at[text] |= (uint8_t)kind;
    return first;
}

static void write_text(struct callgrind_writer *writer, const char *key, enum text_kind kind, text_id text)
{
    begin_name(writer, key, text);
    end_name(writer, !is_first_use(writer, kind, text) ? NULL
                     : text                            ? profile_text(writer->profile, text)
                                                       : "???");
}

/* The format has no inlined frames, so inlined code is a function of its own, which its caller calls. */
static void write_inlined_function(struct callgrind_writer *writer, const char *key, uint32_t inlined)
{
    text_id name = writer->profile->inlines.at[inlined].function;

    begin_name(writer, key, writer->profile->methods.count + name);
    if (is_first_use(writer, INLINED_FUNCTION, name)) {
        sink_text(writer->out, " ");
        text_write_printable(writer->out, writer->data->inline_labels[inlined]);
        sink_text(writer->out, " [inlined]");
    }
    sink_char(writer->out, '\n');
}

static void write_function(struct callgrind_writer *writer, const char *key, uint32_t method)
{
    const struct profile *profile = writer->profile;

    /* The format knows a function by object, file and name. Where the profile does too, the name is enough.
     */
    const char *name = qualifier_identifies(profile, QUALIFIER_SOURCE)
                           ? profile_text(profile, profile->methods.at[method].name)
                           : writer->data->labels[method];

    begin_name(writer, key, method);
    end_name(writer, writer->method_named[method] ? NULL : name);
    writer->method_named[method] = true;
}

static void go_to(struct callgrind_writer *writer, struct callgrind_location place)
{
    const struct profile_method *method = &writer->profile->methods.at[place.method];
    text_id own_source = place.inlined == NONE ? method->source : place.source;

    if (place.method != writer->method || place.inlined != writer->inlined) {
        sink_char(writer->out, '\n');
        write_text(writer, "ob", OBJECT, method->module);
        write_text(writer, "fl", SOURCE, own_source);
        if (place.inlined == NONE)
            write_function(writer, "fn", place.method);
        else
            write_inlined_function(writer, "fn", place.inlined);
        writer->method = place.method;
        writer->inlined = place.inlined;
        writer->source = own_source;
    }
    if (place.source != writer->source)
        write_text(writer, place.source == own_source ? "fe" : "fi", SOURCE, place.source);
    writer->source = place.source;
}

static void write_address(struct sink *out, uint64_t address)
{
    char text[19], *first = text + sizeof text;

    *--first = ' ';
    do
        *--first = "0123456789abcdef"[address % 16];
    while (address /= 16);
    *--first = 'x';
    *--first = '0';
    sink_bytes(out, first, (size_t)(text + sizeof text - first));
}

/* Leaves out trailing zeros. */
static void write_line(struct callgrind_writer *writer, struct callgrind_location place, const cost *costs)
{
    uint32_t count = costs ? writer->data->measures : 0;

    while (count > 1 && !costs[count - 1])
        count--;
    if (writer->addresses)
        write_address(writer->out, place.address);
    sink_u64(writer->out, place.line);
    for (uint32_t measure = 0; measure < count; measure++) {
        sink_char(writer->out, ' ');
        cost_write(writer->out, costs[measure]);
    }
    sink_char(writer->out, '\n');
}

/* Adds costs at a place to the inclusive costs of the inlined functions that it is in. */
static void charge_inlined(struct callgrind_writer *writer, uint32_t inlined, const cost *costs)
{
    for (; inlined != NONE; inlined = writer->profile->inlines.at[inlined].caller)
        for (uint32_t measure = 0; measure < BLOCK_MEASURES; measure++)
            writer->inline_costs[inlined][measure] += costs[measure];
}

static void write_self(struct callgrind_writer *writer, struct callgrind_location place, const cost *costs)
{
    go_to(writer, place);
    write_line(writer, place, costs);
    charge_inlined(writer, place.inlined, costs);
}

/* The lines of a call that follow its callee's name. */
static void end_call(struct callgrind_writer *writer, struct callgrind_location from, uint64_t to_address,
                     uint64_t calls, const cost *costs)
{
    sink_text(writer->out, "calls=");
    sink_u64(writer->out, calls);
    sink_char(writer->out, ' ');
    write_line(writer, (struct callgrind_location){.address = to_address}, NULL);
    write_line(writer, from, costs);
}

static void write_callee(struct callgrind_writer *writer, uint32_t callee)
{
    write_text(writer, "cob", OBJECT, writer->profile->methods.at[callee].module);
    write_text(writer, "cfi", SOURCE, writer->profile->methods.at[callee].source);
    write_function(writer, "cfn", callee);
}

static void write_call(struct callgrind_writer *writer, struct callgrind_location from, uint32_t callee,
                       uint64_t calls, const cost *costs)
{
    go_to(writer, from);
    write_callee(writer, callee);
    end_call(writer, from, writer->profile->methods.at[callee].file_address, calls, costs);
    charge_inlined(writer, from.inlined, costs);
}

static void write_jump(struct callgrind_writer *writer, struct callgrind_location from,
                       struct callgrind_location to, uint64_t executed, uint64_t taken)
{
    go_to(writer, from);
    if (to.source != from.source)
        write_text(writer, "jfi", SOURCE, to.source);
    if (to.method != from.method)
        write_function(writer, "jfn", to.method);
    sink_text(writer->out, taken < executed ? "jcnd=" : "jump=");
    sink_u64(writer->out, taken);
    if (taken < executed) {
        sink_char(writer->out, '/');
        sink_u64(writer->out, executed);
    }
    sink_char(writer->out, ' ');
    write_line(writer, to, NULL);
    write_line(writer, from, NULL);
}

/* ---- Positions, whose costs are written as they are stored ---- */

static struct callgrind_location place_of_position(const struct profile_position *position)
{
    return (struct callgrind_location){position->method, position->source, position->line, position->address,
                                       NONE};
}

static void write_positions(struct callgrind_writer *writer)
{
    const struct profile *profile = writer->profile;

    array_each (position, &profile->positions)
        write_self(writer, place_of_position(position), &profile->costs.at[position->costs]);
    array_each (call, &profile->calls)
        write_call(writer,
                   (struct callgrind_location){call->caller, call->source, call->line, call->address, NONE},
                   call->callee, call->calls, &profile->costs.at[call->costs]);
    array_each (jump, &profile->jumps)
        write_jump(writer, place_of_position(&profile->positions.at[jump->from]),
                   place_of_position(&profile->positions.at[jump->to]), jump->executed, jump->taken);
}

/* ---- Blocks, whose costs come from their counts and the call graph ---- */

static struct callgrind_location place_in(const struct profile *profile, uint32_t method, text_id source,
                                          uint32_t line, uint64_t offset)
{
    return (struct callgrind_location){method, source ? source : profile->methods.at[method].source, line,
                                       profile->methods.at[method].file_address + offset, NONE};
}

static struct callgrind_location place_at(const struct profile *profile, uint32_t block,
                                          struct source_position position)
{
    uint32_t offset = profile->blocks.at[block].offset;
    struct callgrind_location place = place_in(profile, profile_block_method(profile, block), position.source,
                                               position.line, offset == NONE ? 0 : offset);

    place.inlined = position.inlined;
    return place;
}

/* Where an instruction of the block is in the method itself. Jumps and time are put there. */
static struct callgrind_location place_of_block(const struct profile *profile, uint32_t block,
                                                uint32_t instruction)
{
    return place_at(profile, block,
                    position_in_method(profile, block, position_in_block(profile, block, instruction)));
}

/*
 * Writes some of an arc's calls, with their share of its cost. It writes nothing for 0 calls, because
 * callgrind_annotate would count their cost as the caller's own.
 */
static void write_part_of_arc(struct callgrind_writer *writer, struct callgrind_location from,
                              uint32_t callee, uint64_t calls)
{
    if (!calls)
        return;

    const struct callgraph *graph = &writer->data->graph;
    uint32_t arc = callgraph_find_arc(graph, from.method, callee);
    uint64_t before = writer->calls_written[arc];
    cost costs[BLOCK_MEASURES];

    writer->calls_written[arc] += calls;
    for (uint32_t measure = 0; measure < BLOCK_MEASURES; measure++) {
        struct share whole = {writer->costs.arcs[arc][measure], graph->arcs.at[arc].calls}, again = whole;

        costs[measure] = share_take(&whole, before + calls) - share_take(&again, before);
    }
    write_call(writer, from, callee, calls, costs);
}

static void write_counted_call(struct callgrind_writer *writer, struct callgrind_location from,
                               uint32_t callee, uint64_t calls)
{
    if (calls && writer->profile->methods.at[callee].kind == METHOD_HELPER)
        write_self(writer, from, (cost[BLOCK_MEASURES]){[MEASURE_HELPER_CALLS] = calls});
    write_part_of_arc(writer, from, callee, calls);
}

static void write_block(struct callgrind_writer *writer, uint32_t block)
{
    uint64_t runs = writer->profile->blocks.at[block].runs;

    if (!runs)
        return;
    writer->out_of_memory |= !splitter_split(&writer->lines.splitter, block);
    array_each (stretch, &writer->lines.splitter.stretches) {
        if (runs || stretch->instructions)
            write_self(writer, place_at(writer->profile, block, stretch->position),
                       (cost[BLOCK_MEASURES]){
                           [MEASURE_INSTRUCTIONS] = stretch->instructions, [MEASURE_BLOCK_RUNS] = runs});
        runs = 0;
    }
}

/* Writes a call to each of the shape's inlined functions, with the costs that were charged to it. */
static void write_inlined_calls(struct callgrind_writer *writer, const struct profile_shape *shape)
{
    const struct profile *profile = writer->profile;
    uint32_t entry = shape->blocks.first;

    writer->out_of_memory |= !line_counter_count(&writer->lines, shape);
    array_each (line, &writer->lines.lines) {
        if (!line_is_whole_function(line) || !line->runs)
            continue;

        uint32_t inlined = line->position.inlined;
        struct callgrind_location from =
            place_at(profile, entry, position_of_caller(profile, entry, line->position));

        go_to(writer, from);
        write_text(writer, "cfi", SOURCE,
                   profile->inlines.at[inlined].source ? profile->inlines.at[inlined].source : from.source);
        write_inlined_function(writer, "cfn", inlined);
        end_call(writer, from, from.address, line->runs, writer->inline_costs[inlined]);
        for (uint32_t measure = 0; measure < BLOCK_MEASURES; measure++)
            writer->inline_costs[inlined][measure] = 0;
    }
}

static void write_shape(struct callgrind_writer *writer, const struct profile_shape *shape)
{
    const struct profile *profile = writer->profile;

    span_each (block, shape->blocks)
        write_block(writer, block);
    span_each (index, shape->sites) {
        const struct profile_site *site = &profile->sites.at[index];

        write_counted_call(writer, place_at(profile, site->block, position_of_site(profile, site)),
                           site->callee, site->calls);
    }
    span_each (index, shape->edges) {
        const struct profile_edge *edge = &profile->edges.at[index];

        if (edge->taken)
            write_jump(writer, place_of_block(profile, edge->from, NONE),
                       place_of_block(profile, edge->to, 0), profile->blocks.at[edge->from].runs,
                       edge->taken);
    }
    if (shape->locations.count && profile->inlines.count)
        write_inlined_calls(writer, shape);
}

static void write_time(struct callgrind_writer *writer, const struct profile_time *time)
{
    uint32_t method = time->callee != NONE ? time->callee : time->method;
    bool in_block = time->callee == NONE && time->block != NONE;

    if (method != NONE && (time->cpu_ns || time->samples))
        write_self(
            writer,
            in_block ? place_of_block(writer->profile, time->block, 0)
                     : place_in(writer->profile, method, 0, 0, 0),
            (cost[BLOCK_MEASURES]){[MEASURE_CPU_NS] = time->cpu_ns, [MEASURE_SAMPLES] = time->samples});
}

/* A viewer takes a function's inclusive cost from the calls to it, so those that have no caller get one. */
static void write_host_calls(struct callgrind_writer *writer)
{
    const struct profile *profile = writer->profile;

    sink_text(writer->out, "\nob=???\nfl=???\nfn=[host]\n");
    for (uint32_t method = 0; method < profile->methods.count; method++) {
        const struct host_calls *host = &writer->costs.hosts[method];

        if (!host->calls)
            continue;
        write_callee(writer, method);
        end_call(writer, (struct callgrind_location){0}, profile->methods.at[method].file_address,
                 host->calls, host->costs);
    }
}

static void write_blocks(struct callgrind_writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct callgraph *graph = &writer->data->graph;

    array_each (shape, &profile->shapes)
        write_shape(writer, shape);
    array_each (call, &profile->calls)
        write_counted_call(writer, place_in(profile, call->caller, call->source, call->line, call->address),
                           call->callee, call->calls);
    array_each (time, &profile->times)
        write_time(writer, time);
    array_each (arc, &graph->arcs) /* Those that only the call stacks counted. */
        write_part_of_arc(writer, place_in(profile, arc->caller, 0, 0, 0), arc->callee,
                          arc->calls - writer->calls_written[arc - graph->arcs.at]);
    if (writer->costs.guessed)
        write_host_calls(writer);
}

/* ---- The header ---- */

static void write_field(struct sink *out, const char *key, const char *value)
{
    sink_text(out, key);
    text_write_printable(out, value);
    sink_char(out, '\n');
}

static void write_totals(const struct export_data *data, const char *key, struct sink *out)
{
    sink_text(out, key);
    for (uint32_t measure = 0; measure < data->measures; measure++) {
        sink_char(out, ' ');
        cost_write(out, data->graph.total[measure]);
    }
    sink_char(out, '\n');
}

static void write_header(const struct export_data *data, bool addresses, bool guessed, struct sink *out)
{
    const struct profile *profile = data->profile;

    sink_text(out, "# callgrind format\nversion: 1\ncreator: iprof " IPROF_VERSION "\n");
    if (profile->program)
        write_field(out, "cmd: ", profile_text(profile, profile->program));
    if (*unit_for_heading(profile))
        write_field(out, "desc: Instructions: ", unit_for_heading(profile));
    array_each (caveat, &data->caveats.lines)
        write_field(out,
                    profile->flags & PROFILE_INCOMPLETE ? "desc: " CALLGRIND_INCOMPLETE
                                                        : "desc: " CALLGRIND_NOTE,
                    *caveat);
    if (guessed || profile->flags & PROFILE_GUESSED_COSTS)
        write_field(out, "desc: ", CALLGRIND_GUESSED);
    else if (profile_has_blocks(profile) || profile->flags & PROFILE_OUTERMOST_COSTS)
        write_field(out, "desc: ", CALLGRIND_OUTERMOST);
    if (data->graph.estimates && data->graph.arcs.count)
        write_field(out, "desc: " CALLGRIND_NOTE,
                    callgraph_is_estimate(&data->graph, MEASURE_INSTRUCTIONS)
                        ? "Inclusive costs are estimates."
                        : "Inclusive costs are exact for instructions, and otherwise estimates.");
    if (array_any(shape, &profile->shapes, shape->flags & SHAPE_EDGES_ESTIMATE))
        write_field(out, "desc: " CALLGRIND_NOTE, "Some counts of jumps are estimates.");
    sink_text(out, addresses ? "positions: instr line\nevents:" : "positions: line\nevents:");
    for (uint32_t measure = 0; measure < data->measures; measure++) {
        sink_char(out, ' ');
        label_write(out, profile_measure(profile, measure).name, ' ', '_');
    }
    sink_char(out, '\n');
    write_totals(data, "summary:", out);
}

bool callgrind_write(const struct export_data *data, struct sink *out, struct error *error)
{
    const struct profile *profile = data->profile;
    struct callgrind_writer writer = {
        .data = data,
        .profile = profile,
        .out = out,
        .addresses = array_any(position, &profile->positions, position->address) ||
                     array_any(block, &profile->blocks, block->offset != NONE),
        .method = NONE,
        .method_named = calloc(profile->methods.count + 1, sizeof *writer.method_named),
        .calls_written = calloc(data->graph.arcs.count + 1, sizeof *writer.calls_written),
        .inline_costs = calloc(profile->inlines.count + 1, sizeof *writer.inline_costs),
    };
    bool allocated = line_counter_open(&writer.lines, profile) && writer.method_named &&
                     writer.calls_written && writer.inline_costs;

    allocated = allocated && (!profile_has_blocks(profile) || call_costs_find(&writer.costs, data));
    if (allocated) {
        write_header(data, writer.addresses, writer.costs.guessed, out);
        (profile_has_blocks(profile) ? write_blocks : write_positions)(&writer);
        write_totals(data, "\ntotals:", out);
    }
    array_free(&writer.texts_named);
    free(writer.method_named);
    free(writer.calls_written);
    call_costs_free(&writer.costs);
    free(writer.inline_costs);
    line_counter_close(&writer.lines);
    return (allocated && !writer.out_of_memory) || fail_memory(error);
}
