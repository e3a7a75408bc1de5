#include "export/store/build.h"

#include "export/store/keyed.h"

static text_id intern(struct profile_builder *builder, log_place place)
{
    return profile_intern(builder->profile, catalog_text(builder->catalog, place));
}

uint32_t build_method(struct profile_builder *builder, uint32_t index)
{
    const struct named *named = &builder->catalog->named.at[index];
    uint32_t *row = &builder->row_of_named[index];

    if (index && !*row) {
        struct profile_method method = {.kind = named_is_helper(named) ? METHOD_HELPER : METHOD_GENERATED};

        method.module = intern(builder, named->module);
        method.name = intern(builder, named->name);
        method.tier = intern(builder, named->tier);
        method.unit = intern(builder, named->unit);
        if (method.unit == builder->profile->unit || method.kind == METHOD_HELPER)
            method.unit = 0;
        method.source = intern(builder, named->source);
        method.tags = intern(builder, named->tags);
        if (named->file_address)
            method.file_address = log_record_wide(catalog_record(builder->catalog, named->file_address));
        *row = profile_add_method(builder->profile, &method) + 1;
    }
    return *row - 1;
}

uint32_t build_callee(struct profile_builder *builder, uint64_t callee)
{
    uint32_t index = 0;

    if (callee & IDENTITY_BIT)
        index = catalog_find_identity(builder->catalog, callee);
    else if (ID_CLASS(callee) == ID_METHOD || ID_CLASS(callee) == ID_HELPER)
        index = catalog_index(builder->catalog, (uint32_t)callee);
    builder->profile->out_of_memory |= index == NONE;
    return index == NONE ? NONE : build_method(builder, index);
}

text_id build_opcode(struct profile_builder *builder, uint32_t id)
{
    uint32_t index = ID_CLASS(id) == ID_OPCODE ? catalog_index(builder->catalog, id) : 0;
    text_id *text = &builder->row_of_named[index];

    if (index && !*text)
        *text = profile_declare_opcode(
            builder->profile, catalog_text(builder->catalog, builder->catalog->named.at[index].name));
    return *text;
}

/* ---- Statistics ---- */

static void add_to_stat(struct profile_builder *builder, log_place name, uint32_t thread, uint64_t count)
{
    uint32_t row =
        profile_find_stat(builder->profile, &(struct profile_stat){thread, intern(builder, name), 0});

    if (row != NONE)
        profile_count_add(&builder->profile->stats.at[row].count, count);
}

static void add_stats(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread)
{
    const struct catalog *catalog = builder->catalog;
    struct span plain = catalog->stats.count ? keyed_of_kind(counts, PLAIN_COUNTER) : (struct span){0};

    span_each (i, plain) {
        const struct catalog_item *item =
            &catalog->items.at[catalog_item(catalog, tag_counter(counts->entries.at[i].tag))];

        if (item->kind == ITEM_STAT)
            add_to_stat(builder, item->record, thread, counts->entries.at[i].value);
    }
}

/* ---- Code ---- */

static bool is_in_scope(const struct profile_builder *builder, uint32_t index)
{
    const struct named *named = &builder->catalog->named.at[index];
    bool left_out = named->generation < builder->options.first_generation || named->flags & METHOD_ABANDONED;

    return builder->derived.marks[index] & MARK_TOUCHED ||
           (!left_out && (builder->options.scope == SCOPE_ALL || !(named->id & ID_ARCHIVED)));
}

static bool add_code(struct profile_builder *builder)
{
    bool ok = true;

    if (builder->options.scope == SCOPE_RAN) {
        array_each (method, &builder->derived.touched)
            ok = ok && build_shape(builder, *method);
        return ok;
    }
    array_each (stat, &builder->catalog->stats)
        add_to_stat(builder, *stat, NONE, 0);
    for (uint32_t index = 1; ok && index < builder->catalog->named.count; index++) {
        uint32_t id = builder->catalog->named.at[index].id;

        if (ID_CLASS(id) == ID_OPCODE)
            build_opcode(builder, id);
        else if (is_in_scope(builder, index))
            ok = build_shape(builder, index);
    }
    return ok;
}

/* ---- Threads ---- */

/* Compilations with one shape share its rows, so `places` finds a count that the thread has already. */
static bool add_count(struct profile_thread *thread, uint32_t *places, struct profile_thread_count count)
{
    uint32_t *place = &places[count.index];
    struct profile_thread_count *known = *place < thread->counts.count ? &thread->counts.at[*place] : NULL;

    if (known && known->kind == count.kind && known->index == count.index) {
        profile_count_add(&known->count, count.count);
        return true;
    }
    *place = thread->counts.count;
    return array_push(&thread->counts, count);
}

static bool has_counted(const struct thread_counts *counts)
{
    array_each (entry, &counts->entries)
        if (entry->value)
            return true;
    return false;
}

