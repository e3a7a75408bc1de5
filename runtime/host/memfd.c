#include "runtime/host/memfd.h"

#include "export/base/clock.h"
#include "runtime/host/options.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FULL_COUNTER_BYTES (((uint64_t)128 << 20) + STORE_GRAIN)
#define FULL_AREA_BYTES ((uint64_t)8 << 30)

enum {
    FULL_SLOTS = 32768,
    LIMITED_SLOTS = 64, /* Under a resource limit, shards shrink until this many take half of it. */
    HIGH_DESCRIPTOR = 250,
};

static uint64_t limit_of(__rlimit_resource_t resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(resource, &limit);
    return limit.rlim_cur;
}

static uint64_t fit(uint64_t wanted, uint64_t room)
{
    return room < STORE_GRAIN ? STORE_GRAIN : MIN(wanted, room / STORE_GRAIN * STORE_GRAIN);
}

bool memfd_choose_geometry(struct store_geometry *geometry, struct error *error)
{
    uint64_t file_bytes = limit_of(RLIMIT_FSIZE); /* Sizing a memfd past it would raise SIGXFSZ. */
    uint64_t counter_bytes =
        fit(FULL_COUNTER_BYTES, MIN(file_bytes, limit_of(RLIMIT_AS) / 2) / 2 / LIMITED_SLOTS);

    *geometry = (struct store_geometry){.capacity = (uint32_t)(counter_bytes / sizeof(uint64_t)),
                                        .keyed_bytes = fit(FULL_COUNTER_BYTES, counter_bytes / 4),
                                        .area_bytes = fit(FULL_AREA_BYTES, file_bytes / 3 / AREA_COUNT)};
    if (file_bytes < shard_offset(geometry, 2))
        return fail_input(error, "the limit on file size (ulimit -f) is below 1 MiB");
    geometry->slot_limit = (uint32_t)MIN(MIN(FULL_SLOTS, geometry->area_bytes / sizeof(struct store_slot)),
                                         (file_bytes - shard_offset(geometry, 0)) / shard_bytes(geometry));
    return true;
}

/* Out of the way, so that the host's own descriptors get the numbers that they would have had. */
static int move_up(int fd)
{
    int high = fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);

    if (high < 0)
        high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return high;
}

static bool write_header(int fd, const struct store_geometry *geometry)
{
    static struct store_header header; /* Large, and made under both locks. */

    header.magic = STORE_MAGIC;
    header.geometry = *geometry;

    header.started_ns = clock_ns(CLOCK_MONOTONIC);
    getrandom(&header.run, sizeof header.run, GRND_NONBLOCK);
    header.run ^= header.started_ns;
    options_describe(&header);
    return pwrite(fd, &header, sizeof header, 0) == sizeof header;
}

bool memfd_make_store(struct store *store, const struct store_geometry *geometry, struct error *error)
{
    int fd = memfd_create(STORE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd >= 0)
        fd = move_up(fd);
    if (fd >= 0 && fchmod(fd, 0600) == 0 &&
        ftruncate(fd, (off_t)shard_offset(geometry, geometry->slot_limit)) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && write_header(fd, geometry))
        return store_open(store, fd, error);
    error_format(error, errno, "cannot make shared memory");
    if (fd >= 0)
        close(fd);
    return false;
}
