#include "runtime/registry/inherit.h"

#include "export/base/clock.h"
#include "runtime/host/messages.h"
#include "runtime/registry/log.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* A lease is one word: its state, the low 30 bits of a generation, and its holder. */
enum lease_state {
    LEASE_PENDING =
        1, /* The fork may not have happened yet. It covers later generations too. The holder is a time. */
    LEASE_HELD, /* It lasts as long as the holder, which is a PID; or 0 in another PID namespace. */
    LEASE_KEPT, /* It lasts until a keeper ends it. */
};

#define LEASE(state, generation, holder) \
    ((uint64_t)(state) << 62 | (uint64_t)((generation) << 2) << 30 | (holder))
#define LEASE_STATE(word) ((word) >> 62)
#define LEASE_GENERATION(word) ((uint32_t)((word) << 2 >> 34))
#define LEASE_HOLDER(word) ((uint32_t)(word))

enum {
    PENDING_SECONDS = 60, /* After this, the fork is taken to have failed. */
    SPARE_LEASES = 128,   /* Children that would take one of the last copy the log instead. */
    OWN = MOST_SEGMENTS,  /* The index that stands for the parent's own log. */
    NO_LEASE = UINT16_MAX
};

/* What this process inherited, oldest first. A new child has one more for a moment. */
static struct ancestor {
    struct store *store;
    struct log_segment segment;
} ancestors[MOST_SEGMENTS + 1];
static _Atomic uint32_t ancestor_count;

/* The leases that this thread has taken for the child that it is about to fork. */
static __thread struct {
    uint16_t leases[MOST_SEGMENTS + 1];
    uint32_t second;
} pending __attribute__((tls_model("initial-exec")));

static uint32_t this_second(void)
{
    return (uint32_t)(clock_ns(CLOCK_MONOTONIC_COARSE) / NS_PER_SECOND);
}

/* ---- In the parent ---- */

/* Ends the lease if its holder is gone. Returns the word, or 0. */
static uint64_t check_lease(_Atomic uint64_t *lease)
{
    uint64_t word = *lease;
    uint32_t holder = LEASE_HOLDER(word);
    bool gone = LEASE_STATE(word) == LEASE_PENDING ? (int32_t)(this_second() - holder) > PENDING_SECONDS
                                                   : LEASE_STATE(word) == LEASE_HELD && holder &&
                                                         kill((pid_t)holder, 0) != 0 && errno == ESRCH;

    return gone && atomic_compare_exchange_strong(lease, &word, 0) ? 0 : word;
}

bool inherit_is_leased(uint32_t generation)
{
    struct store_header *header = host.store->header;

    generation = LEASE_GENERATION(LEASE(0, generation, 0));
    for (uint32_t i = 0; i < MIN(header->lease_count, MOST_LEASES); i++) {
        uint64_t word = header->leases[i];
        bool covers = LEASE_GENERATION(word) == generation ||
                      (LEASE_STATE(word) == LEASE_PENDING && LEASE_GENERATION(word) < generation);

        if (word && covers && check_lease(&header->leases[i]))
            return true;
    }
    return false;
}

static uint16_t take_lease(struct store_header *header, uint32_t generation)
{
    static _Atomic uint32_t next_checked;
    uint32_t count = header->lease_count;

    for (int i = 0; count > 1 && i < 2; i++) /* Children that exec() with no keeper leave theirs behind. */
        check_lease(&header->leases[next_checked++ % MIN(count, MOST_LEASES)]);
    for (uint32_t i = 0; i < MOST_LEASES; i++) {
        uint64_t free = 0;

        while (count <= i && !atomic_compare_exchange_weak(&header->lease_count, &count, i + 1))
            continue;
        if (!header->leases[i] &&
            atomic_compare_exchange_strong(&header->leases[i], &free,
                                           LEASE(LEASE_PENDING, generation, pending.second)))
            return (uint16_t)i;
    }
    return NO_LEASE;
}

void inherit_prepare(bool profiled)
{
    uint32_t count = profiled ? ancestor_count : 0;

    pending.second = this_second();
    for (uint32_t i = 0; i < OWN; i++)
        pending.leases[i] = i < count ? take_lease(ancestors[i].store->header,
                                                   LEASE_GENERATION(ancestors[i].segment.lease_value))
                                      : NO_LEASE;
    pending.leases[OWN] = profiled ? take_lease(host.store->header, log_generation()) : NO_LEASE;
}

/* ---- In the child ---- */

static bool change_lease(struct ancestor *ancestor, uint64_t word)
{
    uint64_t old = ancestor->segment.lease_value;

    ancestor->segment.lease_value = word;
    return atomic_compare_exchange_strong(&ancestor->store->header->leases[ancestor->segment.lease], &old,
                                          word);
}

/* False if there was no lease to be had, or it has run out. */
static bool take_over_lease(struct ancestor *ancestor, uint16_t index, uint32_t generation,
                            const struct store *own)
{
    const struct store_header *header = ancestor->store->header;
    uint64_t word = index == NO_LEASE ? 0 : header->leases[index];
    uint32_t holder = store_shares_pids(header, own->header->pid_namespace) ? (uint32_t)own->header->pid : 0;

    if (LEASE_STATE(word) != LEASE_PENDING || LEASE_HOLDER(word) != pending.second)
        return false;
    ancestor->segment.lease = index;
    ancestor->segment.lease_value = word;
    return change_lease(ancestor, LEASE(LEASE_HELD, generation, holder));
}

