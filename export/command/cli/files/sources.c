/* Expands PROFILE operands (files, folders of runs, PIDs and lists on stdin) into the inputs to read. */
#include "export/command/cli/files/sources.h"

#include "export/base/file.h"
#include "export/command/cli/cli.h"
#include "export/command/cli/process.h"
#include "export/profile/native/native.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void sources_refuse(const struct sources *sources, const char *name, const char *why)
{
    if (!sources->skip_bad)
        cli_die("%s: %s", name, why);
    cli_say("skipped %s: %s", name, why);
}

static char *join(const char *folder, const char *name)
{
    char *path;

    cli_need(asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) >= 0);
    return path;
}

static void add_source(struct sources *sources, const char *name, struct source source)
{
    source.name = strdup(name);
    cli_need(source.name && array_push(&sources->list, source));
}

/* Callgrind's --separate-threads leaves an empty NAME beside NAME-01 and the rest. */
static bool is_placeholder(const char *path, const struct stat *status)
{
    char first[PATH_MAX];

    return S_ISREG(status->st_mode) && !status->st_size &&
           snprintf(first, sizeof first, "%s-01", path) < PATH_MAX && access(first, F_OK) == 0;
}

static void add_file(struct sources *sources, const char *path, const struct stat *status, bool found)
{
    if (is_placeholder(path, status))
        return;
    if (S_ISREG(status->st_mode) || (S_ISFIFO(status->st_mode) && !found))
        add_source(
            sources, path,
            (struct source){.found = found,
                            .once = S_ISFIFO(status->st_mode),
                            .latest = fnmatch("latest/" PROFILE_FILE_NAME, path, 0) == 0 ||
                                      fnmatch("*/latest/" PROFILE_FILE_NAME, path, 0) == 0,
                            .device = status->st_dev,
                            .inode = status->st_ino,
                            .modified = S_ISREG(status->st_mode) ? status->st_mtim : (struct timespec){0}});
    else
        sources_refuse(sources, path, "is not a file or a pipe, so it is not a profile");
}

/* Returns whether the folder is a run's. One that has tables but no profile.iprof is, and is refused. */
static bool add_run(struct sources *sources, const char *folder, bool found)
{
    char *path = join(folder, PROFILE_FILE_NAME), *table = join(folder, "methods.tsv");
    struct stat status;
    int code = stat(path, &status) ? errno : 0;
    bool is_run = code != ENOENT || access(table, F_OK) == 0;

    if (!code)
        add_file(sources, path, &status, found);
    else if (is_run)
        sources_refuse(
            sources, path,
            code == ENOENT
                ? "is missing, and tables alone cannot be read; move their folder away, or give --skip-bad"
                : strerror(code));
    free(path);
    free(table);
    return is_run;
}

