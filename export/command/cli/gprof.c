/* Chooses the executable for a gmon file, writes the files that gprof needs, and prints its command line. */
#include "export/command/cli/gprof.h"

#include "export/base/text.h"
#include "export/command/cli/files/output.h"
#include "export/command/interchange/gmon.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANY_HOST_PROGRAM "/bin/true"

static char *with_suffix(const char *path, const char *suffix)
{
    char *longer;

    cli_need(asprintf(&longer, "%s%s", path, suffix) >= 0);
    return longer;
}

/* One word for a shell, which gprof will not take for an option. */
static void write_path(struct sink *out, const char *path)
{
    bool plain = !path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,@")];

    sink_text(out, plain ? "" : "'");
    sink_text(out, *path == '-' ? "./" : "");
    for (size_t length; *path; path += length ? length : 1) {
        length = text_printable_length(path);
        if (!length)
            sink_printf(out, "'$'\\%03o''", (unsigned char)*path);
        else if (*path == '\'')
            sink_text(out, "'\\''");
        else
            sink_bytes(out, path, length);
    }
    sink_text(out, plain ? "" : "'");
}

static void print_command(const struct executable *executable, const char *symbols, const char *program,
                          const char *path)
{
    bool piped = strcmp(path, "-") == 0;
    struct sink out = SINK_TO(piped ? STDERR_FILENO : STDOUT_FILENO);

    sink_printf(&out, "%s ", executable_gprof(executable));
    if (symbols) {
        sink_text(&out, "-S"); /* gprof takes no space here. */
        write_path(&out, symbols);
        sink_char(&out, ' ');
    }
    write_path(&out, program);
    sink_char(&out, ' ');
    write_path(&out, piped ? "gmon.out" : path);
    sink_char(&out, '\n');
    cli_finish(&out, "the gprof command");
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Returns the executable's path, or NULL if there is none of the form asked for. */
static const char *choose_executable(const struct cli_arguments *arguments, const char *guest,
                                     struct executable *executable)
{
    const char *bits = cli_value(arguments, "bits"), *order = cli_value(arguments, "byte-order");
    const char *given = cli_value(arguments, "executable"), *path = given    ? given
                                                                    : *guest ? guest
                                                                             : ANY_HOST_PROGRAM;
    struct error error;

    if (!executable_read(executable, path, &error))
        cli_die("%s; name the program that ran with --executable%s", error.text,
                *guest ? ", or do without it with --symbol-list" : "");

    struct executable wanted = {
        .word_bytes = bits ? 4U << cli_choice("--bits", bits, (const char *const[]){"32", "64", NULL})
                           : executable->word_bytes,
        .big_endian =
            order ? cli_choice("--byte-order", order, (const char *const[]){"little", "big", NULL}) != 0
                  : executable->big_endian,
    };

    if (wanted.word_bytes == executable->word_bytes && wanted.big_endian == executable->big_endian)
        return path;
    if (given || *guest)
        cli_die("%s is %u-bit and %s-endian, and gprof needs the same; drop --bits and --byte-order", path,
                8 * executable->word_bytes, executable->big_endian ? "big" : "little");
    array_free(&executable->boundaries);
    *executable = wanted;
    return NULL;
}

static void say_what_differs(const struct export_data *data, const struct gmon *gmon, const char *program)
{
    const char *measure = profile_measure(data->profile, data->measure).name;

    if (gmon->left_out)
        cli_say("%" PRIu64 " %s outside the functions of %s are left out; --symbol-list keeps them",
                (uint64_t)gmon->left_out, measure, program);
    if (gmon->scale > 1)
        cli_say("the counts are too large for gprof, so they are rounded to units of %" PRIu64 " %s",
                gmon->scale, measure);
}

void gprof_export(const struct cli_arguments *arguments, const struct export_data *data, const char *path)
{
    struct executable executable;
    struct gmon gmon = {.executable = &executable,
                        .guest = cli_value(arguments, "symbol-list") ? 0 : gmon_find_guest(data)};
    const char *program = choose_executable(arguments, profile_text(data->profile, gmon.guest), &executable);
    char *symbols = with_suffix(path, ".syms"), *stand_in = with_suffix(path, ".elf");
    struct sink elf = SINK_IN_MEMORY;
    struct error error;

    if (program && (same_file(program, path) || same_file(program, symbols)))
        cli_die("%s is the executable, and would be lost; give -o another name", program);
    if (!gmon_write(data, &gmon, &error) || (!program && !executable_write_empty(&executable, &elf, &error)))
        cli_die("%s", error.text);
    if (gmon.needs_symbols && strcmp(path, "-") == 0)
        cli_die("gprof needs a symbol list beside this gmon file; give -o the name of a file");
    output_check(symbols);
    output_check(stand_in);
    if (gmon.needs_symbols)
        output_file(&gmon.symbols, symbols);
    if (!program)
        output_file(&elf, program = stand_in);
    output_file(&gmon.data, path);
    say_what_differs(data, &gmon, program);
    print_command(&executable, gmon.needs_symbols ? symbols : NULL, program, path);
    sink_finish(&gmon.symbols);
    array_free(&executable.boundaries);
    free(symbols);
    free(stand_in);
}
