/*
 * Names generated code from the files that a JIT writes for perf: perf-PID.map and jit-PID.dump. We read what
 * the guest has added before it runs more generated code, so each name holds only until another replaces it.
 * Some JITs write late, so a name also goes to code that ran without one and is still there.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include "export/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The jitdump format: a header, and then records. Each has its kind at 0 and its size at 4. */
enum {
    DUMP_MAGIC = 0x4a695444,
    DUMP_HEADER_SIZE_AT = 8,
    DUMP_RECORD_HEADER = 16,

    DUMP_LOAD = 0,
    LOAD_ADDRESS_AT = 32,
    LOAD_SIZE_AT = 40,
    LOAD_NAME_AT = 56,

    DUMP_MOVE = 1,
    MOVE_FROM_AT = 32,
    MOVE_TO_AT = 40,
    MOVE_SIZE_AT = 48,
    MOVE_BYTES = 64
};

struct name_file {
    char *path;
    int guest_fd; /* -1 while the guest has it closed. */
    bool is_dump, grew;
    off_t read_bytes;
};

_Atomic uint32_t generated_edition;

static ARRAY(struct name_file) files;
static atomic_bool any_file;
static ARRAY(struct block *) unnamed;

static void name_code(uint64_t address, uint64_t size, const char *name)
{
    if (!size || size > UINT32_MAX || address + size < address || !*name)
        return;

    struct guest_function *function = image_new_function(&image_anonymous, name, address);

    if (function)
        function->generated_bytes = (uint32_t)size;
    if (!function || !image_assign(&image_anonymous, (struct image_range){address, address + size, function}))
        guest_out_of_memory();
}

/* ---- The formats. Each reader takes one whole item and returns its size, or 0 if it is not all there. ----
 */

/* "ADDRESS SIZE NAME", with the numbers in hexadecimal. */
static size_t read_map_line(char *line, size_t room)
{
    char *end = memchr(line, '\n', room), *name;

    if (!end)
        return 0;
    end[end > line && end[-1] == '\r' ? -1 : 0] = 0;
    *end = 0;

    uint64_t address = strtoull(line, &name, 16), size = strtoull(name, &name, 16);

    name_code(address, size, name + strspn(name, " \t"));
    return (size_t)(end - line) + 1;
}

static void move_code(uint64_t from, uint64_t to, uint64_t size)
{
    const struct guest_function *function = image_find(&image_anonymous, from).function;

    if (!function->generated_bytes || from + size <= from)
        return;
    image_assign(&image_anonymous, (struct image_range){from, from + size, NULL});
    name_code(to, size, function->name);
}

static size_t read_dump_record(char *record, size_t room)
{
    if (room < DUMP_RECORD_HEADER)
        return 0;

    uint64_t kind = machine_number(record, 4),
             size = machine_number(record + (kind == DUMP_MAGIC ? DUMP_HEADER_SIZE_AT : 4), 4);

    if (size < DUMP_RECORD_HEADER || size > room)
        return 0;
    if (kind == DUMP_LOAD && size > LOAD_NAME_AT && memchr(record + LOAD_NAME_AT, 0, size - LOAD_NAME_AT))
        name_code(machine_number(record + LOAD_ADDRESS_AT, 8), machine_number(record + LOAD_SIZE_AT, 8),
                  record + LOAD_NAME_AT);
    if (kind == DUMP_MOVE && size >= MOVE_BYTES)
        move_code(machine_number(record + MOVE_FROM_AT, 8), machine_number(record + MOVE_TO_AT, 8),
                  machine_number(record + MOVE_SIZE_AT, 8));
    return size;
}

/* We keep no descriptor, which the guest could see or close. */
static void read_on(struct name_file *file)
{
    struct sink text = SINK_IN_MEMORY;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    int problem =
        fd < 0 || lseek(fd, file->read_bytes, SEEK_SET) < 0 ? errno : file_read(fd, &text, SIZE_MAX);
    size_t (*read_item)(char *, size_t) = file->is_dump ? read_dump_record : read_map_line;

    if (fd >= 0)
        close(fd);
    if (problem)
        guest_note_unreadable(file->path, problem);
    for (size_t at = 0, size; !problem && (size = read_item(text.bytes + at, text.size - at)); at += size)
        file->read_bytes += (off_t)size;
    file->grew = false;
    sink_finish(&text);
}

