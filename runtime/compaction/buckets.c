#include "runtime/compaction/buckets.h"

#include "runtime/compaction/compilation.h"

enum {
    APPLIED_AT_ONCE = 32
};

/*
 * The private half of a bucket: its node in its owner's hash trie. Links are indexes plus 1. A plain bucket's
 * hash is just its position, so that a run of ids follows neighbouring paths.
 */
struct bucket_node {
    uint64_t hash;
    uint32_t children[4]; /* In the free list, the first is the next. */
    uint32_t owner;
    uint32_t in_journal; /* Its place there, plus 1. */
};

struct bucket_owner {
    _Alignas(16) uint64_t serial;
    uint32_t root;
};

static struct {
    struct area nodes, owners;
    uint32_t owner_count, free, naming_live_code;
    uint32_t recent; /* The link of the bucket that was edited last. */
} buckets;

static struct bucket_node *node_at(uint32_t link)
{
    return area_item(&buckets.nodes, struct bucket_node, link - 1);
}

static struct bucket_owner *owner_at(uint32_t owner)
{
    return area_item(&buckets.owners, struct bucket_owner, owner);
}

static struct bucket *published_at(uint32_t link)
{
    return area_item(&host.store->areas[AREA_BUCKETS], struct bucket, link - 1);
}

static struct bucket *journal_at(uint64_t commit, uint32_t place)
{
    return area_item(&host.store->areas[AREA_JOURNAL + commit % 2], struct bucket, place);
}

uint32_t buckets_owner_of(struct iprof_context *context)
{
    if (!context->slot || context->shared)
        return OWNER_SPARE;
    if (!context->archived.owner && owner_at(SERIAL_FIRST + buckets.owner_count))
        context->archived.owner = SERIAL_FIRST + buckets.owner_count++;
    if (context->archived.owner)
        owner_at(context->archived.owner)->serial = context->serial;
    return context->archived.owner;
}

/* ---- Editing ---- */

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static void copy_bucket(struct bucket *to, const struct bucket *from)
{
    STORE(to->serial, LOAD(from->serial));
    STORE(to->tag, LOAD(from->tag));
    STORE(to->key, LOAD(from->key));
    for (int i = 0; i < BUCKET_VALUES; i++)
        STORE(to->values[i], LOAD(from->values[i]));
}

static void add_to(struct bucket *bucket, uint32_t value, uint64_t amount)
{
    STORE(bucket->values[value], LOAD(bucket->values[value]) + amount);
}

static const struct bucket *view(uint32_t link)
{
    uint32_t in_journal = node_at(link)->in_journal;

    return in_journal ? journal_at(host.store->header->commit + 1, in_journal - 1) : published_at(link);
}

/* A bucket that this round added is not published yet, and is changed in place. */
static struct bucket *edit(uint32_t link)
{
    const struct store_header *header = host.store->header;
    struct bucket_node *node = node_at(link);

    if (!node->in_journal && link <= header->manifests[header->commit % 2].bucket_count) {
        struct bucket *copy = journal_at(header->commit + 1, round_now.manifest.journal_count);

        if (!copy)
            return NULL;
        copy_bucket(copy, published_at(link));
        copy->replaces = link - 1;
        node->in_journal = ++round_now.manifest.journal_count;
    }
    return (struct bucket *)view(link);
}

static bool names_live_code(uint64_t tag)
{
    return (TAG_KIND(tag) == PLAIN_COUNTER || tag_counter(tag)) &&
           TAG_ID(tag) < host.store->geometry.capacity;
}

static uint32_t *find_link(uint32_t owner, uint64_t hash)
{
    uint32_t *link = &owner_at(owner)->root;

    for (uint64_t path = hash; *link && node_at(*link)->hash != hash; path >>= 2)
        link = &node_at(*link)->children[path & 3];
    return link;
}

static struct bucket *add_bucket(uint32_t *place, uint32_t owner, uint64_t hash, uint64_t tag, uint64_t key)
{
    uint32_t link = buckets.free ? buckets.free : round_now.manifest.bucket_count + 1;
    struct bucket_node *node = node_at(link);
    struct bucket *bucket = node && published_at(link) ? edit(link) : NULL;

    if (!bucket)
        return NULL;
    if (buckets.free)
        buckets.free = node->children[0];
    else
        round_now.manifest.bucket_count++;
    *node = (struct bucket_node){hash, .owner = owner, .in_journal = node->in_journal};
    copy_bucket(bucket,
                &(struct bucket){owner < SERIAL_FIRST ? owner : owner_at(owner)->serial, tag, .key = key});
    buckets.naming_live_code += names_live_code(tag);
    buckets.recent = *place = link;
    return bucket;
}

struct bucket *buckets_edit(uint32_t owner, uint64_t tag, uint64_t key)
{
    bool plain = TAG_KIND(tag) == PLAIN_COUNTER;
    uint64_t hash = plain ? tag / BUCKET_VALUES : hash_bytes(&tag, sizeof tag, key) | (uint64_t)1 << 63;

