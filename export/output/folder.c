/* Creates a run's folder and writes its files, and removes it again if any of them fails. */
#include "export/output/folder.h"

#include "export/output/tsv.h"
#include "export/profile/native/native.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void fail(struct folder *folder, const char *file, int code)
{
    if (!folder->failed)
        error_format(folder->error, code, "cannot write %s/%s", folder->path, file);
    folder->failed = true;
}

static bool begin_file(struct folder *folder, const char *file, struct sink *out)
{
    char *path;

    if (folder->failed)
        return false;
    if (asprintf(&path, "%s/%s", folder->path, file) < 0) {
        fail(folder, file, ENOMEM);
        return false;
    }
    *out =
        SINK_TO(open(path, O_WRONLY | O_CLOEXEC | (folder->continuing ? O_APPEND : O_CREAT | O_EXCL), 0666));
    if (out->fd < 0)
        fail(folder, file, errno);
    free(path);
    return !folder->failed;
}

static void end_file(struct folder *folder, const char *file, struct sink *out)
{
    int code = sink_finish(out);

    if (close(out->fd) && errno != EINTR && !code)
        code = errno;
    if (code)
        fail(folder, file, code);
}

bool folder_open(struct folder *folder, const char *path, const struct profile *profile, struct error *error)
{
    if (mkdir(path, 0777))
        return fail_errno(error, errno, "cannot make the folder %s", path);
    *folder = (struct folder){.path = path, .error = error};
    plot_open(&folder->plot, profile);
    return true;
}

bool folder_add_table(struct folder *folder, const char *file, const struct table *table)
{
    struct sink out;

    folder->failed = folder->failed || !table_check(table, folder->error);
    if (begin_file(folder, file, &out)) {
        tsv_write(table, !folder->continuing, &out);
        end_file(folder, file, &out);
    }
    return !folder->failed;
}

void folder_begin_unit(struct folder *folder, const struct profile *profile, uint32_t number)
{
    folder->continuing = number;
    if (profile->one_unit)
        plot_set_unit(&folder->plot, profile, number);
}

static void add_text(struct folder *folder, const char *file, const struct sink *text)
{
    struct sink out;

    if (text->error)
        fail(folder, file, text->error);
    if (begin_file(folder, file, &out)) {
        sink_bytes(&out, text->bytes, text->size);
        end_file(folder, file, &out);
    }
}

bool folder_close(struct folder *folder)
{
    folder->continuing = false;
    sink_char(&folder->plot.data, '\n');
    if (!folder->plot.datasets)
        sink_text(&folder->plot.script, "print 'Nothing was counted, so there is nothing to draw.'\n");
    add_text(folder, PLOT_DATA_NAME, &folder->plot.data);
    add_text(folder, PLOT_SCRIPT_NAME, &folder->plot.script);
    plot_close(&folder->plot);
    if (folder->failed)
        folder_remove(folder->path);
    return !folder->failed;
}

static void add_profile(struct folder *folder, const struct profile *profile)
{
    struct sink out;

    if (begin_file(folder, PROFILE_FILE_NAME, &out)) {
        native_write(profile, &out);
        end_file(folder, PROFILE_FILE_NAME, &out);
    }
}

bool folder_write(const struct profile *profile, const char *path, struct error *error)
{
    struct folder folder;
    struct unit_views units;
    struct view view;

    if (!view_open(&view, profile, error))
        return false;

    bool opened = unit_views_open(&units, &view, error) && folder_open(&folder, path, profile, error);

    if (opened) {
        add_profile(&folder, profile);
        for (uint32_t i = 0; i < units.count; i++) {
            folder_begin_unit(&folder, units.at[i].profile, i);
            folder_add_unit_views(&folder, &units.at[i]);
        }
        folder_add_shared_views(&folder, &view);
    }

    bool written = opened && folder_close(&folder);

    unit_views_close(&units);
    view_close(&view);
    return written;
}

static bool is_ours(const char *file)
{
    const char *extension = strrchr(file, '.');

    return (extension && strcmp(extension, ".tsv") == 0) || strcmp(file, PROFILE_FILE_NAME) == 0 ||
           strcmp(file, PLOT_DATA_NAME) == 0 || strcmp(file, PLOT_SCRIPT_NAME) == 0;
}

/* getdents64() because opendir() allocates, and this may be cleaning up after memory ran out. */
void folder_remove(const char *path)
{
    _Alignas(struct dirent) char entries[1024];
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    for (ssize_t size; fd >= 0 && (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size; at += ((const struct dirent *)at)->d_reclen)
            if (is_ours(((const struct dirent *)at)->d_name))
                unlinkat(fd, ((const struct dirent *)at)->d_name, 0);
    }
    if (fd >= 0)
        close(fd);
    rmdir(path);
}
