/*
 * Writes pprof's gzipped protocol buffer. A reader merges concatenated messages, so each piece is packed as a
 * Profile message of its own, and the whole is never in memory.
 */
#include "export/base/text.h"
#include "export/command/interchange/stacks.h"
#include "export/command/interchange/writers.h"

#include <pprof.pb-c.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK_BYTES = 256 << 10,
    ONLY_MAPPING = 1
};

struct pprof_writer {
    const struct export_data *data;
    struct sink *out, plain, text;
    z_stream gzip;
    int64_t strings;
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

static void add_header(struct pprof_writer *writer, bool estimate)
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
    if (estimate)
        add_comment(writer,
                    "Stacks and cum values are estimates. Each function's flat value is as recorded.");
    else if (profile->flags & PROFILE_STACKS)
        add_comment(writer, "Stacks are exact for instructions, and estimates for the other sample types.");
}

/* With no system name beside it, pprof shows a name as it is, and strips no <...> or (...). */
static void add_function(struct pprof_writer *writer, uint32_t method)
{
    const struct profile *profile = writer->data->profile;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Line line = PPROF__LINE__INIT, *lines = &line;

    function.id = location.id = line.function = method + 1;
    function.name = add_string(writer, writer->data->labels[method]);
    function.file = add_string(writer, profile_text(profile, profile->methods.at[method].source));
    location.mapping = ONLY_MAPPING;
    location.n_lines = 1;
    location.lines = &lines;
    add_piece(writer, (Pprof__Profile){.n_functions = 1,
                                       .functions = &(Pprof__Function *){&function},
                                       .n_locations = 1,
                                       .locations = &(Pprof__Location *){&location}});
}

static bool add_sample(struct pprof_writer *writer, const struct stacks *stacks, uint32_t innermost)
{
    uint32_t measures = writer->data->measures;
    const cost *costs = &stacks->costs.at[(size_t)innermost * writer->data->graph.measures];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    int64_t any = 0;

    if (!array_reserve(&writer->values, measures + 1) ||
        !array_reserve(&writer->locations, stacks->all.at[innermost].depth))
        return false;
    sample.values = writer->values.at;
    sample.locations = writer->locations.at;
    for (; sample.n_values <= measures; sample.n_values++)
        any |= sample.values[sample.n_values] =
            (int64_t)(sample.n_values < measures ? costs[sample.n_values] : stacks->all.at[innermost].calls);
    if (!any)
        return true;
    for (uint32_t stack = innermost; stack != NONE; stack = stacks->all.at[stack].parent)
        sample.locations[sample.n_locations++] = stacks->all.at[stack].method + 1;
    add_piece(writer, (Pprof__Profile){.n_samples = 1, .samples = &(Pprof__Sample *){&sample}});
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
    bool done = true;

    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    add_header(&writer, stacks->estimate);
    for (uint32_t method = 0; method < data->profile->methods.count; method++)
        add_function(&writer, method);
    for (uint32_t stack = 0; done && stack < stacks->all.count; stack++)
        done = add_sample(&writer, stacks, stack);
    compress_plain(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);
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
    *estimate = stacks.estimate;
    stacks_free(&stacks);
    return done;
}
