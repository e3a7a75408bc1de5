/* Finds and reads the source files that a profile names. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/base/file.h"
#include "export/base/text.h"
#include "export/command/cli/annotate/printer.h"
#include "export/command/cli/files/input.h"

enum {
    LARGEST_SOURCE = 1 << 28,
    WIDEST_LINE = 400, /* In bytes. Generated source may be one huge line. */
    TAB_STOP = 4,
};

static void split_lines(struct source_file *file, uint32_t size)
{
    char *text = file->text;

    for (uint32_t at = (uint32_t)file_mark_length(text, size); at < size; at++) {
        cli_need(array_push(&file->lines, at));
        while (at < size && text[at] != '\n' && text[at] != '\r')
            at++;
        if (text[at] == '\r' && text[at + 1] == '\n')
            text[at++] = '\0';
        text[at] = '\0';
    }
}

/* Only a regular file: a profile could name a pipe or a device. */
static bool read_source(struct source_file *file, int folder, const char *path)
{
    struct stat status;

    if (fstatat(folder, path, &status, 0) || !S_ISREG(status.st_mode))
        return false;

    int fd = openat(folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;

    struct sink contents = SINK_IN_MEMORY;
    int code = file_read(fd, &contents, LARGEST_SOURCE);

    close(fd);
    if (code) {
        sink_finish(&contents);
        return false;
    }
    file->text = contents.bytes;
    file->is_newer = input_is_older(status.st_mtim);
    split_lines(file, (uint32_t)contents.size);
    return true;
}

/* Under the folder, tries the path and then ever shorter tails of it. */
static bool read_under(struct source_file *file, const char *folder_path, const char *path)
{
    int folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool found = false;

    if (folder < 0)
        cli_die("--source-dir: cannot open %s: %m", folder_path);
    for (const char *tail = path; tail && !found; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        found = read_source(file, folder, tail);
    }
    close(folder);
    return found;
}

const struct source_file *printer_source(struct printer *printer, text_id name)
{
    const char *path = profile_text(printer->profile, name);
    struct source_file added = {.name = name};

    array_each (file, &printer->files)
        if (file->name == name)
            return file;
    if (name && !(printer->source_folder && read_under(&added, printer->source_folder, path)))
        read_source(&added, AT_FDCWD, path);
    if (added.is_newer)
        cli_say("%s has changed since the profile was written, so its lines may not match the counts", path);
    cli_need(array_push(&printer->files, added));
    return &printer->files.at[printer->files.count - 1];
}

const char *source_line(const struct source_file *file, uint64_t line)
{
    return line && line <= file->lines.count ? file->text + file->lines.at[line - 1] : NULL;
}

void printer_write_source(struct printer *printer, const char *line)
{
    char shown[WIDEST_LINE + TAB_STOP + 1];
    size_t length = 0;

    for (; *line && length < WIDEST_LINE; line++) {
        do
            shown[length++] = (char)(*line == '\t' ? ' ' : *line);
        while (*line == '\t' && length % TAB_STOP);
    }
    shown[length] = '\0';
    text_write_printable(&printer->terminal.out, shown);
    sink_text(&printer->terminal.out, *line ? "..." : "");
}
