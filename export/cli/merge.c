#include "export/cli/cli.h"
#include "export/cli/input.h"
#include "export/formats/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void refuse_output(const char *path, int code)
{
    if (code == ENOTEMPTY || code == EEXIST || code == ENOTDIR)
        cli_die("%s is taken, and merge writes over nothing; give -o a new folder", path);
    cli_die("cannot write %s: %s; give -o a folder that you can make", path, strerror(code));
}

/* Only so as to fail before a long job: the final rename() is what guards the folder. */
static void check_output(const char *path)
{
    DIR *folder = opendir(path);

    if (!folder && errno != ENOENT)
        refuse_output(path, errno);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            refuse_output(path, ENOTEMPTY);
    closedir(folder);
}

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0777); /* A failure shows when something is made in it. */
        *slash = '/';
    }
}

/* The folder is filled under a hidden name beside its own, so that it appears whole or not at all. */
static void write_output(const struct profile *sum, const char *path)
{
    char *parent = strdup(path), *hidden, *draft;
    struct error error;
    sigset_t all, before;

    if (!parent || asprintf(&hidden, "%s/.merge.XXXXXX", dirname(parent)) < 0)
        cli_die("out of memory");
    make_folders(hidden);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before); /* An interrupt waits until there is no draft to leave behind. */
    if (!mkdtemp(hidden) || asprintf(&draft, "%s/sum", hidden) < 0)
        refuse_output(path, errno);

    bool written = folder_write(sum, draft, &error);
    int code = written && rename(draft, path) ? errno : 0;

    if (code)
        folder_remove(draft);
    rmdir(hidden);
    if (code)
        refuse_output(path, code);
    if (!written)
        cli_die("%s was not written: %s", path, error.text);
    sigprocmask(SIG_SETMASK, &before, NULL);
    free(parent);
    free(hidden);
    free(draft);
}

/* Even the sum of one run must be known for a sum, should it be put beside that run. */
static void mark_as_sum(struct profile *sum)
{
    if (!sum->whole || sum->flags & PROFILE_DUMP)
        return;
    if (!array_push(&sum->members, sum->whole))
        cli_die("out of memory");
    sum->whole = 0;
}

static int run(const struct cli_arguments *arguments)
{
    const char *path = cli_value(arguments, "output");
    struct profile sum = {0};

    if (!path || !*path)
        cli_die("merge needs -o FOLDER, a new folder for the sum; see 'iprof merge --help'");
    check_output(path);
    input_load(&sum, arguments->operands, arguments->operand_count, cli_value(arguments, "skip-bad"));
    mark_as_sum(&sum);
    write_output(&sum, path);
    input_warn(&sum);
    if (isatty(STDERR_FILENO))
        cli_say("summed %" PRIu64 " run%s; next: iprof report %s", sum.runs, sum.runs == 1 ? "" : "s", path);
    profile_free(&sum);
    return EXIT_DONE;
}

static const struct cli_option options[] = {
    {"output", 'o', "FOLDER", "the folder to write, which must be new or empty"},
    {"skip-bad", 0, NULL, "name each damaged or missing input, and go on without it"},
    {0},
};

const struct cli_command command_merge = {
    .name = "merge",
    .operands = "-o FOLDER [PROFILE...]",
    .summary = "Sum profiles into one run's folder",
    .details = "A PROFILE is a profile.iprof, a run's folder, a folder of runs, a Callgrind file or a PID.\n"
               "'-' reads a list of them from stdin, one a line. With none, iprof-out/latest.\n"
               "Any order or grouping of the same runs gives the same files.",
    .options = options,
    .run = run,
};