    if (buckets.recent && node_at(buckets.recent)->hash == hash && node_at(buckets.recent)->owner == owner)
        return edit(buckets.recent);
    if (!owner || !owner_at(owner))
        return NULL;

    uint32_t *place = find_link(owner, hash);

    if (!*place)
        return add_bucket(place, owner, hash, plain ? hash * BUCKET_VALUES : tag, key);
    buckets.recent = *place;
    return edit(*place);
}

bool buckets_add_counter(uint32_t owner, uint32_t id, uint64_t amount)
{
    struct bucket *bucket = buckets_edit(owner, id, 0);

    if (bucket)
        add_to(bucket, id % BUCKET_VALUES, amount);
    return bucket;
}

bool buckets_add_keyed(uint32_t owner, uint64_t tag, uint64_t key, uint64_t first, uint64_t second)
{
    struct bucket *bucket = buckets_edit(owner, tag, key);

    if (bucket) {
        add_to(bucket, 0, first);
        add_to(bucket, 1, second);
    }
    return bucket;
}

/* ---- Removing ---- */

/* The link to a leaf at or below this link's node. */
static uint32_t *find_leaf(uint32_t *link)
{
    for (int child = 0; child < 4;) {
        uint32_t *below = &node_at(*link)->children[child];

        link = *below ? below : link;
        child = *below ? 0 : child + 1;
    }
    return link;
}

/* Any leaf below a node lies on the same path, and so can take its place. The bucket must have been edited.
 */
static void remove_bucket(uint32_t link)
{
    struct bucket_node *node = node_at(link);
    uint32_t *place = find_link(node->owner, node->hash), *leaf_place = find_leaf(place), leaf = *leaf_place;

    *leaf_place = 0;
    if (leaf != link) {
        memcpy(node_at(leaf)->children, node->children, sizeof node->children);
        *place = leaf;
    }
    buckets.naming_live_code -= names_live_code(view(link)->tag);
    STORE(edit(link)->serial, SERIAL_FREE);
    node->owner = 0;
    node->children[0] = buckets.free;
    buckets.free = link;
}

/* Adds all of a bucket to one with the given owner and tag, and removes it. */
static bool move_bucket(uint32_t link, uint32_t owner, uint64_t tag)
{
    const struct bucket *from = edit(link);
    struct bucket *to = from ? buckets_edit(owner, tag, from->key) : NULL;

    if (!to)
        return false;
    for (uint32_t i = 0; i < BUCKET_VALUES; i++)
        add_to(to, i, from->values[i]);
    remove_bucket(link);
    return true;
}

enum progress buckets_move_one(uint32_t from, uint32_t to)
{
    if (!from || !owner_at(from)->root)
        return PROGRESS_DONE;

    uint32_t link = *find_leaf(&owner_at(from)->root);

    return move_bucket(link, to, view(link)->tag) ? PROGRESS_MORE : PROGRESS_BLOCKED;
}

bool buckets_name_live_code(void)
{
    return buckets.naming_live_code;
}

static bool follow_plain_counters(uint32_t link)
{
    uint64_t left = 0;

    for (uint32_t i = 0, id = (uint32_t)view(link)->tag; i < BUCKET_VALUES; i++, id++) {
        uint64_t value = view(link)->values[i];

        if (!value || !retiring_has(id)) {
            left |= value;
            continue;
        }
        if (!edit(link) || !buckets_add_counter(node_at(link)->owner, counter_notes(id)->archive_id, value))
            return false;
        STORE(edit(link)->values[i], 0);
    }
    if (!left && edit(link))
        remove_bucket(link);
    return true;
}

bool buckets_follow_retirement(uint32_t index)
{
    uint32_t link = index + 1, owner = node_at(link)->owner;
    uint64_t tag = view(link)->tag;

    if (!owner || !names_live_code(tag))
        return true;
    if (TAG_KIND(tag) == PLAIN_COUNTER)
        return follow_plain_counters(link);
    return !retiring_has(tag_counter(tag)) ||
           move_bucket(link, owner, TAG(TAG_KIND(tag), counter_notes(tag_counter(tag))->archive_id));
}

/* ---- After the commit ---- */

enum progress buckets_apply_journal(void)
{
    uint32_t *next = &round_now.cursor.item, count = round_now.manifest.journal_count;

    for (uint32_t end = MIN(count, *next + APPLIED_AT_ONCE); *next < end; ++*next) {
        const struct bucket *copy = journal_at(host.store->header->commit, *next);
        uint32_t link = (uint32_t)copy->replaces + 1;

        copy_bucket(published_at(link), copy);
        node_at(link)->in_journal = 0;
    }
    return *next < count ? PROGRESS_MORE : PROGRESS_DONE;
}

void buckets_forget(void)
{
    memset(&buckets, 0, sizeof buckets);
}
