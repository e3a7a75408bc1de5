/*
 * Turns a thread's keyed counters of CPU and wall time into the profile's times. Time spent in native code is
 * keyed by object file and address, and is named here from that file's symbols.
 */
#include "export/base/elf.h"
#include "export/base/search.h"
#include "export/base/text.h"
#include "export/store/keyed.h"

/* Time in native code, which has no callee until its object file has been read. */
struct native_time {
    const struct raw_count *entry;
    uint32_t object, address; /* The address is the one that the file was linked for. */
    text_id name;             /* Of the function that holds the address, or 0. */
};

enum helper_use {
    USE_UNCOUNTED, /* No site counts its calls. */
    USE_NEVER_CALLED,
    USE_CALLED
};

struct time_builder {
    struct profile_builder *builder;
    const struct thread_counts *counts;
    uint32_t thread;
    ARRAY(struct native_time) natives;
    ARRAY(uint8_t) helper_uses; /* By method, once needed: an enum helper_use. */
};

/* The row for time in or under a block or method, with no callee yet. */
static struct profile_time place_of(const struct time_builder *timing, uint64_t tag)
{
    struct profile_builder *builder = timing->builder;
    struct profile_time time = {timing->thread, NONE, NONE, .callee = NONE};
    uint32_t item = catalog_item(builder->catalog, tag_counter(tag));

    if (builder->catalog->items.at[item].kind == ITEM_BLOCK) {
        time.method = build_method(builder, builder->catalog->items.at[item].method);
        time.block = builder->row_of_item[item] - 1;
    } else if (tag & IDENTITY_BIT) {
        time.method = build_callee(builder, TAG_ID(tag));
    }
    return time;
}

static void add_time(const struct time_builder *timing, const struct profile_time *key,
                     const struct raw_count *entry)
{
    struct profile *profile = timing->builder->profile;
    uint32_t index = profile_find_time(profile, key);

    if (index == NONE)
        return;
    if (TAG_KIND(entry->tag) == KEYED_WALL_NS) {
        profile->times.at[index].wall_ns += entry->value;
    } else {
        profile->times.at[index].cpu_ns += entry->value;
        profile->times.at[index].samples += keyed_second_value(timing->counts, entry);
    }
}

/* The helpers that a block's sites have called. */
struct called_helpers {
    uint32_t sole; /* NONE unless there is just one. */
    bool any, has_wanted;
};

static struct called_helpers helpers_called(const struct profile *profile, uint32_t block, uint32_t wanted)
{
    struct called_helpers called = {NONE, false, false};

    span_each (i, profile->shapes.at[profile->blocks.at[block].shape].sites) {
        const struct profile_site *site = &profile->sites.at[i];

        if (site->block != block || !site->calls || profile->methods.at[site->callee].kind != METHOD_HELPER)
            continue;
        called.sole = !called.any || called.sole == site->callee ? site->callee : NONE;
        called.any = true;
        called.has_wanted |= site->callee == wanted;
    }
    return called;
}

static bool calls_indirectly(const struct time_builder *timing, uint64_t tag)
{
    struct span calls = keyed_of_kind(timing->counts, KEYED_INDIRECT_CALLS);
    const struct raw_count *entries = timing->counts->entries.at + calls.first;
    uint32_t found = search_first(i, calls.count, TAG_ID(entries[i].tag) >= TAG_ID(tag));

    return found < calls.count && TAG_ID(entries[found].tag) == TAG_ID(tag);
}

static enum helper_use use_of(struct time_builder *timing, uint32_t helper)
{
    struct profile *profile = timing->builder->profile;

    if (!timing->helper_uses.count && array_append(&timing->helper_uses, NULL, profile->methods.count) &&
        timing->helper_uses.at) {
        uint8_t *uses = timing->helper_uses.at;

        array_each (site, &profile->sites)
            if (uses[site->callee] != USE_CALLED)
                uses[site->callee] = site->calls ? USE_CALLED : USE_NEVER_CALLED;
    }
    return helper < timing->helper_uses.count ? timing->helper_uses.at[helper] : USE_UNCOUNTED;
}

/*
 * A sample may find a block in a helper that the counts say it never called, because the one that it did call
 * jumped there. The time is then that one's or, if there are several or none, that of native code.
 */
static uint32_t plausible_callee(struct time_builder *timing, uint64_t tag, uint32_t block, uint32_t helper)
{
    struct profile *profile = timing->builder->profile;
    struct called_helpers called = helpers_called(profile, block, helper);

    if (called.has_wanted || calls_indirectly(timing, tag))
        return helper;

    enum helper_use use = use_of(timing, helper);

    if (use == USE_UNCOUNTED || (use == USE_CALLED && !called.any))
        return helper;
    if (called.sole != NONE)
        return called.sole;
    return profile_add_method(
        profile, &(struct profile_method){METHOD_NATIVE, .name = profile->methods.at[helper].name});
}

static bool defer(struct time_builder *timing, const struct raw_count *entry)
{
    uint32_t object = (uint32_t)(entry->key >> 32) & OBJECT_NUMBER_MASK;

    return array_push(&timing->natives, (struct native_time){entry, object, (uint32_t)entry->key, 0});
}

