/* The tables of the opcodes that the VM declared. */
#include "export/output/tables/view_parts.h"

/* Sums some shapes' instructions by opcode. */
struct opcode_sums {
    const struct profile *profile;
    uint64_t *exits;      /* For each of profile.opcodes, the exits taken just before it. */
    uint32_t *place_of;   /* By text: one more than its place among the declared opcodes, or 0. */
    text_id last;         /* The greatest text that is an opcode. */
    struct mix_row *sums; /* By place. A sum has a name once it is in use. */
    uint32_t *used, used_count;
};

/* Its memory belongs to `owner`. False if that ran out. */
static bool opcode_sums_open(struct opcode_sums *mix, const struct profile *profile, struct table *owner)
{
    *mix = (struct opcode_sums){.profile = profile};
    array_each (name, &profile->declared_opcodes)
        mix->last = *name > mix->last ? *name : mix->last;
    mix->exits = table_allocate(owner, profile->opcodes.count, sizeof *mix->exits);
    mix->place_of = table_allocate(owner, mix->last + 1UL, sizeof *mix->place_of);
    mix->sums = table_allocate(owner, profile->declared_opcodes.count, sizeof *mix->sums);
    mix->used = table_allocate(owner, profile->declared_opcodes.count, sizeof *mix->used);
    if (owner->out_of_memory)
        return false;
    for (uint32_t i = 0; i < profile->declared_opcodes.count; i++)
        mix->place_of[profile->declared_opcodes.at[i]] = i + 1;
    array_each (exit, &profile->exits) {
        struct span opcodes = profile->blocks.at[exit->block].opcodes;

        if (exit->executed < opcodes.count)
            profile_count_add(&mix->exits[opcodes.first + exit->executed], exit->taken);
    }
    return true;
}

static void add_block(struct opcode_sums *mix, const struct profile_block *block, bool estimate)
{
    uint64_t runs = block->runs;

    span_each (i, block->opcodes) {
        text_id name = mix->profile->opcodes.at[i];
        uint32_t place = name <= mix->last ? mix->place_of[name] - 1 : NONE;

        runs -= MIN(mix->exits[i], runs);
        if (place == NONE || (!runs && !estimate))
            continue;
        if (!mix->sums[place].name) {
            mix->sums[place].name = profile_text(mix->profile, name);
            mix->used[mix->used_count++] = place;
        }
        mix->sums[place].estimate |= !profile_count_add(&mix->sums[place].instructions, runs) || estimate;
    }
}

static void add_shape(struct opcode_sums *mix, const struct profile_shape *shape)
{
    span_each (i, shape->blocks)
        add_block(mix, &mix->profile->blocks.at[i], shape->flags & SHAPE_ESTIMATE);
}

void view_opcodes(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    struct opcode_sums mix;

    table_init(table, profile->declared_opcodes.count);

    struct column *name = table_add_column(table, "opcode", COLUMN_TEXT, COLUMN_KEY);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);

    table_add_estimate(table, NULL, table->row_count);
    if (!opcode_sums_open(&mix, profile, table))
        return;
    for (uint32_t i = 0; profile->opcodes.count && i < profile->shapes.count; i++)
        add_shape(&mix, &profile->shapes.at[i]);
    for (uint32_t i = 0; i < table->row_count; i++) {
        column_set_text(name, i, profile_text(profile, profile->declared_opcodes.at[i]));
        column_add(instructions, i, mix.sums[i].instructions);
        table_mark_estimate(table, i, mix.sums[i].estimate);
    }
    instructions->total = view->totals.all.instructions; /* Some blocks may have no opcodes. */
    table_sort_by_keys(table);
    table_sort(table, instructions);
}

void view_mix_rows(const struct view *view, const struct mix_row *rows, uint32_t count, const char *heading,
                   struct table *table)
{
    view_start(table, count);
    view_add_method(view, table, &role_method, table->method_of);

    struct column *name =
        column_enclose(table_add_column(table, heading, COLUMN_TEXT, COLUMN_KEY), ": ", NULL);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);

    table_add_estimate(table, NULL, count);
    for (uint32_t i = 0; i < count && !table->out_of_memory; i++) {
        table->method_of[i] = rows[i].method;
        column_set_text(name, i, rows[i].name);
        column_add(instructions, i, rows[i].instructions);
        table_mark_estimate(table, i, rows[i].estimate);
    }
    table_sort_by_keys(table);
    table_sort(table, instructions);
}

void view_opcodes_per_method(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;
    ARRAY(struct mix_row) rows = {0};
    struct table scratch = {0};
    struct opcode_sums mix;
    bool sound = opcode_sums_open(&mix, profile, &scratch);

    for (uint32_t i = 0; sound && i < profile->shapes.count; i++) {
        const struct profile_shape *shape = &profile->shapes.at[view->shapes[i]];

        add_shape(&mix, shape);
        if (i + 1 < profile->shapes.count && view->shape_number[view->shapes[i + 1]])
            continue;
        while (mix.used_count) {
            struct mix_row *sum = &mix.sums[mix.used[--mix.used_count]];

            sum->method = shape->method;
            sound &= array_push(&rows, *sum);
            *sum = (struct mix_row){0};
        }
    }
    view_mix_rows(view, rows.at, rows.count, "opcode", table);
    if (table->main)
        table->main->total = view->totals.all.instructions;
    table->out_of_memory |= !sound;
    array_free(&rows);
    table_free(&scratch);
}