/* Copies the log's bytes from `start` to `end` into the store, and maps that over them. */
static bool make_own(struct store *store, uint64_t start, uint64_t end)
{
    struct area *area = &store->areas[AREA_LOG];
    uint64_t size = log_current()->size;

    for (uint64_t from = start, to; from < end && area_peek(area, from); from = to) {
        unsigned chunk = area_chunk_of(from);

        to = MIN(end, area_chunk_start(chunk) + area_chunk_bytes(area, chunk));
        for (uint64_t at = from; at < MIN(to, size);) {
            ssize_t written =
                pwrite(store->fd, area_peek(area, at), MIN(to, size) - at, (off_t)(area->offset + at));

            if (written <= 0)
                return false;
            at += (uint64_t)written;
        }
        if (!store_map(store, area_peek(area, from), to - from, PROT_READ | PROT_WRITE, area->offset + from))
            return false;
    }
    log_current()->own_start = start;
    return true;
}

static void publish_segments(struct store_header *header)
{
    for (uint32_t i = 0; i < ancestor_count; i++)
        header->segments[i] = ancestors[i].segment;
    header->segment_count = ancestor_count;
}

/* The header's place stays mapped, since another thread may be taking a lease in it. */
static void let_go(struct store *store)
{
    if (store_is_file(store, store->fd))
        close(store->fd);
    store->fd = -1;
    map_private(store->header, STORE_GRAIN, PROT_READ | PROT_WRITE);
}

/* Ends the leases from number `kept` on. */
static void release_from(uint32_t kept)
{
    for (uint32_t i = atomic_exchange(&ancestor_count, kept); i-- > kept;) {
        change_lease(&ancestors[i], 0);
        if (ancestors[i].store != host.store)
            let_go(ancestors[i].store);
    }
}

/* The parent may have rewritten its log between the leases' being taken and the fork. */
static bool take_over_ancestors_leases(const struct store *own)
{
    bool inherits = log_generation() == host.store->header->first_generation, ok = true;

    for (uint32_t i = 0; i < OWN; i++) {
        uint32_t generation = LEASE_GENERATION(ancestors[i].segment.lease_value);

        if (pending.leases[i] != NO_LEASE || i < ancestor_count)
            ok &= take_over_lease(&ancestors[i], pending.leases[i], generation, own);
    }
    if (!inherits)
        release_from(0);
    return ok || !inherits;
}

static bool is_still_current(const struct store_header *header, uint32_t generation)
{
    return header->manifests[header->commit % 2].generation == generation;
}

/* With no lease, as when the parent's profile started during the fork, the log is copied and then checked. */
bool inherit_log(struct store *store, struct error *error)
{
    struct store *parent = host.store;
    uint32_t generation = log_generation();
    uint64_t page = (uint64_t)getpagesize(), whole_pages = log_current()->size / page * page;
    bool ancestors_leased = take_over_ancestors_leases(store);
    uint32_t needed = ancestor_count + (whole_pages > log_current()->own_start);
    struct ancestor *latest = &ancestors[ancestor_count++];

    *latest = (struct ancestor){parent, {parent->header->run, log_index(log_current()), .end = whole_pages}};

    bool leased = take_over_lease(latest, pending.leases[OWN], generation, store) && ancestors_leased;
    bool must_copy = !leased || needed > MOST_SEGMENTS || pending.leases[OWN] >= MOST_LEASES - SPARE_LEASES ||
                     log_areas_are_scarce();

    log_move_to(store);
    if (!make_own(store, must_copy ? 0 : whole_pages, AREA_MOST_BYTES))
        return fail_errno(error, errno, "cannot copy the registrations");
    if (!leased && !is_still_current(parent->header, generation))
        return fail_input(error, "its parent's registrations are gone");
    release_from(must_copy ? 0 : needed);
    publish_segments(store->header);
    return true;
}

void inherit_leave_to_keeper(void)
{
    for (uint32_t i = 0; i < ancestor_count; i++)
        change_lease(&ancestors[i], ancestors[i].segment.lease_value | LEASE(LEASE_KEPT, 0U, 0));
    publish_segments(host.store->header);
}

void inherit_copy_all(void)
{
    if (!make_own(host.store, 0, log_current()->own_start)) {
        host_lose(LOSS_LOG);
        return;
    }
    release_from(0);
    publish_segments(host.store->header);
}

/* With no keeper, the ancestors' descriptors stay open so that `iprof top` can find their stores. */
void inherit_finish(struct store *parent)
{
    bool parent_is_ancestor = ancestor_count && ancestors[ancestor_count - 1].store == parent;

    if ((!parent_is_ancestor || host.store->header->keeper_state != KEEPER_NONE) &&
        store_is_file(parent, parent->fd))
        close(parent->fd);
    if (!parent_is_ancestor) {
        munmap(parent->header, STORE_GRAIN);
        munmap(parent, sizeof *parent);
    }
}

void inherit_release(void)
{
    release_from(0);
}
