/*
 * Writes pprof's gzipped protocol buffer. A reader merges concatenated messages, so each piece is packed as a
 * Profile message of its own, and the whole is never in memory.
 */
#include "export/base/lookup.h"
#include "export/base/text.h"
#include "export/command/interchange/leaves.h"
#include "export/command/interchange/writers.h"
#include "export/profile/callgraph/stacks.h"

#include <pprof.pb-c.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK_BYTES = 256 << 10,
    ONLY_MAPPING = 1
};

/* pprof gives a function one file, so each name needs a function for each file that it has lines in. */
struct named_function {
    uint32_t method; /* NONE for one that was inlined. */
    text_id inlined_name, source;
};

struct pprof_writer {
    const struct export_data *data;
    struct sink *out, plain, text;
    z_stream gzip;
    int64_t strings;
    /* The ids of functions and of locations count from 1, through the methods and then through these. */
    ARRAY(struct named_function) functions;
    struct leaves leaves;
    struct lookup function_lookup;
    ARRAY(Pprof__Line) lines;
    ARRAY(Pprof__Line *) line_pointers;
    ARRAY(uint64_t) locations;
    ARRAY(int64_t) values;
};

static void compress_plain(struct pprof_writer *writer, int flush)
{
    writer->gzip.next_in = (const Bytef *)writer->plain.bytes;
    writer->gzip.avail_in = (uInt)writer->plain.size;
    writer->plain.size = 0;
    do {
        if (!(writer->gzip.next_out = (Bytef *)sink_reserve(writer->out, CHUNK_BYTES)))
            return;
        writer->gzip.avail_out = CHUNK_BYTES;
        deflate(&writer->gzip, flush);
        writer->out->size += CHUNK_BYTES - writer->gzip.avail_out;
    } while (!writer->gzip.avail_out);
}

static void add_piece(struct pprof_writer *writer, Pprof__Profile piece)
{
    piece.base = ((Pprof__Profile)PPROF__PROFILE__INIT).base;

    uint8_t *to = (uint8_t *)sink_reserve(&writer->plain, pprof__profile__get_packed_size(&piece));

    if (to)
        writer->plain.size += pprof__profile__pack(&piece, to);
    if (writer->plain.size >= CHUNK_BYTES)
        compress_plain(writer, Z_NO_FLUSH);
}

static int64_t add_string(struct pprof_writer *writer, const char *text)
{
    if (!*text && writer->strings)
        return 0;
    writer->text.size = 0;
    text_write_printable(&writer->text, text);

    ProtobufCBinaryData bytes = {writer->text.size, (uint8_t *)(writer->text.size ? writer->text.bytes : "")};

    add_piece(writer, (Pprof__Profile){.n_strings = 1, .strings = &bytes});
    return writer->strings++;
}

static void add_comment(struct pprof_writer *writer, const char *text)
{
    add_piece(writer, (Pprof__Profile){.n_comments = 1, .comments = &(int64_t){add_string(writer, text)}});
}

static void add_type(struct pprof_writer *writer, const char *name, const char *unit, bool chosen)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

    type.name = add_string(writer, name);
    type.unit = add_string(writer, unit);
    add_piece(writer, (Pprof__Profile){.n_types = 1,
                                       .types = &(Pprof__ValueType *){&type},
                                       .default_type = chosen ? type.name : 0});
}

static void add_header(struct pprof_writer *writer, const struct stacks *stacks)
{
    const struct export_data *data = writer->data;
    const struct profile *profile = data->profile;
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;

    add_string(writer, "");
    for (uint32_t measure = 0; measure < data->measures; measure++)
        add_type(writer, profile_measure(profile, measure).name,
                 profile_measure(profile, measure).unit == UNIT_NANOSECONDS ? "nanoseconds" : "count",
                 measure == data->measure);
    add_type(writer, "calls", "count", false);
    mapping.id = ONLY_MAPPING;
    mapping.file = add_string(writer, profile_text(profile, profile->program));
    mapping.symbolized = true; /* So that pprof looks for no executable. */
    add_piece(writer, (Pprof__Profile){.n_mappings = 1, .mappings = &(Pprof__Mapping *){&mapping}});
    array_each (caveat, &data->caveats.lines)
        add_comment(writer, *caveat);
    if (stacks->partial)
        add_comment(writer, "Each stack has only the callers that its function always had, so cum values are "
                            "lower bounds. Each function's flat value is as recorded.");
    else if (stacks->estimate)
        add_comment(writer,
                    "Stacks and cum values are estimates. Each function's flat value is as recorded.");
    else if (profile->flags & PROFILE_STACKS)
        add_comment(writer, "Stacks are exact for instructions, and estimates for the other sample types.");
}

