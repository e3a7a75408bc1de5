#include "runtime/host/memfd.h"

#include "export/base/clock.h"
#include "export/base/hash.h"
#include "runtime/host/options.h"
#include "runtime/threads/shards.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FULL_COUNTER_BYTES (((uint64_t)128 << 20) + STORE_GRAIN)

enum {
    FULL_SLOTS = 32768,
    LIMITED_SLOTS = 64, /* Under a resource limit, shards shrink until this many take half of it. */
    LIMITED_LOGS = 3
};

static struct {
    uint64_t family, launch;
} secrets;

static uint64_t random_number(void)
{
    uint64_t number = 0;

    getrandom(&number, sizeof number, GRND_NONBLOCK);
    return number ^ clock_ns(CLOCK_MONOTONIC);
}

void memfd_prepare(void)
{
    secrets.family = random_number();
    secrets.launch = random_number();
}

static uint64_t fit(uint64_t wanted, uint64_t room)
{
    return room < STORE_GRAIN ? STORE_GRAIN : MIN(wanted, room / STORE_GRAIN * STORE_GRAIN);
}

static struct store_geometry choose_geometry(uint64_t file_bytes, uint64_t address_bytes)
{
    uint64_t counter_bytes = fit(FULL_COUNTER_BYTES, MIN(file_bytes, address_bytes / 2) / 2 / LIMITED_SLOTS);
    struct store_geometry geometry = {.capacity = (uint32_t)(counter_bytes / sizeof(uint64_t)),
                                      .log_count = file_bytes == RLIM_INFINITY ? MOST_LOGS : LIMITED_LOGS,
                                      .keyed_bytes =
                                          fit(FULL_COUNTER_BYTES, file_bytes / 16 / LIMITED_SLOTS)};

    geometry.area_bytes = fit(AREA_MOST_BYTES, file_bytes / 3 / (AREA_LOG + geometry.log_count));

    uint64_t start = shard_offset(&geometry, 0), slots = geometry.area_bytes / sizeof(struct store_slot);
    uint64_t shards = file_bytes > start ? (file_bytes - start) / shard_bytes(&geometry) : 0;

    geometry.slot_limit = (uint32_t)MIN(FULL_SLOTS, MIN(slots, shards));
    return geometry;
}

/* The processes that one `iprof run` starts are one launch, and they know it by the name of its keeper. */
static void fill_header(struct store_header *header, const struct settings *settings)
{
    header->run = random_number();
    header->family = secrets.family;
    header->launch =
        *settings->keeper ? hash_bytes(settings->keeper, strlen(settings->keeper), 0) : secrets.launch;
    header->started_ns = clock_ns(CLOCK_MONOTONIC);
    header->pid_namespace = pid_namespace();
    header->pid = getpid();
    header->adjustments = settings->paused ? ADJUSTMENTS_PAUSED : 0;
    memcpy(&header->settings, settings, offsetof(struct settings, out) + strlen(settings->out));
    options_describe(header);
}

static bool size_file(int fd, const struct store_geometry *geometry)
{
    struct {
        uint64_t magic;
        struct store_geometry geometry;
    } start = {STORE_MAGIC, *geometry};

    if (fchmod(fd, 0600) != 0 || ftruncate(fd, (off_t)shard_offset(geometry, geometry->slot_limit)) != 0)
        return false;
    return fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && pwrite(fd, &start, sizeof start, 0) == sizeof start;
}

static bool open_file(struct store *store, const struct store_geometry *geometry, struct error *error)
{
    int fd = memfd_create(STORE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd >= 0)
        fd = descriptor_move_up(fd);
    if (fd >= 0 && size_file(fd, geometry))
        return store_open(store, fd, error);
    error_format(error, errno, "cannot make shared memory");
    if (fd >= 0)
        close(fd);
    return false;
}

struct store *memfd_make_store(const struct settings *settings, const struct store *parent,
                               struct error *error)
{
    struct rlimit file = {RLIM_INFINITY, RLIM_INFINITY}, addresses = file;

    getrlimit(RLIMIT_FSIZE, &file); /* Sizing a memfd past it would raise SIGXFSZ. */
    getrlimit(RLIMIT_AS, &addresses);

    struct store_geometry geometry =
        parent ? parent->geometry : choose_geometry(file.rlim_cur, addresses.rlim_cur);

    if (geometry.slot_limit < 2 || shard_offset(&geometry, geometry.slot_limit) > file.rlim_cur) {
        error_format(error, 0, "the limit on file size (ulimit -f) is too low");
        return NULL;
    }

    struct store *store = map_private(NULL, sizeof *store, PROT_READ | PROT_WRITE);

    error_no_memory(error);
    if (store && !open_file(store, &geometry, error)) {
        munmap(store, sizeof *store);
        store = NULL;
    }
    if (!store)
        return NULL;
    fill_header(store->header, settings);
    memcpy(store->out, settings->out, strlen(settings->out));
    store->anchor = store_map(store, NULL, STORE_GRAIN, PROT_NONE, 0);
    if (store->anchor)
        madvise(store->anchor, STORE_GRAIN, MADV_DONTFORK);
    store->own_shard = shards_get;
    return store;
}

void memfd_close_store(struct store *store)
{
    store_close(store);
    munmap(store, sizeof *store);
}
