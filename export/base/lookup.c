#include "export/base/lookup.h"

#include <ck_ht.h>

static void release(void *memory, size_t size, bool defer)
{
    (void)size, (void)defer; /* A lookup has no concurrent readers. */
    free(memory);
}

static void keep_hash(ck_ht_hash_t *hash, const void *key, size_t size, uint64_t seed)
{
    (void)size, (void)seed;
    memcpy(&hash->value, key, sizeof hash->value);
}

/* ck_ht accepts the keys 0 and ~0, and then loses them. */
static uintptr_t key_of(uint64_t hash)
{
    return (hash >> 2) + 1;
}

uint32_t lookup_next(const struct lookup *lookup, uint64_t *hash)
{
    ck_ht_entry_t entry;

    if (!lookup->table)
        return NONE;
    ck_ht_entry_key_set_direct(&entry, key_of(*hash));
    if (!ck_ht_get_spmc(lookup->table, (ck_ht_hash_t){key_of(*hash)}, &entry))
        return NONE;
    *hash += 4;
    return (uint32_t)ck_ht_entry_value_direct(&entry);
}

bool lookup_add(struct lookup *lookup, uint64_t hash, uint32_t index)
{
    static struct ck_malloc allocator = {.malloc = malloc, .free = release};
    ck_ht_hash_t key = {key_of(hash)};
    ck_ht_entry_t entry;

    if (!lookup->table) {
        ck_ht_t *table = malloc(sizeof *table);

        if (!table || !ck_ht_init(table, CK_HT_MODE_DIRECT, keep_hash, &allocator, 64, 0)) {
            free(table);
            return false;
        }
        lookup->table = table;
    }
    ck_ht_entry_set_direct(&entry, key, key.value, index);
    return ck_ht_put_spmc(lookup->table, key, &entry);
}

void lookup_free(struct lookup *lookup)
{
    if (lookup->table)
        ck_ht_destroy(lookup->table);
    free(lookup->table);
    lookup->table = NULL;
}
