/* From the tallies of time to the profile's times. */
#include "export/base/elf.h"
#include "export/store/keyed.h"

struct timing {
    struct profile_builder *builder;
    const struct thread_counts *row;
    uint32_t thread;
    ARRAY(const struct raw_count *) natives;
};

/* The row for time in or under a block or method, with no callee yet. */
static struct profile_time place_of(const struct timing *timing, uint32_t from)
{
    struct profile_builder *builder = timing->builder;
    struct profile_time time = {timing->thread, NONE, NONE, .callee = NONE};
    uint32_t item = catalog_item(builder->catalog, from);

    if (builder->catalog->items.at[item].kind == ITEM_BLOCK) {
        time.method = build_method(builder, ID_MAKE(ID_METHOD, builder->catalog->items.at[item].method));
        time.block = builder->row_of_item[item] - 1;
    } else if (ID_CLASS(from) == ID_METHOD) {
        time.method = build_method(builder, from);
    }
    return time;
}

static void add_time(const struct timing *timing, const struct profile_time *key,
                     const struct raw_count *tally)
{
    struct profile *profile = timing->builder->profile;
    uint32_t index = profile_find_time(profile, key);

    if (index == NONE)
        return;
    if (tally->kind == KEYED_WALL_NS) {
        profile->times.at[index].wall_ns += tally->value;
    } else {
        profile->times.at[index].cpu_ns += tally->value;
        profile->times.at[index].samples += keyed_second_value(timing->row, tally);
    }
}

/* The one helper that the block calls, or NONE. */
static uint32_t sole_helper(const struct profile *profile, uint32_t block)
{
    uint32_t helper = NONE;

    span_each (i, profile->shapes.at[profile->blocks.at[block].shape].sites) {
        const struct profile_site *site = &profile->sites.at[i];

        if (site->block != block || profile->methods.at[site->callee].kind != METHOD_HELPER)
            continue;
        if (helper != NONE && helper != site->callee)
            return NONE;
        helper = site->callee;
    }
    return helper;
}

/* Native code waits for its name. */
static bool add_or_defer(struct timing *timing, const struct raw_count *tally)
{
    struct profile_time time = place_of(timing, tally->id);

    if (tally->key == NO_THREAD_KEY) {
        time.thread = NONE;
    } else if (tally->key & NATIVE_BIT) {
        if (tally->key & NATIVE_JUMPED_BIT && time.block != NONE)
            time.callee = sole_helper(timing->builder->profile, time.block);
        if (time.callee == NONE)
            return array_push(&timing->natives, tally);
    } else if (tally->key) {
        time.callee = build_method(timing->builder, (uint32_t)tally->key);
    }
    add_time(timing, &time, tally);
    return true;
}

static uint32_t object_of(const struct raw_count *tally)
{
    return (uint32_t)(tally->key >> 32) & OBJECT_NUMBER_MASK;
}

static int compare_natives(const void *left, const void *right)
{
    const struct raw_count *a = *(const struct raw_count *const *)left,
                           *b = *(const struct raw_count *const *)right;

    return COMPARE(a->key & ~NATIVE_JUMPED_BIT, b->key & ~NATIVE_JUMPED_BIT);
}

/* Either copy will do. `path` is zeroed. */
static void read_path(const struct thread_counts *row, uint32_t object, char *path)
{
    for (enum keyed_kind kind = KEYED_OBJECT_PATH; kind <= KEYED_LASTING_OBJECT_PATH; kind++) {
        struct span pieces = keyed_of_kind(row, kind);

        span_each (index, pieces) {
            uint64_t piece = row->entries.at[index].key, position = piece >> 8 * OBJECT_PIECE_BYTES;

            for (unsigned i = 0; row->entries.at[index].id == object && i < OBJECT_PIECE_BYTES; i++)
                path[position * OBJECT_PIECE_BYTES + i] = (char)(piece >> 8 * i);
        }
    }
}

static bool add_object(const struct timing *timing, const struct raw_count **tallies, uint32_t count)
{
    struct profile *profile = timing->builder->profile;
    struct named_address *addresses = calloc(count, sizeof *addresses);
    char path[OBJECT_MOST_PIECES * OBJECT_PIECE_BYTES + 1] = "";

    if (!addresses)
        return false;
    for (uint32_t i = 0; i < count; i++)
        addresses[i].address = (uint32_t)tallies[i]->key;
    read_path(timing->row, object_of(tallies[0]), path);
    if (strchr(path, '/')) /* The vDSO has a name and no file. */
        symbols_name(profile, path, addresses, count);
    for (uint32_t i = 0; i < count; i++) {
        struct profile_time time = place_of(timing, tallies[i]->id);
        struct profile_method native = {METHOD_NATIVE, profile_intern(profile, basename(path)),
                                        .name = addresses[i].name};

        if (!native.name)
            native.name = profile_intern(profile, "(no symbol)");
        time.callee = profile_add_method(profile, &native);
        add_time(timing, &time, tallies[i]);
    }
    free(addresses);
    return true;
}

static bool add_natives(struct timing *timing)
{
    const struct raw_count **natives = timing->natives.at;
    bool ok = true;

    array_sort(&timing->natives, compare_natives);
    for (uint32_t first = 0, end = 0; ok && first < timing->natives.count; first = end) {
        end++;
        while (end < timing->natives.count && object_of(natives[end]) == object_of(natives[first]))
            end++;
        ok = add_object(timing, natives + first, end - first);
    }
    return ok;
}

bool keyed_build_times(struct profile_builder *builder, const struct thread_counts *row, uint32_t thread)
{
    const struct span spans[] = {keyed_of_kind(row, KEYED_CPU_NS), keyed_of_kind(row, KEYED_WALL_NS)};
    struct timing timing = {builder, row, .thread = thread};
    bool ok = true;

    for (size_t kind = 0; kind < COUNT_OF(spans); kind++)
        span_each (i, spans[kind])
            ok = ok && (!row->entries.at[i].value || add_or_defer(&timing, &row->entries.at[i]));
    ok = ok && add_natives(&timing);
    array_free(&timing.natives);
    return ok && !builder->profile->out_of_memory;
}
