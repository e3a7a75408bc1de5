/* Counter definitions, from an option or a file. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "export/base/file.h"
#include "export/command/disassembly/filter/parse.h"

enum {
    MAX_COUNTERS = 500,
    MAX_NODES = 20000, /* In all filters together. */
    MAX_BYTES = 1 << 20,
};

struct definition_source {
    const char *origin;
    bool in_file;
    struct error *error;
};

#define refuse(source, place, ...) \
    (place_error((source)->error, (source)->origin, (source)->in_file, place, __VA_ARGS__), false)

void place_error(struct error *error, const char *origin, bool in_file, struct text_place place,
                 const char *format, ...)
{
    char text[sizeof error->text];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (in_file || place.line > 1)
        error_format(error, 0, "%s:%u:%u: %s", origin, place.line, place.column, text);
    else
        error_format(error, 0, "%s, column %u: %s", origin, place.column, text);
}

static void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    array_each (node, &filter->nodes)
        free(node->word);
    array_free(&filter->nodes);
    free(filter->origin);
    free(filter);
}

static bool parse_name(struct counter *counter, const struct counters *counters, struct scanner *scanner,
                       const struct definition_source *source)
{
    struct token name = scan_name(scanner);

    if (!name.length || !scan_sign(scanner, ":") ||
        !(isalpha((unsigned char)*name.text) || *name.text == '_'))
        return refuse(
            source, name.place,
            "expected NAME: FILTER, where NAME is a letter and then letters, digits, '_', '-' or '.'");
    if (name.length >= COUNTER_NAME_SIZE)
        return refuse(source, name.place, "a counter's name may have %d characters at most",
                      COUNTER_NAME_SIZE - 1);
    memcpy(counter->name, name.text, (size_t)name.length);
    if (token_is(name, "and") || token_is(name, "or") || token_is(name, "not"))
        return refuse(source, name.place, "'%s' is a word of the language; choose another name",
                      counter->name);
    if (counter_named(counters, name) != NONE)
        return refuse(source, name.place, "there is already a counter named '%s'", counter->name);
    if (counters->list.count == MAX_COUNTERS)
        return refuse(source, name.place, "there may be %d counters at most", MAX_COUNTERS);
    return true;
}

static bool parse_definition(struct counters *counters, struct scanner *scanner,
                             const struct definition_source *source)
{
    struct counter counter = {0};
    uint32_t nodes_left = MAX_NODES;

    if (!parse_name(&counter, counters, scanner, source))
        return false;
    array_each (earlier, &counters->list)
        nodes_left -= earlier->filter->nodes.count;
    counter.filter = calloc(1, sizeof *counter.filter);
    if (!counter.filter)
        return fail_memory(source->error);
    *counter.filter = (struct filter){.origin = strdup(source->origin), .in_file = source->in_file};
    if ((counter.filter->origin || fail_memory(source->error)) &&
        filter_parse(counter.filter, scanner, counters, nodes_left, source->error) &&
        (array_push(&counters->list, counter) || fail_memory(source->error)))
        return true;
    filter_free(counter.filter);
    return false;
}

static bool parse_definitions(struct counters *counters, const char *text,
                              const struct definition_source *source)
{
    struct scanner scanner = scanner_open(text);

    if (!*scanner.at)
        return fail_input(source->error, "%s defines no counter; write NAME: FILTER", source->origin);
    while (*scanner.at)
        if (!parse_definition(counters, &scanner, source))
            return false;
    return true;
}

bool counters_add(struct counters *counters, const char *definition, struct error *error)
{
    enum {
        SHOWN = 80
    };
    char origin[SHOWN + 32];

    snprintf(origin, sizeof origin, "--counter '%.*s%s'", SHOWN, definition,
             strlen(definition) > SHOWN ? "..." : "");
    return parse_definitions(counters, definition, &(struct definition_source){origin, false, error});
}

static bool too_big(const char *origin, struct error *error)
{
    return fail_input(error, "%s is over %d MiB, too big for a counters file", origin, MAX_BYTES >> 20);
}

bool counters_parse(struct counters *counters, const char *origin, const char *bytes, size_t size,
                    struct error *error)
{

    if (size > MAX_BYTES)
        return too_big(origin, error);
    if (memchr(bytes, 0, size))
        return fail_input(error, "%s has zero bytes, so it is binary or UTF-16; save it as UTF-8", origin);

    char *text = strndup(bytes, size);
    bool ok = text ? parse_definitions(counters, text, &(struct definition_source){origin, true, error})
                   : fail_memory(error);

    free(text);
    return ok;
}

bool counters_read(struct counters *counters, const char *path, struct error *error)
{
    struct sink contents = SINK_IN_MEMORY;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail_errno(error, errno, "cannot open %s", path);

    int code = file_read(fd, &contents, MAX_BYTES);
    bool ok = code == EFBIG ? too_big(path, error)
              : code        ? fail_errno(error, code, "cannot read %s", path)
                            : counters_parse(counters, path, contents.bytes, contents.size, error);

    sink_finish(&contents);
    close(fd);
    return ok;
}

void counters_free(struct counters *counters)
{
    array_each (counter, &counters->list)
        filter_free(counter->filter);
    array_free(&counters->list);
}
