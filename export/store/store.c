#include "export/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HIGH_DESCRIPTOR = 250,
    READER_BITS = 16 /* A word of `readers` holds a commit above its number of readers. */
};

const char *loss_text(enum loss loss)
{
    static const char *const texts[LOSS_COUNT] = {
        [LOSS_COUNTERS] = "the limit on counters or methods was reached, so later code was not counted",
        [LOSS_CONTEXTS] = "a thread or context could get no counters of its own (too many, or no memory)",
        [LOSS_LOG] = "a registration was too large or found no memory, so some code was not counted",
        [LOSS_KEYED] = "a thread ran out of room for indirect calls, time samples or call stacks",
        [LOSS_MEMORY] = "memory ran out, so some code was not counted",
        [LOSS_INHERITED_GS] = ("threads ran without attaching, and lost counts if they ran code that counts "
                               "through %gs; attach every thread, or emit a thread check"),
    };

    return texts[loss];
}

/* ---- Descriptors ---- */

bool store_is_file(const struct store *store, int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_ino == store->inode && status.st_dev == store->device;
}

int store_reopen(int fd)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    return open(path, O_RDWR | O_CLOEXEC);
}

int descriptor_move_up(int fd)
{
    int high = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);

    if (high < 0)
        high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return high;
}

static int open_through_keeper(const struct store *store)
{
    char path[sizeof store->header->keeper_path];
    struct stat status;

    if (stat(store_text(path, store->header->keeper_path), &status) != 0 || status.st_ino != store->inode ||
        status.st_dev != store->device)
        return -1;

    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    return fd < 0 ? -1 : descriptor_move_up(fd);
}

int store_descriptor(struct store *store)
{
    int fd = store->fd;

    if (!store_is_own(store) || store_is_file(store, fd))
        return fd;

    int recovered = open_through_keeper(store);

    if (recovered < 0 || atomic_compare_exchange_strong(&store->fd, &fd, recovered))
        return recovered;
    close(recovered); /* Another thread recovered it first. */
    return fd;
}

uint64_t pid_namespace(void)
{
    struct stat status;

    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

/* ---- Mapping ---- */

void *map_private(void *at, size_t size, int protection)
{
    void *bytes =
        mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);

    return bytes == MAP_FAILED ? NULL : bytes;
}

/* mremap() with an old size of 0 maps the same file again, from the anchor's offset of 0. */
static void *map_from_anchor(const struct store *store, size_t size, int protection, uint64_t offset)
{
    char *start = store->anchor ? mremap(store->anchor, 0, offset + size, MREMAP_MAYMOVE) : MAP_FAILED;

    if (start == MAP_FAILED)
        return MAP_FAILED;
    munmap(start, offset);
    madvise(start + offset, size, MADV_DOFORK);
    if (mprotect(start + offset, size, protection) == 0)
        return start + offset;
    munmap(start + offset, size);
    return MAP_FAILED;
}

void *store_map(struct store *store, void *at, size_t size, int protection, uint64_t offset)
{
    int fd = at ? store->fd : store_descriptor(store); /* Only a new store is mapped at fixed addresses. */
    void *bytes = fd < 0 ? MAP_FAILED
                         : mmap(at, size, protection, MAP_SHARED | (at ? MAP_FIXED : 0), fd, (off_t)offset);

    if (!at && bytes != MAP_FAILED && store_is_own(store) && !store_is_file(store, fd)) {
        munmap(bytes, size); /* Another thread has just put a file of the host's in the descriptor's place. */
        bytes = MAP_FAILED;
        fd = -1;
    }
    if (fd < 0)
        bytes = map_from_anchor(store, size, protection, offset);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, size, MADV_DONTDUMP);   /* A core dump would allocate every page. */
    madvise(bytes, size, MADV_NOHUGEPAGE); /* A thread should cost only what it touches. */
    return bytes;
}

/* ---- Opening ---- */

static bool is_whole_grains(uint64_t bytes)
{
    return bytes && bytes <= AREA_MOST_BYTES && bytes % STORE_GRAIN == 0;
}

