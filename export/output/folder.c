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

enum {
    ROWS_WORTH_A_THREAD = 10000
};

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

static void *write_file(void *argument)
{
    struct file_writer *writer = argument;

    if (writer->profile)
        native_write(writer->profile, &writer->out);
    else
        tsv_write(&writer->table, writer->has_heading, &writer->out);
    return NULL;
}

static void await_writer(struct folder *folder, struct file_writer *writer)
{
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    if (writer->file)
        end_file(folder, writer->file, &writer->out);
    if (writer->owns_table)
        table_free(&writer->table);
    *writer = (struct file_writer){0};
}

static void start_writer(struct folder *folder, struct file_writer *writer, const char *file, uint32_t rows)
{
    if (!begin_file(folder, file, &writer->out))
        return;
    writer->file = file;
    writer->has_thread = folder->parallel && rows >= ROWS_WORTH_A_THREAD &&
                         pthread_create(&writer->thread, NULL, write_file, writer) == 0;
    if (!writer->has_thread) {
        write_file(writer);
        await_writer(folder, writer);
    }
}

void folder_await_table(struct folder *folder)
{
    await_writer(folder, &folder->table_writer);
}

bool folder_add_table(struct folder *folder, const char *file, const struct table *table)
{
    folder_await_table(folder);
    folder->failed = folder->failed || !table_check(table, folder->error);
    folder->table_writer = (struct file_writer){.table = *table, .has_heading = !folder->continuing};
    start_writer(folder, &folder->table_writer, file, table->order.count);
    return !folder->failed;
}

void folder_free_table(struct folder *folder, struct table *table)
{
    struct file_writer *writer = &folder->table_writer;

    if (writer->has_thread && writer->table.columns.at == table->columns.at)
        writer->owns_table = true;
    else
        table_free(table);
    *table = (struct table){0};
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
    await_writer(folder, &folder->profile_writer);
    folder_await_table(folder);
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

/* The texts' ranks are all that a const profile works out when first asked, so threads must find them ready.
 */
static void add_profile(struct folder *folder, const struct profile *profile, enum folder_threads threads)
{
    folder->parallel = threads == FOLDER_IN_PARALLEL && profile_text_ranks(profile);
    folder->profile_writer.profile = profile;
    start_writer(folder, &folder->profile_writer, PROFILE_FILE_NAME, profile->blocks.count);
}

bool folder_write(const struct profile *profile, const char *path, enum folder_threads threads,
                  struct error *error)
{
    struct folder folder;
    struct unit_views units;
    struct view view;

    if (!view_open(&view, profile, error))
        return false;

    bool opened = unit_views_open(&units, &view, error) && folder_open(&folder, path, profile, error);

    if (opened) {
        add_profile(&folder, profile, threads);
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
