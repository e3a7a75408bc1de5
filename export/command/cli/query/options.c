/* Parses and checks the options that `iprof report` and `iprof diff` share. */
#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"
#include "export/command/cli/percent.h"
#include "export/command/cli/query/query.h"

enum {
    TERMINAL_ROWS = 20
};

const char *const row_names[] = {"method", "block", "helper", "thread",   "opcode", "mnemonic", "class",
                                 "edge",   "call",  "time",   "timeline", "exit",   "reason",   "link",
                                 "stat",   "line",  "file",   "function", "tier",   "module",   NULL};

/* "methods", as the file is named, means "method". */
static enum rows parse_rows(const char *word)
{
    for (int i = 0; row_names[i]; i++) {
        size_t length = strlen(row_names[i]);

        if (strncasecmp(word, row_names[i], length) == 0 &&
            strcasecmp(word + length, i == BY_CLASS ? "es" : "s") == 0)
            return (enum rows)i;
    }
    return (enum rows)cli_choice("--by", word, row_names);
}

static void read_filters(struct query *query)
{
    struct error error;

    array_each (given, &query->arguments->options)
        if ((strcmp(given->name, "counter") == 0 && !filters_add(&query->filters, given->value, &error)) ||
            (strcmp(given->name, "counters") == 0 && !filters_read(&query->filters, given->value, &error)))
            cli_die("%s", error.text);
}

static void check_combination(const struct query *query)
{
    bool takes_filters = query->by == BY_METHOD || query->by == BY_BLOCK || query->by == BY_THREAD;

    if (query->per_method && !rows_are_a_mix(query->by))
        cli_die("--per-method goes with --by opcode, mnemonic or class");
    if (query->needs_graph && query->by != BY_METHOD && query->by != BY_TIME)
        cli_die("--inclusive goes with --by method or time, not --by %s", row_names[query->by]);
    if (query->filters.list.count && !takes_filters)
        cli_die("counters go with --by method, block or thread, not --by %s", row_names[query->by]);
    if (cli_value(query->arguments, "method") &&
        (cli_value(query->arguments, "name") || cli_value(query->arguments, "module")))
        cli_die("--method names one method; leave out --name and --module");
    if (query->output && !*query->output)
        cli_die("--output needs the name of a folder");
}

void query_open(struct query *query, const struct cli_arguments *arguments)
{
    const char *by = cli_value(arguments, "by");
    uint64_t top = cli_count(arguments, "top", cli_value(arguments, "tsv") ? 0 : TERMINAL_ROWS);

    *query = (struct query){.arguments = arguments,
                            .by = by ? parse_rows(by) : BY_METHOD,
                            .per_method = cli_value(arguments, "per-method"),
                            .tsv = cli_value(arguments, "tsv"),
                            .skip_bad = cli_value(arguments, "skip-bad"),
                            .needs_graph = cli_value(arguments, "inclusive"),
                            .top = top && top < NONE ? (uint32_t)top : NONE,
                            .threshold = percent_option(arguments, "threshold"),
                            .output = cli_value(arguments, "output")};
    query->narrows = query->by == BY_THREAD || rows_are_a_mix(query->by);
    read_filters(query);
    check_combination(query);
    if (query->output)
        output_check_folder(query->output);
    if (query->by != BY_BLOCK && query->by != BY_LINE && query->by != BY_FILE && !query->output)
        input_skip_lines();
}

void query_close(struct query *query)
{
    filters_free(&query->filters);
}
