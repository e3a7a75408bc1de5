/* `iprof export`: writes a profile in another tool's format. */
#include "export/command/cli/cli.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/files/output.h"
#include "export/command/cli/gprof.h"
#include "export/command/cli/names.h"
#include "export/command/cli/units.h"
#include "export/command/interchange/writers.h"

#include <errno.h>

#include <unistd.h>

enum format {
    TSV,
    CALLGRIND,
    GMON,
    PPROF,
    FOLDED,
    DOT,
    TRACES
};

enum {
    DEFAULT_METHODS = 30,
    DEFAULT_TRACES = 100
};

static const char *const formats[] = {"tsv", "callgrind", "gmon", "pprof", "folded", "dot", "traces", NULL};

static const struct cli_option options[] = {
    {"format", 'f', "FORMAT", "tsv, callgrind, gmon, pprof, folded, dot or traces"},
    {"output", 'o', "OUT", "the file to write, or - for stdout; for tsv, a new folder"},
    {"measure", 'm', "NAME", "gmon, pprof, folded, dot: show this, such as cpu_ns or an event"},
    {"top", 'n', "N", "dot, traces: draw the N dearest methods (30, 100; 0 for all)"},
    {"lines", 0, NULL, "folded: end each stack with its source line"},
    UNIT_OPTION,
    {"executable", 0, "ELF", "gmon: the program to give gprof"},
    {"symbol-list", 0, NULL, "gmon: list every method, in place of a guest's own symbols"},
    {"bits", 0, "32|64", "gmon: the word size, if there is no executable"},
    {"byte-order", 0, "little|big", "gmon: the byte order, if there is no executable"},
    {"skip-bad", 0, NULL, "name a damaged profile and go on"},
    {0},
};

static void check_options(const struct cli_arguments *arguments, enum format format)
{
    static const struct {
        const char *name;
        enum format first, last;
    } uses[] = {{"measure", GMON, DOT},   {"top", DOT, TRACES},       {"lines", FOLDED, FOLDED},
                {"unit", CALLGRIND, DOT}, {"executable", GMON, GMON}, {"symbol-list", GMON, GMON},
                {"bits", GMON, GMON},     {"byte-order", GMON, GMON}};

    for (size_t index = 0; index < COUNT_OF(uses); index++)
        if (cli_value(arguments, uses[index].name) &&
            (format < uses[index].first || format > uses[index].last))
            cli_die("--%s does not apply to the %s format; see 'iprof export --help'", uses[index].name,
                    formats[format]);
}

struct folded_job {
    const struct export_data *data;
    bool lines, *guessed;
};

/* Each line spells out its stack, so the file can be hundreds of times the profile's size. */
static void stream_folded(void *state, struct sink *out)
{
    const struct folded_job *job = state;
    struct error error;

    if (!folded_write(job->data, job->lines, out, job->guessed, &error))
        out->error = ENOMEM;
}

static void export_file(const struct cli_arguments *arguments, const struct export_data *data,
                        enum format format, const char *path)
{
    uint64_t top = cli_count(arguments, "top", format == DOT ? DEFAULT_METHODS : DEFAULT_TRACES);
    struct sink out = SINK_IN_MEMORY;
    struct error error;
    bool guessed = false;
    struct folded_job folded = {data, cli_value(arguments, "lines"), &guessed};
    bool done = format == CALLGRIND ? callgrind_write(data, &out, &error)
                : format == PPROF   ? pprof_write(data, &out, &guessed, &error)
                : format == FOLDED
                    ? export_data_is_positive(data, "folded stacks", &error)
                    : (format == DOT ? dot_write : traces_write)(data, top ? top : UINT64_MAX, &out, &error);

    if (!done)
        cli_die("%s", error.text);
    output_stream(&(struct output_stream){&out, format == FOLDED ? stream_folded : NULL, &folded}, path);
    if (guessed && data->profile->flags & PROFILE_STACKS)
        cli_say("each method's own cost is as recorded, but its stacks are estimates");
    else if (guessed)
        cli_say(
            "each method's own cost is as recorded, but its stack has only the callers that it always had%s",
            profile_has_blocks(data->profile) ? "; IPROF_CALLS=1 records whole stacks" : "");
}

/*
 * Other tools charge every cost to a function. So time that was sampled in no known function is given to one
 * named "[native]", which keeps the total right.
 */
static void name_unplaced_time(struct profile *profile)
{
    array_each (time, &profile->times)
        if (time->method == NONE && time->callee == NONE)
            time->callee = profile_add_method(
                profile,
                &(struct profile_method){.kind = METHOD_NATIVE, .name = profile_intern(profile, "[native]")});
    cli_need(!profile->out_of_memory);
}

static void export_for_viewer(const struct cli_arguments *arguments, struct profile *profile,
                              enum format format, const char *path)
{
    struct export_data data;
    struct error error;

    output_check(path);
    if (format != TRACES)
        units_narrow_to_option(profile, cli_value(arguments, "unit"));
    else if (!profile->exits.count && !profile->links.count)
        cli_die("this profile has no exits or links to draw; the dot format draws its call graph");
    name_unplaced_time(profile);
    /* gprof demangles names itself, and could not read them with their spaces. */
    if (!export_data_open(&data, profile, format == GMON ? strdup : name_demangle, &error))
        cli_die("%s", error.text);
    data.measure = name_resolve_measure(profile, data.measures, "for this profile, --measure",
                                        cli_value(arguments, "measure"));
    if (format == GMON)
        gprof_export(arguments, &data, path);
    else
        export_file(arguments, &data, format, path);
    export_data_close(&data);
}

static int run(const struct cli_arguments *arguments)
{
    const char *name = cli_value(arguments, "format"), *path = cli_value(arguments, "output");
    struct profile profile = {0};

    if (!name)
        cli_die("export needs --format: tsv, callgrind, gmon, pprof, folded, dot or traces");

    enum format format = (enum format)cli_choice("--format", name, formats);

    if (!path || !*path)
        cli_die("export needs -o and the name of a %s",
                format == TSV ? "new folder" : "file, or - for stdout");
    if (strcmp(path, "-") == 0 && format == TSV)
        cli_die("the tsv format is a folder; for one table on stdout, use 'iprof report --tsv'");
    if (strcmp(path, "-") == 0 && (format == GMON || format == PPROF) && isatty(STDOUT_FILENO))
        cli_die("the %s format is binary; redirect stdout, or give -o the name of a file", formats[format]);
    check_options(arguments, format);
    if (format == TSV)
        output_check_folder(path);
    else if (format != CALLGRIND)
        input_skip_lines();
    input_load(&profile, arguments->operands, arguments->operand_count,
               cli_value(arguments, "skip-bad") != NULL);
    input_warn(&profile);
    if (format == TSV)
        output_folder(&profile, path);
    else
        export_for_viewer(arguments, &profile, format, path);
    cli_exit(EXIT_DONE);
}

const struct cli_command command_export = {
    .name = "export",
    .operands = "--format FORMAT -o OUT [PROFILE...]",
    .summary = "Write a profile in another tool's format",
    .details = "  tsv        a run's folder: tables for spreadsheets, and charts for gnuplot\n"
               "  callgrind  for kcachegrind and callgrind_annotate\n"
               "  gmon       for gprof; prints the command to run\n"
               "  pprof      for 'go tool pprof', Pyroscope and Parca\n"
               "  folded     for flame graphs\n"
               "  dot        the call graph, for Graphviz\n"
               "  traces     a JIT's exits and links, for Graphviz\n\n"
               "Several PROFILEs are summed. With none, iprof-out/latest.",
    .options = options,
    .run = run,
};