static bool is_sound(const struct store_geometry *geometry, off_t file_bytes)
{
    if (!is_whole_grains(geometry->area_bytes) || !is_whole_grains(geometry->keyed_bytes))
        return false;
    return is_whole_grains(geometry->capacity * sizeof(uint64_t)) && geometry->capacity < 1U << 28 &&
           geometry->log_count <= MOST_LOGS && geometry->slot_limit <= 1U << 20 &&
           shard_offset(geometry, geometry->slot_limit) <= (uint64_t)file_bytes;
}

static bool map_header(struct store *store, struct error *error)
{
    struct stat status;
    int seals = fcntl(store->fd, F_GET_SEALS); /* If it could shrink, reading it could raise SIGBUS. */

    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(store->fd, &status) != 0 ||
        status.st_size < (off_t)STORE_GRAIN)
        return fail_input(error, "not an iprof store");
    store->device = status.st_dev;
    store->inode = status.st_ino;
    store->header = store_map(store, NULL, STORE_GRAIN, PROT_READ | PROT_WRITE, 0);
    if (!store->header)
        return fail_errno(error, errno, "cannot map the profile's memory");
    store->geometry = store->header->geometry;
    if (store->header->magic != STORE_MAGIC || !is_sound(&store->geometry, status.st_size))
        return fail_input(error, "the process uses another release of libiprof; use that release's command");
    return true;
}

bool store_open(struct store *store, int fd, struct error *error)
{
    store->fd = fd;
    if (!map_header(store, error)) {
        close(fd);
        store->fd = -1;
        store_close(store);
        return false;
    }
    memcpy(store->out, store->header->settings.out, strnlen(store->header->settings.out, PATH_MAX - 1));
    for (unsigned name = 0; name < AREA_COUNT; name++) {
        struct area *area = &store->areas[name];

        area->store = store;
        area->offset = area_offset(&store->geometry, name);
        area->size = name < AREA_LOG + store->geometry.log_count ? store->geometry.area_bytes : 0;
        area->inherited = name >= AREA_LOG;
    }
    return true;
}

void store_close(struct store *store)
{
    for (unsigned name = 0; name < AREA_COUNT; name++)
        area_close(&store->areas[name]);
    if (store->header)
        munmap(store->header, STORE_GRAIN);
    if (store->anchor)
        munmap(store->anchor, STORE_GRAIN);
    if (store_is_file(store, store->fd))
        close(store->fd);
    store->header = store->anchor = NULL;
    store->fd = -1;
}

/* ---- Pins ---- */

/* Pins on an earlier commit that are still in the word were broken by the host, and are forgotten. */
static bool change_pins(struct store *store, uint64_t commit, int change)
{
    if (store_is_own(store)) {
        store->own_readers[commit % 2] += (uint32_t)change;
        return true;
    }

    _Atomic uint64_t *word = &store->header->readers[commit % 2];

    for (uint64_t old = *word; old >> READER_BITS <= commit;)
        if (atomic_compare_exchange_weak(word, &old, MAX(old, commit << READER_BITS) + (uint64_t)change))
            return true;
    return false;
}

/* The host commits and then looks for pins; a reader pins and then looks at the commit. One sees the other.
 */
uint64_t store_pin(struct store *store)
{
    for (;;) {
        uint64_t commit = store->header->commit;
        bool pinned = change_pins(store, commit, 1);

        if (commit == store->header->commit)
            return commit;
        if (pinned)
            store_unpin(store, commit);
    }
}

bool store_pin_held(const struct store *store, uint64_t commit)
{
    atomic_thread_fence(
        memory_order_acquire); /* Pairs with the store to `cleaned`, which precedes cleaning. */
    return store->header->cleaned <= commit;
}

void store_unpin(struct store *store, uint64_t commit)
{
    change_pins(store, commit, -1);
}

bool store_is_pinned_from_outside(const struct store *store, uint64_t commit)
{
    uint64_t word = store->header->readers[commit % 2];

    return word >> READER_BITS == commit && word != commit << READER_BITS;
}
