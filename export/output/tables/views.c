/* Puts methods and shapes in a fixed order, and adds the columns that several tables share. */
#include "export/base/sort.h"
#include "export/output/tables/view_parts.h"
#include "export/profile/emulated/emulated.h"
#include "export/profile/select.h"

const struct method_role role_method = {"method", {"tier", "method_source", "module"}},
                         role_caller = {"caller", {"caller_tier", "caller_source", "caller_module"}},
                         role_callee = {"callee", {"callee_tier", "callee_source", "callee_module"}};

/* ---- The fixed order of methods and shapes ---- */

static int compare_namesakes(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct profile_method *a = &profile->methods.at[*(const uint32_t *)left];
    const struct profile_method *b = &profile->methods.at[*(const uint32_t *)right];

    if (a->module != b->module)
        return strcmp(profile_text(profile, a->module), profile_text(profile, b->module));
    if (a->tier != b->tier)
        return strcmp(profile_text(profile, a->tier), profile_text(profile, b->tier));
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->unit != b->unit)
        return strcmp(profile_text(profile, a->unit), profile_text(profile, b->unit));
    return strcmp(profile_text(profile, a->source), profile_text(profile, b->source));
}

static uint64_t rank_of(uint32_t index, const void *ranks)
{
    return ((const uint32_t *)ranks)[index];
}

/* Sorts indexes by their `ranks`, and those of equal rank with `compare`. */
static bool sort_ranked(const struct profile *profile, uint32_t *order, uint32_t count, const uint32_t *ranks,
                        int compare(const void *, const void *, void *))
{
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (!sort_indexes(order, count, rank_of, ranks))
        return false;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && ranks[order[end]] == ranks[order[first]])
            end++;
        if (end - first > 1)
            qsort_r(order + first, end - first, sizeof *order, compare, (void *)profile);
    }
    return true;
}

static bool order_methods(struct view *view)
{
    const struct profile *profile = view->profile;
    const uint32_t *text_ranks = profile_text_ranks(profile);
    uint32_t count = profile->methods.count, *ranks = view->method_rank; /* At first, those of their names. */

    for (uint32_t i = 0; text_ranks && i < count; i++)
        ranks[i] = text_ranks[profile->methods.at[i].name];
    if (!text_ranks || !sort_ranked(profile, view->methods, count, ranks, compare_namesakes))
        return false;
    for (uint32_t i = 0; i < count; i++)
        ranks[view->methods[i]] = i;
    ranks[count] = count;
    return true;
}

static uint64_t fragment_offset(const struct profile *profile, const struct profile_shape *shape)
{
    return shape->flags & SHAPE_FRAGMENT && shape->blocks.count
               ? profile->blocks.at[shape->blocks.first].offset + 1UL
               : 0;
}

static int compare_shapes(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct profile_shape *a = &profile->shapes.at[*(const uint32_t *)left];
    const struct profile_shape *b = &profile->shapes.at[*(const uint32_t *)right];
    int order = COMPARE(fragment_offset(profile, a), fragment_offset(profile, b));

    return order ? order : totals_shape_order(profile, a, b);
}

static bool order_shapes(struct view *view)
{
    const struct profile *profile = view->profile;
    uint32_t count = profile->shapes.count,
             *numbers = view->shape_number; /* At first, their methods' ranks. */

    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = view->method_rank[profile->shapes.at[i].method];
        view->fragments |= profile->shapes.at[i].flags & SHAPE_FRAGMENT ||
                           method_is_emulated(profile, profile->shapes.at[i].method);
    }
    if (!sort_ranked(profile, view->shapes, count, numbers, compare_shapes))
        return false;
    for (uint32_t i = 0, first = 0, rank = 0; i < count; i++) {
        first = numbers[view->shapes[i]] == rank ? first : i;
        rank = numbers[view->shapes[i]];
        numbers[view->shapes[i]] = i - first;
    }
    return true;
}

