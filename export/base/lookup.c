#include "export/base/lookup.h"

#include <ck_hs.h>

#define STEP \
    0x9e3779b1U /* Odd, so it reaches every hash; large, so that equal hashes do not crowd one place. */

static void release(void *memory, size_t size, bool defer)
{
    (void)size, (void)defer; /* A lookup has no concurrent readers. */
    free(memory);
}

/* An entry is 32 bits of hash above one more than the index, so it is never 0 or ~0, which ck_hs reserves. */
static const void *entry_of(uint64_t hash, uint32_t index)
{
    return (const void *)(uintptr_t)(hash << 32 | (index + 1));
}

static unsigned long entry_hash(const void *entry, unsigned long seed)
{
    (void)seed;
    return (uintptr_t)entry >> 32;
}

static bool same_hash(const void *a, const void *b)
{
    return entry_hash(a, 0) == entry_hash(b, 0);
}

uint32_t lookup_probe(const struct lookup *lookup, uint64_t *hash)
{
    const void *entry = lookup->set ? ck_hs_get(lookup->set, (uint32_t)*hash, entry_of(*hash, 0)) : NULL;

    if (!entry)
        return NONE;
    *hash += STEP;
    return (uint32_t)(uintptr_t)entry - 1;
}

bool lookup_add(struct lookup *lookup, uint64_t hash, uint32_t index)
{
    static struct ck_malloc allocator = {.malloc = malloc, .free = release};

    if (!lookup->set) {
        ck_hs_t *set = malloc(sizeof *set);

        if (!set ||
            !ck_hs_init(set, CK_HS_MODE_SPMC | CK_HS_MODE_DIRECT, entry_hash, same_hash, &allocator, 64, 0)) {
            free(set);
            return false;
        }
        lookup->set = set;
    }
    while (lookup_probe(lookup, &hash) != NONE)
        continue;
    return ck_hs_put_unique(lookup->set, (uint32_t)hash, entry_of(hash, index));
}

void lookup_free(struct lookup *lookup)
{
    if (lookup->set)
        ck_hs_destroy(lookup->set);
    free(lookup->set);
    lookup->set = NULL;
}