/* With no system name beside it, pprof shows a name as it is, and strips no <...> or (...). */
static void add_function(struct pprof_writer *writer, uint64_t id, const char *name, text_id source)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;

    function.id = id;
    function.name = add_string(writer, name);
    function.file = add_string(writer, profile_text(writer->data->profile, source));
    add_piece(writer, (Pprof__Profile){.n_functions = 1, .functions = &(Pprof__Function *){&function}});
}

/* The id of the function that a position of the method is in; 0 if memory ran out. */
static uint64_t find_function(struct pprof_writer *writer, uint32_t method, struct source_position at)
{
    const struct export_data *data = writer->data;
    uint64_t first_id = data->profile->methods.count + 1UL;
    struct named_function key = {method, 0, at.source};

    if (at.inlined != NONE)
        key = (struct named_function){NONE, data->profile->inlines.at[at.inlined].function, at.source};
    else if (at.source == data->profile->methods.at[method].source)
        return method + 1;

    uint64_t hash = hash_bytes(&key, sizeof key, 0);
    uint32_t found =
        lookup_find(&writer->function_lookup, hash, i, !memcmp(&writer->functions.at[i], &key, sizeof key));

    if (found != NONE)
        return first_id + found;
    found = writer->functions.count;
    if (!array_push(&writer->functions, key) || !lookup_add(&writer->function_lookup, hash, found))
        return 0;
    add_function(writer, first_id + found,
                 at.inlined == NONE ? data->labels[method] : data->inline_labels[at.inlined], at.source);
    return first_id + found;
}

static bool add_line(struct pprof_writer *writer, uint32_t method, struct source_position at)
{
    Pprof__Line line = PPROF__LINE__INIT;

    line.function = find_function(writer, method, at);
    line.line = at.line;
    return line.function && array_push(&writer->lines, line);
}

static bool add_location(struct pprof_writer *writer, uint64_t id, const struct leaf *leaf)
{
    Pprof__Location location = PPROF__LOCATION__INIT;
    struct source_position at = leaf->position;

    writer->lines.count = writer->line_pointers.count = 0;
    for (; at.inlined != NONE; at = position_of_caller(writer->data->profile, leaf->block, at))
        if (!add_line(writer, leaf->method, at))
            return false;
    if (!add_line(writer, leaf->method, at))
        return false;
    array_each (line, &writer->lines)
        if (!array_push(&writer->line_pointers, line))
            return false;
    location.id = id;
    location.mapping = ONLY_MAPPING;
    location.n_lines = writer->lines.count;
    location.lines = writer->line_pointers.at;
    add_piece(writer, (Pprof__Profile){.n_locations = 1, .locations = &(Pprof__Location *){&location}});
    return true;
}

static uint64_t location_of_leaf(const struct pprof_writer *writer, uint32_t leaf)
{
    return writer->data->profile->methods.count + 1UL + leaf;
}

static bool add_locations(struct pprof_writer *writer)
{
    const struct profile *profile = writer->data->profile;
    bool done = true;

    for (uint32_t method = 0; done && method < profile->methods.count; method++) {
        text_id source = profile->methods.at[method].source;

        add_function(writer, method + 1, writer->data->labels[method], source);
        done = add_location(writer, method + 1, &(struct leaf){method, .position = {NONE, source, 0}});
    }
    for (uint32_t leaf = 0; done && leaf < writer->leaves.all.count; leaf++)
        done = add_location(writer, location_of_leaf(writer, leaf), &writer->leaves.all.at[leaf]);
    return done;
}