/* Dot-folders are runs that are still being written. */
static int may_be_run(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool names_profile(const char *name)
{
    return fnmatch("*.iprof", name, FNM_CASEFOLD) == 0 || fnmatch("callgrind.out*", name, 0) == 0 ||
           fnmatch("cachegrind.out*", name, 0) == 0;
}

/* False for a folder that is not a run's. */
static bool add_entry(struct sources *sources, const char *folder, const char *name)
{
    char *path = join(folder, name);
    struct stat status;
    bool understood = true;

    if (stat(path, &status)) {
        if (strcmp(name, "latest") != 0)
            sources_refuse(sources, path, strerror(errno));
    } else if (S_ISDIR(status.st_mode)) {
        understood = add_run(sources, path, true);
    } else if (names_profile(name)) {
        add_file(sources, path, &status, true);
    }
    free(path);
    return understood;
}

static void add_runs(struct sources *sources, const char *folder)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, may_be_run, versionsort), others = 0, example = 0;
    uint32_t before = sources->list.count;

    if (count < 0) {
        sources_refuse(sources, folder, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++)
        if (!add_entry(sources, folder, entries[i]->d_name) && !others++)
            example = i;
    if (sources->list.count == before)
        sources_refuse(sources, folder,
                       "holds no " PROFILE_FILE_NAME " and no runs; give a folder that IPROF=1 filled");
    else if (others)
        cli_say("%s: left out %d folder%s without a " PROFILE_FILE_NAME ", such as '%s'", folder, others,
                others > 1 ? "s" : "", entries[example]->d_name);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

static void say_waiting(pid_t pid)
{
    cli_say("waiting for the profile of process %d, which has ended", pid);
}

/* A keeper may still be writing the profile of a process that has just ended. */
static void await_profiles(struct sources *sources, const char *path)
{
    sources->awaited = sources->awaited || processes_await_profiles(path, say_waiting);
}

static void add_operand(struct sources *sources, const char *operand)
{
    struct stat status;

    if (stat(operand, &status) || S_ISDIR(status.st_mode) || strstr(operand, "latest/"))
        await_profiles(sources, operand);
    if (stat(operand, &status)) {
        int code = errno;

        if (process_parse_pid(operand))
            add_source(sources, operand, (struct source){.pid = process_parse_pid(operand), .once = true});
        else
            sources_refuse(sources, operand,
                           code == ENOENT
                               ? "no such file or folder; give a run's folder, a folder of runs or a profile"
                               : strerror(code));
    } else if (!S_ISDIR(status.st_mode)) {
        add_file(sources, operand, &status, false);
    } else if (!add_run(sources, operand, false)) {
        add_runs(sources, operand);
    }
}

/* Spaces around a name are dropped, unless a file has exactly that name. */
static void add_line(struct sources *sources, char *line)
{
    if (access(line, F_OK) != 0) {
        line += strspn(line, " \t");
        for (char *end = line + strlen(line); end > line && strchr(" \t", end[-1]);)
            *--end = 0;
    }
    if (*line)
        add_operand(sources, line);
}

/* A name ends at a line's end or at a NUL. */
static void add_list(struct sources *sources)
{
    struct sink list = SINK_IN_MEMORY;
    struct error error;

    if (!source_read_bytes(STDIN_FILENO, &list, &error))
        cli_die("the list on stdin: %s", error.text);
    if (native_recognize(list.bytes, list.size))
        cli_die("'-' is a list of profiles, one a line; to pipe in a profile itself, give /dev/stdin");

    if (strncmp(list.bytes, "\xff\xfe", 2) == 0 || strncmp(list.bytes, "\xfe\xff", 2) == 0)
        cli_die("the list on stdin is in UTF-16; save it as UTF-8");
    for (char *line = list.bytes + file_mark_length(list.bytes, list.size), *end;
         line < list.bytes + list.size; line = end + 1) {
        *(end = line + strcspn(line, "\r\n")) = 0;
        add_line(sources, line);
    }
    sink_finish(&list);
}

static void add_latest(struct sources *sources)
{
    const char *out = getenv("IPROF_OUT");
    char *path = join(out && *out ? out : "iprof-out", "latest");

    await_profiles(sources, path);
    if (access(path, F_OK) != 0)
        cli_die("no profile given, and there is no %s; run your VM with IPROF=1, or name a profile", path);
    add_operand(sources, path);
    free(path);
}

/* The same file's sources become neighbours, those that were named directly first. */
static int compare_files(const void *first, const void *second)
{
    const struct source *a = *(const struct source *const *)first, *b = *(const struct source *const *)second;

    if (a->device != b->device || a->inode != b->inode)
        return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->inode, b->inode);
    return a->latest != b->latest ? COMPARE(a->latest, b->latest)
           : a->found != b->found ? COMPARE(a->found, b->found)
                                  : COMPARE(a, b);
}

/*
 * A file that the user names twice counts twice. One that is only reached again through a folder or a
 * `latest` link is dropped.
 */
static void drop_repeats(struct sources *sources)
{
    struct source **sorted = calloc(sources->list.count + 1UL, sizeof *sorted);
    uint32_t kept = 0;

    cli_need(sorted);
    for (uint32_t i = 0; i < sources->list.count; i++)
        sorted[i] = &sources->list.at[i];
    qsort(sorted, sources->list.count, sizeof *sorted, compare_files);
    for (uint32_t i = 1; i < sources->list.count; i++) {
        struct source *source = sorted[i];
        const struct source *before = sorted[i - 1];

        if (source->device == before->device && source->inode == before->inode &&
            (source->found || source->latest > before->latest)) {
            free(source->name);
            source->name = NULL;
        }
    }
    free(sorted);
    array_each (source, &sources->list)
        if (source->name)
            sources->list.at[kept++] = *source;
    sources->list.count = kept;
}

void sources_find(struct sources *sources, char *const *operands, int count)
{
    if (!count)
        add_latest(sources);
    for (int i = 0; i < count; i++)
        if (strcmp(operands[i], "-") == 0)
            add_list(sources);
        else
            add_operand(sources, operands[i]);
    drop_repeats(sources);
}

void sources_free(struct sources *sources)
{
    array_each (source, &sources->list)
        free(source->name);
    array_free(&sources->list);
}