bool view_open(struct view *view, const struct profile *profile, struct error *error)
{
    size_t methods = profile->methods.count + 1UL, shapes = profile->shapes.count;

    *view = (struct view){.profile = profile};
    if (!totals_compute(&view->totals, profile, error))
        return false;
    view->methods = calloc(2 * (methods + shapes), sizeof(uint32_t));
    if (view->methods) {
        view->method_rank = view->methods + methods;
        view->shapes = view->method_rank + methods;
        view->shape_number = view->shapes + shapes;
        if (order_methods(view) && order_shapes(view))
            return true;
    }
    view_close(view);
    return fail_memory(error);
}

void view_close(struct view *view)
{
    totals_free(&view->totals);
    free(view->methods);
    *view = (struct view){0};
}

bool unit_views_open(struct unit_views *units, const struct view *whole, struct error *error)
{
    unit_list names = {0};

    *units = (struct unit_views){.at = whole, .count = 1};
    if (!unit_is_mixed(whole->profile))
        return true;

    bool ok = units_gather(&names, whole->profile);

    units->at = units->views = calloc(names.count + 1UL, sizeof *units->views);
    units->profiles = calloc(names.count + 1UL, sizeof *units->profiles);
    ok = (ok && units->views && units->profiles) || fail_memory(error);
    units->count = ok ? names.count : 0;
    for (uint32_t i = 0; ok && i < units->count; i++)
        ok = select_unit(&units->profiles[i], whole->profile, names.at[i], error) &&
             view_open(&units->views[i], &units->profiles[i], error);
    array_free(&names);
    return ok;
}

void unit_views_close(struct unit_views *units)
{
    for (uint32_t i = 0; units->views && i < units->count; i++) {
        view_close(&units->views[i]);
        profile_free(&units->profiles[i]);
    }
    free(units->views);
    free(units->profiles);
}

/* ---- Shared columns ---- */

bool view_start(struct table *table, uint32_t rows)
{
    table_init(table, rows);
    table->method_of = table_allocate(table, rows, sizeof *table->method_of);
    return table->method_of;
}

/* A column of the methods' names if `part` is QUALIFIERS, and otherwise of that qualifier. */
static struct column *add_method_text(const struct view *view, struct table *table, const char *name,
                                      unsigned flags, const uint32_t *methods, enum qualifier part)
{
    const struct profile *profile = view->profile;
    struct column *column =
        table_add_grouped(table, name, COLUMN_TEXT, COLUMN_KEY | flags, methods, profile->methods.count + 1);

    for (uint32_t i = 0; i < profile->methods.count && table->row_count; i++) {
        const struct profile_method *method = &profile->methods.at[i];
        text_id text = part == QUALIFIERS ? method->name : qualifier_text(method, part);

        if (text)
            column_set_text(column, i, profile_text(profile, text));
    }
    return column;
}

struct column *view_add_name(const struct view *view, struct table *table, const char *name,
                             const uint32_t *methods)
{
    return add_method_text(view, table, name, COLUMN_SYMBOL, methods, QUALIFIERS);
}

void view_add_qualifiers(const struct view *view, struct table *table, const struct method_role *role,
                         const uint32_t *methods)
{
    for (enum qualifier i = 0; i < QUALIFIERS; i++) {
        unsigned flags = COLUMN_QUALIFIER | (i == QUALIFIER_TIER ? 0 : COLUMN_PATH);

        if (qualifier_identifies(view->profile, i))
            column_enclose(add_method_text(view, table, role->qualifiers[i], flags, methods, i),
                           qualifier_forms[i].before, qualifier_forms[i].after);
    }
}

struct column *view_add_method(const struct view *view, struct table *table, const struct method_role *role,
                               const uint32_t *methods)
{
    struct column *name = view_add_name(view, table, role->name, methods);

    view_add_qualifiers(view, table, role, methods);
    return name;
}

struct column *view_add_texts(const struct profile *profile, struct table *table, const char *name,
                              unsigned flags)
{
    text_id *text_of = table_allocate(table, table->row_count, sizeof *text_of);

    return table_add_grouped(table, name, COLUMN_TEXT, flags, text_of, profile_text_count(profile));
}

void view_add_unit(const struct view *view, struct table *table)
{
    if (view->profile->one_unit && !table_column(table, "unit"))
        table_add_constant(table, "unit", COLUMN_KEY | COLUMN_DETAIL, unit_of_profile(view->profile));
}

