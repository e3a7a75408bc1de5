/* Splits a Callgrind file, gzipped or not, into lines, and passes each to header.c or body.c. */
#include "export/base/file.h"
#include "export/command/interchange/callgrind/callgrind.h"
#include "export/command/interchange/callgrind/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    CHUNK_BYTES = 256 << 10,
    LONGEST_LINE_MIB = 16,
    MOST_EXPANSION = 250, /* Real profiles expand 5 to 50 times, and deflate allows about 1,000. */
    ANY_EXPANSION_MIB = 64
};

void reader_complain(struct callgrind_reader *reader, const char *format, ...)
{
    char problem[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    error_format(reader->error, 0, "line %" PRIu64 ": %s", reader->line_number, problem);
}

static bool not_callgrind(struct callgrind_reader *reader)
{
    return fail_input(reader->error,
                      "not a profile: give a profile.iprof, a run's folder, or a Callgrind file "
                      "(which has an 'events:' line before its costs)");
}

static bool is_key_character(char character)
{
    return ((character | ' ') >= 'a' && (character | ' ') <= 'z') || character == '_' || is_digit(character);
}

static bool keyed_line(struct callgrind_reader *reader, struct slice line)
{
    struct slice key = {line.at, line.at};

    while (line.end > line.at && is_blank(line.end[-1]))
        line.end--;
    if (reader->line_number == 1 && memchr(line.at, '\r', (size_t)(line.end - line.at)) &&
        memmem(line.at, (size_t)(line.end - line.at), "events:", 7))
        return fail_input(reader->error,
                          "its lines end with carriage returns alone; convert it with: tr '\\r' '\\n'");
    if (line.at == line.end || *line.at == '#' || strncmp(line.at, "====", 4) == 0)
        return true; /* Xdebug puts a rule between appended profiles. */
    while (is_key_character(*key.end))
        key.end++;

    const char *mark = skip_blanks(key.end);

    if (key.at < key.end && (*mark == ':' || (*mark == '=' && reader->profile->events.count))) {
        struct slice value = {mark + 1 < line.end ? skip_blanks(mark + 1) : line.end, line.end};

        return *mark == ':' ? header_line(reader, key, value) : body_line(reader, key, value);
    }
    return reader->profile->events.count
               ? reader_fail(reader, "'%.*s' is not in the Callgrind format", QUOTED(line))
               : not_callgrind(reader);
}

/* By its byte-order mark, or by the zero bytes beside its first two characters. */
static bool is_utf16(const char *at, const char *end)
{
    if (end - at >= 2 && (!memcmp(at, "\xff\xfe", 2) || !memcmp(at, "\xfe\xff", 2)))
        return true;
    return end - at >= 4 && !at[0] == !at[2] && !at[1] == !at[3] && !at[0] != !at[1];
}

/* `end` follows a newline. */
static bool read_lines(struct callgrind_reader *reader, const char *at, const char *end)
{
    if (!reader->line_number && is_utf16(at, end))
        return fail_input(reader->error, "it is saved as UTF-16; convert it with: iconv -f UTF-16 -t UTF-8");
    if (!reader->line_number)
        at += file_mark_length(at, (size_t)(end - at));
    while (at && at < end) {
        reader->line_number++;
        at = skip_blanks(at);
        if (is_digit(*at) || *at == '+' || *at == '-' || *at == '*') {
            if (!reader->profile->events.count)
                return not_callgrind(reader);
            at = body_cost_line(reader, at);
        } else {
            const char *newline = memchr(at, '\n', (size_t)(end - at));

            at = keyed_line(reader, (struct slice){at, newline}) ? newline + 1 : NULL;
        }
    }
    return at != NULL;
}

/* Reads the whole lines among `size` bytes, and keeps the start of an unfinished one in `rest`. */
static bool read_chunk(struct callgrind_reader *reader, struct sink *rest, const char *at, size_t size)
{
    const char *end = at + size, *first = size ? memchr(at, '\n', size) : NULL;

    if (first) {
        const char *last = memrchr(at, '\n', size);

        sink_bytes(rest, at, (size_t)(first + 1 - at));
        if (rest->error)
            return fail_memory(reader->error);
        if (!read_lines(reader, rest->bytes, rest->bytes + rest->size) ||
            !read_lines(reader, first + 1, last + 1))
            return false;
        rest->size = 0;
        at = last + 1;
    }
    if (rest->size + (size_t)(end - at) > (size_t)LONGEST_LINE_MIB << 20) {
        reader->line_number++;
        return reader->profile->events.count
                   ? reader_fail(reader, "longer than the limit of %d MiB", LONGEST_LINE_MIB)
                   : not_callgrind(reader);
    }
    sink_bytes(rest, at, (size_t)(end - at));
    return true;
}

static bool inflate_all(struct callgrind_reader *reader, struct sink *rest, z_stream *stream, char *chunk,
                        size_t size)
{
    const Bytef *start = stream->next_in, *end = start + size;

    for (uint64_t expanded = 0;;) {
        stream->avail_in = (uInt)MIN(end - stream->next_in, CHUNK_BYTES);
        stream->next_out = (Bytef *)chunk;
        stream->avail_out = CHUNK_BYTES;

        int status = inflate(stream, Z_NO_FLUSH);

        if (status == Z_MEM_ERROR)
            return fail_memory(reader->error);
        if (status != Z_OK && status != Z_STREAM_END)
            return fail_input(reader->error, "its gzip data is %s; copy or record it again",
                              status == Z_BUF_ERROR ? "cut short" : "damaged");
        expanded += CHUNK_BYTES - stream->avail_out;
        if (expanded >> 20 >= ANY_EXPANSION_MIB &&
            expanded / MOST_EXPANSION > (uint64_t)(stream->next_in - start))
            return fail_input(reader->error,
                              "it expands more than %d times; if it is a real profile, gunzip it first",
                              MOST_EXPANSION);
        if (!read_chunk(reader, rest, chunk, CHUNK_BYTES - stream->avail_out))
            return false;
        if (status == Z_STREAM_END && stream->next_in == end)
            return true;
        if (status == Z_STREAM_END)
            inflateReset(stream); /* Several files, concatenated. */
    }
}

static bool read_gzip(struct callgrind_reader *reader, struct sink *rest, const char *bytes, size_t size)
{
    z_stream stream = {.next_in = (const Bytef *)bytes};
    char *chunk = malloc(CHUNK_BYTES);
    bool done = chunk && inflateInit2(&stream, MAX_WBITS + 16) == Z_OK
                    ? inflate_all(reader, rest, &stream, chunk, size)
                    : fail_memory(reader->error);

    inflateEnd(&stream);
    free(chunk);
    return done;
}

static bool read_all(struct callgrind_reader *reader, struct sink *rest, const void *bytes, size_t size)
{
    bool gzipped = size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;

    if (!size)
        return fail_input(reader->error, "not a profile: the file is empty");
    if (!(gzipped ? read_gzip : read_chunk)(reader, rest, bytes, size))
        return false;
    if (!read_chunk(reader, rest, "\n", 1)) /* The last line may have no newline. */
        return false;
    if (!reader->profile->events.count)
        return not_callgrind(reader);
    return header_finish(reader) && functions_finish(reader) &&
           (!reader->profile->out_of_memory || fail_memory(reader->error));
}

static bool read_file(struct profile *profile, const void *bytes, size_t size, bool by_function,
                      struct error *error)
{
    struct sink rest = SINK_IN_MEMORY;
    struct callgrind_reader reader = {
        .profile = profile,
        .error = error,
        .by_function = by_function,
        .subpositions = 1,
        .address_column = NONE,
        .callee = NO_FUNCTION,
        .jump_target = NO_FUNCTION,
        .thread = NONE,
        .visit = NONE,
    };
    bool done = read_all(&reader, &rest, bytes, size);

    sink_finish(&rest);
    for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
        array_free(&reader.small_ids[kind]);
    array_free(&reader.names);
    lookup_free(&reader.name_lookup);
    lookup_free(&reader.stragglers);
    array_free(&reader.visits);
    array_free(&reader.transfers);
    array_free(&reader.call_costs);
    profile->runs = 1;
    if (!done)
        profile_free(profile);
    return done;
}

bool callgrind_read(struct profile *profile, const void *bytes, size_t size, struct error *error)
{
    return read_file(profile, bytes, size, false, error);
}

bool callgrind_read_functions(struct profile *profile, const void *bytes, size_t size, struct error *error)
{
    return read_file(profile, bytes, size, true, error);
}