/* A pooled thread that only finished what others began can have a total below zero. */
static void set_totals(struct profile_thread *thread, const cost totals[THREAD_TOTALS])
{
    uint64_t *fields[THREAD_TOTALS] = {&thread->block_runs, &thread->instructions, &thread->helper_calls};

    for (unsigned i = 0; i < THREAD_TOTALS; i++)
        *fields[i] =
            (uint64_t)(thread->pooled ? MAX((int64_t)totals[i], 0) : MIN(totals[i], COUNT_SATURATED));
}

static bool add_thread(struct profile_builder *builder, const struct thread_counts *counts,
                       const struct derived_thread *derived, uint32_t *const places[COUNT_KINDS])
{
    struct profile *profile = builder->profile;
    cost totals[THREAD_TOTALS];

    if (counts->serial == SERIAL_POOL) {
        add_stats(builder, counts, NONE);
        return keyed_build(builder, counts, NONE);
    }
    if (!has_counted(counts) && !derived->counts.count)
        return true;

    uint32_t index = profile_add_thread(profile, profile_intern(profile, counts->name), counts->serial);

    if (index == NONE || !array_reserve(&profile->threads.at[index].counts, derived->counts.count))
        return false;
    profile->threads.at[index].pooled = counts->pooled;
    derive_totals(totals, builder->catalog, derived, counts);
    set_totals(&profile->threads.at[index], totals);
    array_each (count, &derived->counts) {
        enum count_kind kind = builder->catalog->items.at[count->item].kind;
        uint32_t row = builder->row_of_item[count->item];

        if (row && !add_count(&profile->threads.at[index], places[kind],
                              (struct profile_thread_count){kind, row - 1, count->count}))
            return false;
    }
    add_stats(builder, counts, index);
    return keyed_build(builder, counts, index);
}

static bool add_threads(struct profile_builder *builder, const struct raw_counts *raw)
{
    const struct profile *profile = builder->profile;
    const uint32_t sizes[] = {profile->blocks.count, profile->exits.count, profile->sites.count,
                              profile->edges.count};
    uint32_t *places[COUNT_KINDS];
    bool ok = true;

    for (int kind = 0; kind < COUNT_KINDS; kind++)
        ok &= (places[kind] = calloc(sizes[kind] + 1UL, sizeof(uint32_t))) != NULL;
    for (uint32_t i = 0; ok && i < raw->threads.count; i++)
        ok = add_thread(builder, &raw->threads.at[i], &builder->derived.threads[i], places);
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        free(places[kind]);
    return ok;
}

/* ---- The whole ---- */

static bool list_stats_by_id(const struct catalog *catalog, const struct raw_counts *raw,
                             struct thread_counts *counts)
{
    array_each (stat, &catalog->stats) {
        uint32_t id = catalog_record(catalog, *stat)->id;
        struct raw_count count = {id, 0, raw_counts_total(raw, id)};

        if (count.value && !array_push(&counts->entries, count))
            return false;
    }
    return true;
}

static bool list_counts_by_id(const struct profile_builder *builder, const struct raw_counts *raw,
                              struct thread_counts *counts)
{
    const struct catalog *catalog = builder->catalog;

    array_each (method, &builder->derived.touched) {
        const struct named *named = &catalog->named.at[*method];

        for (uint32_t item = named->first_item; item && !(named->id & ID_ARCHIVED);
             item = catalog->items.at[item].next) {
            uint32_t id = catalog_record(catalog, catalog->items.at[item].record)->id;
            struct raw_count count = {id, 0, builder->derived.totals[item]};

            if (count.value && catalog_item(catalog, id) == item && !array_push(&counts->entries, count))
                return false;
        }
    }
    return list_stats_by_id(catalog, raw, counts) && thread_counts_sort(counts);
}

static bool build(struct profile_builder *builder, const struct raw_counts *raw)
{
    if (!derive_counts(&builder->derived, builder->catalog, raw, DERIVE_CONSISTENT))
        return false;
    if (!builder->row_of_item || !builder->row_of_named || !add_code(builder))
        return false;
    if (builder->options.counts_by_id && !list_counts_by_id(builder, raw, builder->options.counts_by_id))
        return false;
    return add_threads(builder, raw) && !builder->profile->out_of_memory;
}

bool build_profile(struct profile *profile, struct catalog *catalog, const struct raw_counts *raw,
                   const struct build_options *options, struct error *error)
{
    struct profile_builder builder = {profile,
                                      catalog,
                                      *options,
                                      .row_of_item = calloc(catalog->items.count, sizeof(uint32_t)),
                                      .row_of_named = calloc(catalog->named.count, sizeof(uint32_t)),
                                      .error = error};

    error_no_memory(error); /* Unless a step says otherwise. */

    bool ok = build(&builder, raw);

    array_free(&builder.inlines);
    array_free(&builder.exits);
    free(builder.row_of_named);
    free(builder.row_of_item);
    derived_free(&builder.derived);
    return ok;
}