/* ---- Code that ran before it had a name ---- */

/* Call stacks cannot be renamed afterwards, and must agree with the counts. */
void generated_note_block(struct block *block)
{
    if (function_is_anonymous(block->function) && !block->awaits_name && !plugin.stacks)
        block->awaits_name = array_push(&unnamed, block);
}

static void stop_waiting(uint32_t index)
{
    unnamed.at[index]->awaits_name = false;
    unnamed.at[index] = unnamed.at[--unnamed.count];
}

/* See export/profile/emulated/emulated.h for what the profile makes of this. */
static void name_late(const struct block *block, const struct guest_function *function)
{
    char *line;

    if (machine_holds(block->address, block->bytes, block->size) &&
        asprintf(&line, "%" PRIx64 " %" PRIx32 " %s", function->address, function->generated_bytes,
                 function->name) >= 0) {
        iprof_block_set_source(block->id, line);
        free(line);
    }
}

void generated_catch_up(void)
{
    uint32_t known = image_anonymous.added.count;

    array_each (file, &files)
        if (file->grew)
            read_on(file);
    for (uint32_t i = known == image_anonymous.added.count ? 0 : unnamed.count; i--;) {
        const struct guest_function *function = image_find(&image_anonymous, unnamed.at[i]->address).function;

        if (!function_is_anonymous(function)) {
            name_late(unnamed.at[i], function);
            stop_waiting(i);
        }
    }
}

/* ---- Changes ---- */

void generated_rename(struct block *block)
{
    pthread_mutex_lock(&plugin.code_lock);
    generated_catch_up();

    struct guest_function *function = image_find(&image_anonymous, block->address).function;
    struct block *counted = block->renamed ? block->renamed : block;

    if (!block->function->image && counted->function != function)
        block->renamed = guest_block_in(&plugin.guest, block, function);
    block->names_seen = generated_edition;
    pthread_mutex_unlock(&plugin.code_lock);
}

void generated_forget(uint64_t address, uint64_t size, bool ran)
{
    generated_catch_up();
    for (uint32_t i = ran ? unnamed.count : 0; i--;)
        if (unnamed.at[i]->address - address < size)
            stop_waiting(i);
    if (any_file && address + size > address)
        image_assign(&image_anonymous, (struct image_range){address, address + size, NULL});
}

/* ---- The guest's system calls ---- */

static struct name_file *file_at(char *path)
{
    array_each (file, &files)
        if (strcmp(file->path, path) == 0)
            return file;

    struct name_file file = {strdup(path), -1, strstr(basename(path), ".dump"), false, -1};

    if (file.path && array_push(&files, file))
        return &files.at[files.count - 1];
    free(file.path);
    return guest_out_of_memory();
}

/* What a file holds when the guest first opens it was left by an earlier process with this PID. */
static void watch(char *path, int fd, off_t size)
{
    pthread_mutex_lock(&plugin.code_lock);
    generated_catch_up();

    struct name_file *file = file_at(path);

    if (file) {
        file->guest_fd = fd;
        if (file->read_bytes < 0 || file->read_bytes > size)
            file->read_bytes = size;
        any_file = true;
    }
    pthread_mutex_unlock(&plugin.code_lock);
}

void generated_finish(void)
{
    pthread_mutex_lock(&plugin.code_lock);
    generated_catch_up();
    pthread_mutex_unlock(&plugin.code_lock);
}

void generated_note_open(int fd)
{
    char link[48], path[PATH_MAX] = "";
    struct stat status;

    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0)
        guest_note_unreadable(link, errno);
    if (fnmatch("perf-[0-9]*.map", basename(path), 0) == 0 ||
        fnmatch("jit-[0-9]*.dump", basename(path), 0) == 0)
        watch(path, fd, status.st_size);
}

void generated_note_use(int fd, bool closes)
{
    if (!any_file)
        return;
    pthread_mutex_lock(&plugin.code_lock);
    array_each (file, &files) {
        if (file->guest_fd != fd)
            continue;
        file->guest_fd = closes ? -1 : fd;
        file->grew |= !closes;
        generated_edition++;
        if (closes)
            generated_catch_up();
    }
    pthread_mutex_unlock(&plugin.code_lock);
}
