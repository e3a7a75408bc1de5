/* A hash table of pages. A page's ranges never change: a new copy takes its place, and it is freed later. */
#include "runtime/sampler/code_map.h"

#include "export/base/search.h"
#include "runtime/host/messages.h"
#include "runtime/registry/registry.h"

#include <ck_ht.h>

enum {
    PAGE_BYTES = 4096,
    RECENT_PAGES = 8
};

#define METHOD_KEY(method) ((uintptr_t)1 << 62 | (method))
#define PAGE_KEY(address) ((address) / PAGE_BYTES + 1) /* ck_ht loses the key 0. */

struct range {
    uint16_t start, end;
    uint32_t id;
};

struct page {
    uint32_t count;
    struct range at[]; /* In order. */
};

/* The pages that a method has had code in, latest first. Only writers use it. */
struct page_list {
    uintptr_t key;
    struct page_list *earlier;
};

/* It precedes each allocation that readers may see, which is freed only when there are none. */
struct header {
    _Alignas(max_align_t) struct header *next_garbage;
};

static struct {
    ck_ht_t table;
    _Atomic bool ready;
    _Atomic uint64_t version; /* Publishes a new page's contents. */
    _Atomic uint32_t readers;
    struct header *garbage;
} map;

static void *allocate(size_t size)
{
    struct header *header = malloc(sizeof *header + size);

    return header ? header + 1 : NULL;
}

static void discard(void *memory, size_t size, bool defer)
{
    struct header *header = (struct header *)memory - 1;

    (void)size, (void)defer;
    header->next_garbage = map.garbage;
    map.garbage = header;
}

/* A reader that arrives after this read-modify-write sees the table without the garbage. */
static void collect_garbage(void)
{
    if (!map.garbage || atomic_fetch_add(&map.readers, 0))
        return;
    for (struct header *next; map.garbage; map.garbage = next) {
        next = map.garbage->next_garbage;
        free(map.garbage);
    }
}

static ck_ht_hash_t hash_of(uintptr_t key)
{
    return (ck_ht_hash_t){hash_bytes(&key, sizeof key, 0)};
}

static void rehash(ck_ht_hash_t *hash, const void *key, size_t size, uint64_t seed)
{
    (void)seed;
    hash->value = hash_bytes(key, size, 0);
}

static void *get(uintptr_t key)
{
    ck_ht_entry_t entry;

    ck_ht_entry_key_set_direct(&entry, key);
    return map.ready && ck_ht_get_spmc(&map.table, hash_of(key), &entry)
               ? (void *)ck_ht_entry_value_direct(&entry)
               : NULL;
}

static bool set(uintptr_t key, void *value)
{
    static struct ck_malloc allocator = {.malloc = allocate, .free = discard};
    ck_ht_entry_t entry;

    if (!map.ready && !ck_ht_init(&map.table, CK_HT_MODE_DIRECT, rehash, &allocator, 64, 0))
        return false;
    map.ready = true;
    atomic_fetch_add_explicit(&map.version, 1, memory_order_release); /* For code_map_find(). */
    ck_ht_entry_set_direct(&entry, hash_of(key), key, (uintptr_t)value);
    return ck_ht_set_spmc(&map.table, hash_of(key), &entry);
}

static void unset(uintptr_t key)
{
    ck_ht_entry_t entry;

    ck_ht_entry_key_set_direct(&entry, key);
    ck_ht_remove_spmc(&map.table, hash_of(key), &entry);
}

/* The index of the first range that ends after `offset`. */
static uint32_t first_after(const struct page *page, size_t offset)
{
    return search_first(i, page->count, page->at[i].end > offset);
}

static iprof_method_id method_of(uint32_t id)
{
    return ID_CLASS(id) == ID_COUNTER ? ids_counter(id).method : ID_CLASS(id) == ID_METHOD ? id : 0;
}

uint32_t code_map_find(uintptr_t address)
{
    uint32_t id = 0;

    map.readers++;

    const struct page *page = get(PAGE_KEY(address));

    (void)atomic_load_explicit(&map.version, memory_order_acquire); /* From set(). */
    if (page) {
        uint32_t index = first_after(page, address % PAGE_BYTES);

        if (index < page->count && page->at[index].start <= address % PAGE_BYTES)
            id = page->at[index].id;
    }
    map.readers--;

    const struct method_record *method = ids_method(method_of(id));

    return method && method->state != METHOD_LIVE ? 0
                                                  : id; /* Retired code stays until compaction removes it. */
}

bool code_map_has_method(iprof_method_id method)
{
    map.readers++;

    bool has = get(METHOD_KEY(method));

    map.readers--;
    return has;
}

static struct page *new_page(uint32_t room)
{
    struct page *page = allocate(sizeof *page + room * sizeof *page->at);

    if (page)
        page->count = 0;
    else
        host_lose(LOSS_MEMORY);
    return page;
}

