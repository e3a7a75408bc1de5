/* jit map|dump: a JIT that makes copies of spin(), and describes them as perf asks. */
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZE = 16
};

void spin(long times);

static size_t thumb;
static bool dump;
static int fd;

struct record {
    uint32_t kind, size;
    uint64_t time;
    uint32_t process, thread;
    uint64_t words[5];
    char name[16];
};

static char *new_page(char *place)
{
    return mmap(place, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

static void emit(char *code)
{
    memcpy(code, (char *)spin - thumb, SIZE);
    __builtin___clear_cache(code, code + SIZE);
}

static void run(char *code, long times)
{
    ((void (*)(long))(code + thumb))(times);
}

/* In two writes, with generated code running between them. */
static void write_split(const void *bytes, size_t size, char *other_code)
{
    write(fd, bytes, size / 2);
    run(other_code, 1);
    write(fd, (const char *)bytes + size / 2, size - size / 2);
}

static void describe(char *code, const char *name, char *other_code)
{
    struct record load = {0, sizeof load, .words = {(uintptr_t)code, (uintptr_t)code, SIZE}};
    char line[64];

    memcpy((char *)&load + offsetof(struct record, words[4]), name, strlen(name) + 1);
    snprintf(line, sizeof line, "%lx %x %s\r\n", (unsigned long)code, SIZE, name);
    write_split(dump ? (void *)&load : line, dump ? sizeof load : strlen(line), other_code);
}

static void move(char *from, char *to, const char *name, char *other_code)
{
    struct record move = {1, sizeof move, .words = {(uintptr_t)to, (uintptr_t)from, (uintptr_t)to, SIZE}};

    emit(to);
    if (dump)
        write_split(&move, sizeof move, other_code);
    else
        describe(to, name, other_code);
}

int main(int argc, char **argv)
{
    char path[64], *page = new_page(NULL), *other = new_page(NULL);

    thumb = sizeof(void *) == 4 ? (size_t)spin & 1 : 0;
    dump = strcmp(argv[argc - 1], "dump") == 0;
    snprintf(path, sizeof path, dump ? "jit-%d.dump" : "perf-%d.map", getpid());
    fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (dump)
        write(fd, (uint32_t[10]){0x4a695444, 1, 40}, 40);
    emit(other);

    emit(page);
    describe(page, "first", other);
    run(page, 100);
    describe(page, "second one", other); /* Replaced by the same bytes, so QEMU keeps its translation. */
    run(page, 200);
    move(page, page + 256, "second one", other);
    run(page + 256, 300);

    emit(new_page(page) + 256); /* Freed. */
    run(page + 256, 400);

    emit(page + 512); /* Named after it ran. */
    run(page + 512, 500);
    describe(page + 512, "late", other);
    return 0;
}
