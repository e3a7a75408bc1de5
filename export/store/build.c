#include "export/store/build.h"

#include "export/store/keyed.h"

static text_id intern(struct profile_builder *builder, log_place place)
{
    return profile_intern(builder->profile, catalog_text(builder->catalog, place));
}

uint32_t build_method(struct profile_builder *builder, uint32_t id)
{
    const struct named *named = ID_CLASS(id) == ID_OPCODE ? NULL : catalog_named(builder->catalog, id);

    if (!named)
        return NONE;

    uint32_t *row = &builder->row_of_name[ID_CLASS(id)][ID_INDEX(id)];

    if (!*row) {
        struct profile_method method = {.kind = ID_CLASS(id) == ID_HELPER ? METHOD_HELPER : METHOD_GENERATED};

        method.module = intern(builder, named->module);
        method.name = intern(builder, named->name);
        method.tier = intern(builder, named->tier);
        method.source = intern(builder, named->source);
        method.tags = intern(builder, named->tags);
        if (named->file_address)
            method.file_address = log_record_wide(catalog_record(builder->catalog, named->file_address));
        *row = profile_add_method(builder->profile, &method) + 1;
    }
    return *row - 1;
}

text_id build_opcode(struct profile_builder *builder, uint32_t id)
{
    const struct named *named = ID_CLASS(id) == ID_OPCODE ? catalog_named(builder->catalog, id) : NULL;

    if (!named)
        return 0;

    text_id *text = &builder->row_of_name[ID_OPCODE][ID_INDEX(id)];

    if (!*text)
        *text = profile_declare_opcode(builder->profile, catalog_text(builder->catalog, named->name));
    return *text;
}

static bool add_shapes(struct profile_builder *builder, enum scope scope)
{
    const struct catalog *catalog = builder->catalog;
    bool ok = true;

    if (scope == SCOPE_TOUCHED)
        array_each (method, &builder->derived.touched)
            ok = ok && build_shape(builder, *method);
    if (scope != SCOPE_ALL && scope != SCOPE_RETIRED)
        return ok;
    for (uint32_t i = 0; ok && i < catalog->named[ID_METHOD].count; i++) {
        const struct named *method = &catalog->named[ID_METHOD].at[i];

        if (method->name && !method->archived && (method->retired || scope == SCOPE_ALL))
            ok = build_shape(builder, i);
    }
    for (uint32_t i = 0; i < catalog->named[ID_HELPER].count; i++)
        build_method(builder, ID_MAKE(ID_HELPER, i));
    for (uint32_t i = 0; i < catalog->named[ID_OPCODE].count; i++)
        build_opcode(builder, ID_MAKE(ID_OPCODE, i));
    return ok;
}

static void add_to_totals(const struct catalog *catalog, struct profile_thread *thread,
                          struct item_count count)
{
    const struct catalog_item *item = &catalog->items.at[count.item];
    uint32_t operand = catalog_record(catalog, item->record)->b;

    if (item->kind == ITEM_BLOCK) {
        thread->block_runs += count.count;
        thread->instructions += count.count * operand;
    } else if (item->kind == ITEM_EXIT) {
        thread->instructions -=
            count.count * (catalog_record(catalog, catalog->items.at[item->exit.block].record)->b - operand);
    } else if (item->kind == ITEM_SITE && ID_CLASS(operand) == ID_HELPER) {
        thread->helper_calls += count.count;
    }
}

/* Compilations with one shape share its rows, so `places` finds a cell that the thread has already. */
static bool add_cell(struct profile_thread *thread, uint32_t *places, struct profile_thread_count cell)
{
    struct profile_thread_count *known =
        places[cell.index] < thread->counts.count ? &thread->counts.at[places[cell.index]] : NULL;

    if (known && known->kind == cell.kind && known->index == cell.index) {
        known->count += cell.count;
        return true;
    }
    places[cell.index] = thread->counts.count;
    return array_push(&thread->counts, cell);
}

static bool add_thread(struct profile_builder *builder, const struct thread_counts *row,
                       const struct derived_thread *counts, uint32_t *const places[COUNT_KINDS])
{
    struct profile *profile = builder->profile;

    if (row->serial == SERIAL_POOL)
        return keyed_build(builder, row, NONE);

    uint32_t index = profile_add_thread(profile, profile_intern(profile, row->name), row->serial);

    if (index == NONE)
        return false;
    array_each (count, &counts->counts) {
        enum count_kind kind = builder->catalog->items.at[count->item].kind;
        uint32_t held = builder->row_of_item[count->item];

        add_to_totals(builder->catalog, &profile->threads.at[index], *count);
        if (held && !add_cell(&profile->threads.at[index], places[kind],
                              (struct profile_thread_count){kind, held - 1, count->count}))
            return false;
    }
    return keyed_build(builder, row, index);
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
    for (uint32_t i = 0; ok && i < raw->rows.count; i++)
        ok = add_thread(builder, &raw->rows.at[i], &builder->derived.rows[i], places);
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        free(places[kind]);
    return ok;
}

static bool list_counters(const struct profile_builder *builder, struct thread_counts *counters)
{
    const struct catalog *catalog = builder->catalog;

    array_each (method, &builder->derived.touched) {
        for (uint32_t item = catalog->named[ID_METHOD].at[*method].first_item; item;
             item = catalog->items.at[item].next) {
            const struct log_record *record = catalog_record(catalog, catalog->items.at[item].record);
            struct raw_count entry = {.id = record->id, .value = builder->derived.totals[item]};

            if (entry.value && catalog_item(catalog, entry.id) == item &&
                !array_push(&counters->entries, entry))
                return false;
        }
    }
    thread_counts_sort(counters);
    return true;
}

bool build_profile(struct profile *profile, const struct catalog *catalog, const struct raw_counts *raw,
                   enum scope scope, struct thread_counts *counters, struct error *error)
{
    struct profile_builder builder = {
        profile, catalog, .row_of_item = calloc(catalog->items.count, sizeof(uint32_t)), .error = error};
    bool ok = derive_counts(&builder.derived, catalog, raw) && builder.row_of_item;

    error_no_memory(error); /* Unless a step below says otherwise. */
    for (size_t i = 0; i < COUNT_OF(builder.row_of_name); i++)
        ok &= (builder.row_of_name[i] = calloc(catalog->named[i].count + 1UL, sizeof(uint32_t))) != NULL;
    ok = ok && add_shapes(&builder, scope) && add_threads(&builder, raw) &&
         (!counters || list_counters(&builder, counters)) && !profile->out_of_memory;
    for (size_t i = 0; i < COUNT_OF(builder.row_of_name); i++)
        free(builder.row_of_name[i]);
    free(builder.row_of_item);
    derived_free(&builder.derived);
    return ok;
}
