#include "export/store/build.h"

#include "export/store/tallies.h"

static text_id intern(struct building *building, log_place place)
{
    return profile_intern(building->profile, catalog_text(building->catalog, place));
}

uint32_t build_method(struct building *building, uint32_t id)
{
    const struct named *named = ID_CLASS(id) == ID_OPCODE ? NULL : catalog_named(building->catalog, id);

    if (!named)
        return NONE;

    uint32_t *row = &building->row_of_name[ID_CLASS(id)][ID_INDEX(id)];

    if (!*row) {
        struct profile_method method = {.kind = ID_CLASS(id) == ID_HELPER ? METHOD_HELPER : METHOD_GENERATED};

        method.module = intern(building, named->module);
        method.name = intern(building, named->name);
        method.tier = intern(building, named->tier);
        method.source = intern(building, named->source);
        method.tags = intern(building, named->tags);
        if (named->file_address)
            method.file_address = log_record_wide(catalog_record(building->catalog, named->file_address));
        *row = profile_add_method(building->profile, &method) + 1;
    }
    return *row - 1;
}

text_id build_opcode(struct building *building, uint32_t id)
{
    const struct named *named = ID_CLASS(id) == ID_OPCODE ? catalog_named(building->catalog, id) : NULL;

    if (!named)
        return 0;

    text_id *text = &building->row_of_name[ID_OPCODE][ID_INDEX(id)];

    if (!*text)
        *text = profile_declare_opcode(building->profile, catalog_text(building->catalog, named->name));
    return *text;
}

static bool add_shapes(struct building *building, enum scope scope)
{
    const struct catalog *catalog = building->catalog;
    bool ok = true;

    if (scope == SCOPE_TOUCHED)
        array_each (method, &building->reckoning.touched)
            ok = ok && build_shape(building, *method);
    if (scope != SCOPE_ALL && scope != SCOPE_RETIRED)
        return ok;
    for (uint32_t i = 0; ok && i < catalog->named[ID_METHOD].count; i++) {
        const struct named *method = &catalog->named[ID_METHOD].at[i];

        if (method->name && !method->archived && (method->retired || scope == SCOPE_ALL))
            ok = build_shape(building, i);
    }
    for (uint32_t i = 0; i < catalog->named[ID_HELPER].count; i++)
        build_method(building, ID_MAKE(ID_HELPER, i));
    for (uint32_t i = 0; i < catalog->named[ID_OPCODE].count; i++)
        build_opcode(building, ID_MAKE(ID_OPCODE, i));
    return ok;
}

static void add_to_totals(const struct catalog *catalog, struct profile_thread *thread,
                          struct item_count count)
{
    const struct item *item = &catalog->items.at[count.item];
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
static bool add_cell(struct profile_thread *thread, uint32_t *places, struct profile_cell cell)
{
    struct profile_cell *known =
        places[cell.index] < thread->cells.count ? &thread->cells.at[places[cell.index]] : NULL;

    if (known && known->kind == cell.kind && known->index == cell.index) {
        known->count += cell.count;
        return true;
    }
    places[cell.index] = thread->cells.count;
    return array_push(&thread->cells, cell);
}

static bool add_thread(struct building *building, const struct row *row, const struct reckoned_row *counts,
                       uint32_t *const places[CELL_KINDS])
{
    struct profile *profile = building->profile;

    if (row->serial == SERIAL_POOL)
        return tallies_build(building, row, NONE);

    uint32_t index = profile_add_thread(profile, profile_intern(profile, row->name), row->serial);

    if (index == NONE)
        return false;
    array_each (count, &counts->counts) {
        enum cell_kind kind = building->catalog->items.at[count->item].kind;
        uint32_t held = building->row_of_item[count->item];

        add_to_totals(building->catalog, &profile->threads.at[index], *count);
        if (held && !add_cell(&profile->threads.at[index], places[kind],
                              (struct profile_cell){kind, held - 1, count->count}))
            return false;
    }
    return tallies_build(building, row, index);
}

static bool add_threads(struct building *building, const struct ledger *ledger)
{
    const struct profile *profile = building->profile;
    const uint32_t sizes[] = {profile->blocks.count, profile->exits.count, profile->sites.count,
                              profile->edges.count};
    uint32_t *places[CELL_KINDS];
    bool ok = true;

    for (int kind = 0; kind < CELL_KINDS; kind++)
        ok &= (places[kind] = calloc(sizes[kind] + 1UL, sizeof(uint32_t))) != NULL;
    for (uint32_t i = 0; ok && i < ledger->rows.count; i++)
        ok = add_thread(building, &ledger->rows.at[i], &building->reckoning.rows[i], places);
    for (int kind = 0; kind < CELL_KINDS; kind++)
        free(places[kind]);
    return ok;
}

static bool list_counters(const struct building *building, struct row *counters)
{
    const struct catalog *catalog = building->catalog;

    array_each (method, &building->reckoning.touched) {
        for (uint32_t item = catalog->named[ID_METHOD].at[*method].first_item; item;
             item = catalog->items.at[item].next) {
            const struct log_record *record = catalog_record(catalog, catalog->items.at[item].record);
            struct entry entry = {.id = record->id, .value = building->reckoning.totals[item]};

            if (entry.value && catalog_item(catalog, entry.id) == item &&
                !array_push(&counters->entries, entry))
                return false;
        }
    }
    row_sort(counters);
    return true;
}

bool build_profile(struct profile *profile, const struct catalog *catalog, const struct ledger *ledger,
                   enum scope scope, struct row *counters, struct error *error)
{
    struct building building = {
        profile, catalog, .row_of_item = calloc(catalog->items.count, sizeof(uint32_t)), .error = error};
    bool ok = reckon(&building.reckoning, catalog, ledger) && building.row_of_item;

    error_no_memory(error); /* Unless a step below says otherwise. */
    for (size_t i = 0; i < COUNT_OF(building.row_of_name); i++)
        ok &= (building.row_of_name[i] = calloc(catalog->named[i].count + 1UL, sizeof(uint32_t))) != NULL;
    ok = ok && add_shapes(&building, scope) && add_threads(&building, ledger) &&
         (!counters || list_counters(&building, counters)) && !profile->out_of_memory;
    for (size_t i = 0; i < COUNT_OF(building.row_of_name); i++)
        free(building.row_of_name[i]);
    free(building.row_of_item);
    reckoning_free(&building.reckoning);
    return ok;
}