/* Time in native code is put aside, so that each object file is read only once. */
static bool add_or_defer(struct time_builder *timing, const struct raw_count *entry)
{
    struct profile_time time = place_of(timing, entry->tag);

    if (entry->key == NO_THREAD_KEY) {
        time.thread = NONE;
    } else if (entry->key & NATIVE_BIT) {
        if (entry->key & NATIVE_JUMPED_BIT && time.block != NONE && !calls_indirectly(timing, entry->tag))
            time.callee = helpers_called(timing->builder->profile, time.block, NONE).sole;
        if (time.callee == NONE)
            return defer(timing, entry);
    } else if (entry->key) {
        time.callee = build_callee(timing->builder, entry->key);
        if (time.callee != NONE && time.block != NONE && TAG_KIND(entry->tag) == KEYED_CPU_NS)
            time.callee = plausible_callee(timing, entry->tag, time.block, time.callee);
    }
    add_time(timing, &time, entry);
    return true;
}

static int compare_natives(const void *left, const void *right)
{
    const struct native_time *a = left, *b = right;

    return a->object != b->object ? COMPARE(a->object, b->object) : COMPARE(a->address, b->address);
}

/* An object's path is stored in pieces. `path` must start out zeroed. */
static void read_path(const struct thread_counts *counts, uint32_t object, char *path)
{
    struct span pieces = keyed_of_kind(counts, KEYED_OBJECT_PATH);

    span_each (index, pieces) {
        uint64_t piece = counts->entries.at[index].key, position = piece >> 8 * OBJECT_PIECE_BYTES;

        for (unsigned i = 0; TAG_ID(counts->entries.at[index].tag) == object && i < OBJECT_PIECE_BYTES; i++)
            path[position * OBJECT_PIECE_BYTES + i] = (char)(piece >> 8 * i);
    }
}

/* Of several names for a function, the shortest is the one that programmers know: malloc, not __libc_malloc.
 */
static void offer_name(struct profile *profile, struct native_time *native, const char *name)
{
    if (*name && (!native->name || strlen(name) < strlen(profile_text(profile, native->name))))
        native->name = profile_intern(profile, name);
}

/* The natives are in order of address. Those that the file does not name keep name 0. */
static void name_natives(struct profile *profile, const char *path, struct native_time *natives,
                         uint32_t count)
{
    struct elf_file elf;
    struct elf_symbol symbol;

    elf_open(&elf, path);

    const struct elf_section *table = elf_symbol_table(&elf);

    for (uint64_t index = 0; elf_read_symbol(&elf, table, index, &symbol); index++) {
        if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF || table->link >= elf.sections.count)
            continue;

        uint64_t name_offset = elf.sections.at[table->link].offset + symbol.name;
        uint32_t first = search_first(i, count, natives[i].address >= symbol.value);

        /* Few names are needed, and the string table may be large, so it is not loaded. */
        for (uint32_t i = first; i < count && natives[i].address - symbol.value < symbol.size; i++)
            offer_name(profile, &natives[i], elf_peek_string(&elf, name_offset));
    }
    profile->out_of_memory |= elf.out_of_memory;
    elf_close(&elf);
}

static void add_object(const struct time_builder *timing, struct native_time *natives, uint32_t count)
{
    struct profile *profile = timing->builder->profile;
    char path[OBJECT_MOST_PIECES * OBJECT_PIECE_BYTES + 1] = "";

    read_path(timing->counts, natives->object, path);
    if (strchr(path, '/')) /* The vDSO has a name and no file. */
        name_natives(profile, path, natives, count);
    for (uint32_t i = 0; i < count; i++) {
        struct profile_time time = place_of(timing, natives[i].entry->tag);
        struct profile_method method = {METHOD_NATIVE, profile_intern(profile, text_file_name(path)),
                                        .name = natives[i].name};

        if (!method.name)
            method.name = profile_intern(profile, "(no symbol)");
        time.callee = profile_add_method(profile, &method);
        add_time(timing, &time, natives[i].entry);
    }
}

static void add_natives(struct time_builder *timing)
{
    struct native_time *natives = timing->natives.at;

    array_sort(&timing->natives, compare_natives);
    for (uint32_t first = 0, end = 0; first < timing->natives.count; first = end) {
        while (end < timing->natives.count && natives[end].object == natives[first].object)
            end++;
        add_object(timing, natives + first, end - first);
    }
}

bool keyed_build_times(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread)
{
    const struct span spans[] = {keyed_of_kind(counts, KEYED_CPU_NS), keyed_of_kind(counts, KEYED_WALL_NS)};
    struct time_builder timing = {builder, counts, .thread = thread};
    bool ok = true;

    for (size_t kind = 0; kind < COUNT_OF(spans); kind++)
        span_each (i, spans[kind])
            ok = ok && (!counts->entries.at[i].value || add_or_defer(&timing, &counts->entries.at[i]));
    if (ok)
        add_natives(&timing);
    array_free(&timing.natives);
    array_free(&timing.helper_uses);
    return ok && !builder->profile->out_of_memory;
}