/* A sample at `location`, under the callers of the stack `innermost`. */
static void add_sample(struct pprof_writer *writer, const struct stacks *stacks, uint32_t innermost,
                       uint64_t location, const cost *costs, uint64_t calls)
{
    uint32_t measures = writer->data->measures;
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    int64_t any = 0;

    sample.values = writer->values.at;
    sample.locations = writer->locations.at;
    for (; sample.n_values <= measures; sample.n_values++)
        any |= sample.values[sample.n_values] =
            (int64_t)(sample.n_values < measures ? costs[sample.n_values] : calls);
    if (!any)
        return;
    sample.locations[sample.n_locations++] = location;
    for (uint32_t stack = stacks->all.at[innermost].parent; stack != NONE;
         stack = stacks->all.at[stack].parent)
        sample.locations[sample.n_locations++] = stacks->all.at[stack].method + 1;
    add_piece(writer, (Pprof__Profile){.n_samples = 1, .samples = &(Pprof__Sample *){&sample}});
}

static bool add_stack(struct pprof_writer *writer, const struct stacks *stacks, uint32_t index)
{
    const struct stack *stack = &stacks->all.at[index];
    cost *own = &stacks->costs.at[(size_t)index * writer->data->graph.measures];
    struct span leaves = leaves_take(&writer->leaves, stack->method, own);

    if (!array_reserve(&writer->values, writer->data->measures + 1) ||
        !array_reserve(&writer->locations, stack->depth))
        return false;
    add_sample(writer, stacks, index, stack->method + 1, own, stack->calls);
    span_each (leaf, leaves)
        add_sample(writer, stacks, index, location_of_leaf(writer, leaf), writer->leaves.all.at[leaf].taken,
                   0);
    return true;
}

/* pprof adds up the magnitudes of each sample type in a signed 64-bit integer. */
static bool values_fit(const struct export_data *data, const struct stacks *stacks, struct error *error)
{
    for (uint32_t measure = 0; measure <= data->measures; measure++) {
        cost sum = 0;

        for (uint32_t stack = 0; stack < stacks->all.count; stack++) {
            cost own = measure < data->measures
                           ? stacks->costs.at[(size_t)stack * data->graph.measures + measure]
                           : stacks->all.at[stack].calls;

            sum += cost_magnitude(own);
        }
        if (sum > INT64_MAX)
            return fail_input(
                error, "the %s add up to more than the 2^63 that pprof can hold; use the callgrind format",
                measure < data->measures ? profile_measure(data->profile, measure).name : "calls");
    }
    return true;
}

static bool write_stacks(const struct export_data *data, const struct stacks *stacks, struct sink *out)
{
    struct pprof_writer writer = {.data = data, .out = out, .plain = SINK_IN_MEMORY, .text = SINK_IN_MEMORY};

    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    add_header(&writer, stacks);

    bool done = leaves_build(&writer.leaves, data, true) && add_locations(&writer);

    for (uint32_t stack = 0; done && stack < stacks->all.count; stack++)
        done = add_stack(&writer, stacks, stack);
    if (writer.leaves.estimate)
        add_comment(&writer,
                    "Each line's flat value is as recorded, but its split among stacks is an estimate.");
    compress_plain(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);
    leaves_free(&writer.leaves);
    lookup_free(&writer.function_lookup);
    array_free(&writer.functions);
    array_free(&writer.lines);
    array_free(&writer.line_pointers);
    array_free(&writer.locations);
    array_free(&writer.values);
    done &= !sink_finish(&writer.plain);
    return !sink_finish(&writer.text) && done;
}

bool pprof_write(const struct export_data *data, struct sink *out, bool *estimate, struct error *error)
{
    struct stacks stacks;
    bool done = stacks_build(&stacks, data->profile, &data->graph, data->measure) || fail_memory(error);

    done = done && values_fit(data, &stacks, error);
    if (done && !write_stacks(data, &stacks, out))
        done = fail_memory(error);
    *estimate = stacks.estimate || stacks.partial;
    stacks_free(&stacks);
    return done;
}
