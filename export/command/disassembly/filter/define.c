/* Reads definitions of the form NAME: FILTER from an option or a file. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "export/base/file.h"
#include "export/command/disassembly/filter/parse.h"

enum {
    MAX_FILTERS = 500,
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
    array_each (node, &filter->nodes)
        free(node->word);
    array_free(&filter->nodes);
    free(filter->origin);
}

static bool parse_name(struct filter *filter, const struct filters *filters, struct scanner *scanner,
                       const struct definition_source *source)
{
    struct token name = scan_name(scanner);
    bool starts_well = name.length && (isalpha((unsigned char)*name.text) || *name.text == '_');

    if (!starts_well || !scan_sign(scanner, ":"))
        return refuse(
            source, name.place,
            "expected NAME: FILTER, where NAME is a letter and then letters, digits, '_', '-' or '.'");
    if (name.length >= FILTER_NAME_SIZE)
        return refuse(source, name.place, "a counter's name may have %d characters at most",
                      FILTER_NAME_SIZE - 1);
    memcpy(filter->name, name.text, (size_t)name.length);
    if (token_is(name, "and") || token_is(name, "or") || token_is(name, "not"))
        return refuse(source, name.place, "'%s' is a word of the language; choose another name",
                      filter->name);
    if (filter_named(filters, name) != NONE)
        return refuse(source, name.place, "there is already a counter named '%s'", filter->name);
    if (filters->list.count == MAX_FILTERS)
        return refuse(source, name.place, "there may be %d counters at most", MAX_FILTERS);
    return true;
}

static bool parse_definition(struct filters *filters, struct scanner *scanner,
                             const struct definition_source *source)
{
    struct filter filter = {.in_file = source->in_file};
    uint32_t nodes_left = MAX_NODES;

    if (!parse_name(&filter, filters, scanner, source))
        return false;
    if (!array_reserve(&filters->list, 1) || !(filter.origin = strdup(source->origin)))
        return fail_memory(source->error);
    array_each (earlier, &filters->list)
        nodes_left -= earlier->nodes.count;
    if (!filter_parse(&filter, scanner, filters, nodes_left, source->error)) {
        filter_free(&filter);
        return false;
    }
    return array_push(&filters->list, filter);
}

static bool parse_definitions(struct filters *filters, const char *text,
                              const struct definition_source *source)
{
    struct scanner scanner = scanner_open(text);

    if (!*scanner.at)
        return fail_input(source->error, "%s defines no counter; write NAME: FILTER", source->origin);
    while (*scanner.at)
        if (!parse_definition(filters, &scanner, source))
            return false;
    return true;
}

bool filters_add(struct filters *filters, const char *definition, struct error *error)
{
    enum {
        SHOWN = 80
    };
    char origin[SHOWN + 32];

    snprintf(origin, sizeof origin, "--counter '%.*s%s'", SHOWN, definition,
             strlen(definition) > SHOWN ? "..." : "");
    return parse_definitions(filters, definition, &(struct definition_source){origin, false, error});
}

static bool too_big(const char *origin, struct error *error)
{
    return fail_input(error, "%s is over %d MiB, too big for a counters file", origin, MAX_BYTES >> 20);
}

bool filters_parse(struct filters *filters, const char *origin, const char *bytes, size_t size,
                   struct error *error)
{
    if (size > MAX_BYTES)
        return too_big(origin, error);
    if (memchr(bytes, 0, size))
        return fail_input(error, "%s has zero bytes, so it is binary or UTF-16; save it as UTF-8", origin);

    char *text = strndup(bytes, size);
    bool ok = text ? parse_definitions(filters, text, &(struct definition_source){origin, true, error})
                   : fail_memory(error);

    free(text);
    return ok;
}

bool filters_read(struct filters *filters, const char *path, struct error *error)
{
    struct sink contents = SINK_IN_MEMORY;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail_errno(error, errno, "cannot open %s", path);

    int code = file_read(fd, &contents, MAX_BYTES);
    bool ok = code == EFBIG ? too_big(path, error)
              : code        ? fail_errno(error, code, "cannot read %s", path)
                            : filters_parse(filters, path, contents.bytes, contents.size, error);

    sink_finish(&contents);
    close(fd);
    return ok;
}

void filters_free(struct filters *filters)
{
    array_each (filter, &filters->list)
        filter_free(filter);
    array_free(&filters->list);
}