void view_add_estimate(const struct view *view, struct table *table, const uint32_t *group_of,
                       uint32_t groups)
{
    if (profile_has_blocks(view->profile))
        table_add_estimate(table, group_of, groups);
}

void view_add_method_estimate(const struct view *view, struct table *table)
{
    view_add_estimate(view, table, table->method_of, view->profile->methods.count + 1);
    for (uint32_t i = 0; view->totals.all.estimate && i < view->profile->methods.count; i++)
        table_mark_estimate(table, i, view->totals.methods[i].estimate);
}

struct time_columns view_add_time(const struct view *view, struct table *table)
{
    struct time_columns columns = {0};

    if (view->profile->flags & PROFILE_TIMED) {
        columns.cpu_ns =
            table_add_column(table, "cpu_ns", COLUMN_COUNT, COLUMN_SAMPLED | COLUMN_DURATION | COLUMN_WANTED);
        columns.samples = table_add_column(table, "samples", COLUMN_COUNT, COLUMN_SAMPLED | COLUMN_MINOR);
    }
    return columns;
}

void time_columns_add(const struct time_columns *columns, uint32_t row, uint64_t cpu_ns, uint64_t samples)
{
    column_add(columns->cpu_ns, row, cpu_ns);
    column_add(columns->samples, row, samples);
}

void time_columns_share_all(const struct time_columns *columns, const struct view *view)
{
    if (columns->cpu_ns && columns->samples) {
        columns->cpu_ns->total = view->totals.all.cpu_ns;
        columns->samples->total = view->totals.all.samples;
    }
}

void view_add_time_per(struct table *table, const char *name, const struct column *cpu_ns,
                       const struct column *count)
{
    struct column *column = cpu_ns ? table_add_column(table, name, COLUMN_HUNDREDTHS, COLUMN_SAMPLED) : NULL;

    /* A row that no sample hit is too quick to measure, which is not the same as free. */
    for (uint32_t row = 0; column && row < table->row_count; row++)
        column_set_ratio(column, row, column_number(cpu_ns, row),
                         column_number(cpu_ns, row) ? column_number(count, row) : 0);
}

void view_add_stored(const struct view *view, struct table *table, position_row *row_of, const uint32_t *rows)
{
    const struct profile *profile = view->profile;
    uint32_t first = table->columns.count, stored = profile_stored_measures(profile);

    for (uint32_t i = 0; i < stored; i++)
        table_add_column(table, profile_measure(profile, i).name, COLUMN_COUNT, 0);
    if (!stored || table->out_of_memory)
        return;
    array_each (position, &profile->positions) {
        uint32_t row = row_of ? row_of(position) : rows[position - profile->positions.at];
        const cost *costs = &profile->costs.at[position->costs];
        struct column **columns = &table->columns.at[first];

        for (uint32_t i = 0; row != NONE && i < stored; i++)
            column_add(columns[i], row, costs[i]);
    }
    table_sort(table, table->columns.at[first]);
}

void view_add_extras(const struct view *view, struct table *table, enum extra_rows rows)
{
    for (uint32_t i = 0; i < view->extra_count; i++) {
        struct column *column = table_add_column(table, view->extras[i].name, COLUMN_COUNT, COLUMN_WANTED);
        const uint64_t *values[] = {view->extras[i].methods, view->extras[i].blocks, view->extras[i].threads};

        for (uint32_t row = 0; row < table->row_count; row++)
            column_add(column, row, values[rows][row]);
    }
}

static bool names_a_chosen_method(const struct table *table, uint32_t row, const struct view *view)
{
    array_each (column, &table->columns) {
        uint32_t method =
            (*column)->flags & COLUMN_SYMBOL && (*column)->group_of ? column_cell(*column, row) : NONE;

        if (method < view->profile->methods.count && view->chosen[method])
            return true;
    }
    return false;
}

void view_hide_unchosen(const struct view *view, struct table *table)
{
    if (view->chosen && table->method_of)
        table_show_only(table, row, names_a_chosen_method(table, row, view));
    if (view->profile->one_unit && table->method_of)
        table_show_only(table, row,
                        table->method_of[row] < view->profile->methods.count &&
                            unit_includes(view->profile, table->method_of[row]));
}
