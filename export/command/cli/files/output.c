/* Writes a file or folder under a temporary name (its draft), and renames it once it is complete. */
#include "export/command/cli/files/output.h"

#include "export/command/cli/cli.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/names.h"
#include "export/profile/native/native.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* While a draft exists, an interrupt waits, so that none is left behind. */
static void hold_signals(int how)
{
    sigset_t signals;

    sigfillset(&signals);
    sigprocmask(how, &signals, NULL);
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0777); /* A failure shows when something is made in it. */
        *slash = '/';
    }
}

/* A hidden name beside `path`, so that a rename can replace it and no search for runs finds it. */
static void begin_draft(char draft[PATH_MAX], const char *path)
{
    size_t end = strlen(path);
    unsigned number = 0;

    while (end > 1 && path[end - 1] == '/')
        end--;
    while (end && path[end - 1] != '/')
        end--;
    if (getrandom(&number, sizeof number, 0) < 0 ||
        snprintf(draft, PATH_MAX, "%.*s.iprof-%08x", (int)end, path, number) >= PATH_MAX)
        cli_die("cannot write %s: %s", path, strerror(ENAMETOOLONG));
    make_parents(draft);
    signal(SIGXFSZ, SIG_IGN);
    hold_signals(SIG_BLOCK);
}

static int drain(const struct output_stream *content, int fd)
{
    int error;

    content->sink->fd = fd;
    if (content->write)
        content->write(content->state, content->sink);
    error = sink_finish(content->sink);
    return close(fd) != 0 && !error ? errno : error;
}

static int replace(const struct output_stream *content, const char *path, const struct stat *old)
{
    char draft[PATH_MAX];
    int fd, error;

    begin_draft(draft, path);
    if ((fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? old->st_mode & 0777 : 0666)) < 0)
        return errno;
    if (!(error = drain(content, fd)) && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    hold_signals(SIG_UNBLOCK);
    return error;
}

static int write_file(const struct output_stream *content, const char *path)
{
    char target[PATH_MAX];
    struct stat old;

    if (stat(path, &old) != 0)
        return replace(content, path, NULL);
    if (S_ISREG(old.st_mode) && realpath(path, target))
        return access(target, W_OK) == 0 ? replace(content, target, &old) : errno;

    int fd = open(path, O_WRONLY | O_CLOEXEC); /* A pipe or device. */

    return fd < 0 ? errno : drain(content, fd);
}

void output_check(const char *path)
{
    struct stat old;

    if (strcmp(path, "-") == 0 || stat(path, &old) != 0)
        return;
    if (S_ISDIR(old.st_mode))
        cli_die("%s is a folder; give -o the name of a file", path);
    if (input_was_read(path) || strcmp(basename(path), PROFILE_FILE_NAME) == 0)
        cli_die("%s is a profile, and would be lost; give -o another name", path);
}

void output_stream(const struct output_stream *content, const char *path)
{
    bool to_stdout = strcmp(path, "-") == 0;

    output_check(path);

    int error = content->sink->error ? content->sink->error
                : to_stdout          ? drain(content, dup(STDOUT_FILENO))
                                     : write_file(content, path);

    if (error)
        cli_die("cannot write %s: %s", to_stdout ? "to stdout" : path, strerror(error));
}

void output_file(struct sink *content, const char *path)
{
    output_stream(&(struct output_stream){.sink = content}, path);
}

static _Noreturn void refuse_folder(const char *path, int code)
{
    if (code == ENOTEMPTY || code == EEXIST || code == ENOTDIR || code == EBUSY)
        cli_die("%s is taken, and iprof writes over no folder; give -o a new or empty folder", path);
    cli_die("cannot write %s: %s; give -o a folder that you can make", path, strerror(code));
}

void output_check_folder(const char *path)
{
    DIR *folder = opendir(path);

    if (!folder && errno != ENOENT)
        refuse_folder(path, errno);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            refuse_folder(path, ENOTEMPTY);
    closedir(folder);
}

/* Puts a finished draft in place. `error` says why there is none, or is NULL. */
static void end_folder(const char *draft, const char *path, const struct error *error)
{
    if (error)
        cli_die("%s was not written: %s", path, error->code ? strerror(error->code) : error->text);
    if (rename(draft, path) != 0) {
        int code = errno;

        folder_remove(draft);
        refuse_folder(path, code);
    }
    hold_signals(SIG_UNBLOCK);
}

void output_folder(const struct profile *profile, const char *path)
{
    char draft[PATH_MAX];
    struct error error;

    begin_draft(draft, path);
    end_folder(draft, path, folder_write(profile, draft, FOLDER_IN_PARALLEL, &error) ? NULL : &error);
}

void output_charts(const struct profile *profile, const char *path,
                   void (*fill)(struct folder *folder, void *context), void *context)
{
    char draft[PATH_MAX];
    struct folder folder;
    struct error error;

    begin_draft(draft, path);

    bool opened = folder_open(&folder, draft, profile, &error);

    if (opened) {
        folder.plot.demangle = name_demangle;
        fill(&folder, context);
    }
    end_folder(draft, path, opened && folder_close(&folder) ? NULL : &error);
    cli_say("wrote %s; draw its charts with: gnuplot %s/" PLOT_SCRIPT_NAME, path, path);
}