/* With no new page, the old one goes all the same: no name is better than a wrong one. */
static void replace_page(uintptr_t key, struct page *old, struct page *page)
{
    bool wanted = page && page->count, kept = wanted && set(key, page);

    if (wanted && !kept)
        host_lose(LOSS_MEMORY);
    if (page && !kept)
        discard(page, 0, true);
    if (old && !kept)
        unset(key);
    if (old)
        discard(old, 0, true);
}

static void append(struct page *page, const struct range *ranges, uint32_t count)
{
    array_fill(page->at, &page->count, ranges, count, sizeof *ranges);
}

/* A range with id 0 leaves a gap. */
static void write_range(uintptr_t key, struct range range)
{
    static const struct page empty;
    struct page *found = get(key);
    const struct page *old = found ? found : &empty;
    struct page *page = found || range.id ? new_page(old->count + 2) : NULL;

    if (page) {
        uint32_t before = first_after(old, range.start), after = first_after(old, range.end);

        append(page, old->at, before);
        if (before < old->count && old->at[before].start < range.start)
            append(page, &(struct range){old->at[before].start, range.start, old->at[before].id}, 1);
        append(page, &range, range.id != 0);
        if (after < old->count && old->at[after].start < range.end) {
            append(page, &(struct range){range.end, old->at[after].end, old->at[after].id}, 1);
            after++;
        }
        append(page, old->at + after, old->count - after);
    }
    replace_page(key, found, page);
}

/* The part of [first, last] that is in a page. */
static struct range clip(uintptr_t key, uintptr_t first, uintptr_t last, uint32_t id)
{
    return (struct range){(uint16_t)(key == PAGE_KEY(first) ? first % PAGE_BYTES : 0),
                          (uint16_t)(key == PAGE_KEY(last) ? last % PAGE_BYTES + 1 : PAGE_BYTES), id};
}

static bool note_page(iprof_method_id method, uintptr_t key)
{
    struct page_list *latest = get(METHOD_KEY(method)), *page = latest;

    for (int i = 0; page && i < RECENT_PAGES; i++, page = page->earlier)
        if (page->key == key)
            return true;
    page = malloc(sizeof *page);
    if (page)
        *page = (struct page_list){key, latest};
    if (page && set(METHOD_KEY(method), page))
        return true;
    free(page);
    return false;
}

static uintptr_t last_byte(uintptr_t start, size_t size)
{
    return size - 1 > UINTPTR_MAX - start ? UINTPTR_MAX : start + size - 1;
}

void code_map_place(uint32_t id, uintptr_t start, size_t size)
{
    uintptr_t last = last_byte(start, size);

    for (uintptr_t key = PAGE_KEY(start); size && key <= PAGE_KEY(last); key++) {
        bool noted = !method_of(id) || note_page(method_of(id), key);

        if (!noted)
            host_lose(LOSS_MEMORY);
        write_range(key, clip(key, start, last, noted ? id : 0));
    }
    collect_garbage();
}

/* For a whole reservation, the table is shorter than the range. */
static void remove_sparsely(uintptr_t start, uintptr_t last)
{
    ck_ht_iterator_t iterator = CK_HT_ITERATOR_INITIALIZER;
    ARRAY(uintptr_t) keys = {0};

    for (ck_ht_entry_t *entry; ck_ht_next(&map.table, &iterator, &entry);) {
        uintptr_t key = ck_ht_entry_key_direct(entry);

        if (key >= PAGE_KEY(start) && key <= PAGE_KEY(last) && !array_push(&keys, key))
            host_lose(LOSS_MEMORY);
    }
    array_each (key, &keys)
        write_range(*key, clip(*key, start, last, 0));
    array_free(&keys);
    collect_garbage();
}

void code_map_remove(uintptr_t start, size_t size)
{
    if (map.ready && size / PAGE_BYTES > ck_ht_count(&map.table))
        remove_sparsely(start, last_byte(start, size));
    else if (map.ready)
        code_map_place(0, start, size);
}

static void remove_from_page(uintptr_t key, iprof_method_id method)
{
    struct page *old = get(key), *page = old ? new_page(old->count) : NULL;

    for (uint32_t i = 0; page && i < old->count; i++)
        append(page, &old->at[i], method_of(old->at[i].id) != method);
    replace_page(key, old, page);
}

void code_map_retire(iprof_method_id method)
{
    struct page_list *page = get(METHOD_KEY(method));

    if (!page)
        return;
    unset(METHOD_KEY(method));
    for (struct page_list *earlier; page; page = earlier) {
        earlier = page->earlier;
        remove_from_page(page->key, method);
        free(page);
    }
    collect_garbage();
}

/* Another thread may have been freeing the garbage. */
void code_map_after_fork(void)
{
    map.readers = 0;
    map.garbage = NULL;
}
