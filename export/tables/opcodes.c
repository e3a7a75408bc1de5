/* The table with a row for each opcode that the VM declared. */
#include "export/tables/view_parts.h"

/* For each of profile.opcodes, the exits taken just before it. NULL if there are no exits. */
static uint64_t *count_exits(const struct profile *profile, struct table *table)
{
    uint64_t *exits =
        profile->exits.count ? table_allocate(table, profile->opcodes.count, sizeof *exits) : NULL;

    array_each (exit, &profile->exits) {
        struct span opcodes = profile->blocks.at[exit->block].opcodes;

        if (exits && exit->executed < opcodes.count)
            exits[opcodes.first + exit->executed] += exit->taken;
    }
    return exits;
}

/* By text: one more than the opcode's row, or 0. */
static uint32_t *find_rows(const struct profile *profile, struct table *table, text_id *last)
{
    *last = 0;
    array_each (name, &profile->declared_opcodes)
        *last = *name > *last ? *name : *last;

    uint32_t *rows = table_allocate(table, *last + 1UL, sizeof *rows);

    for (uint32_t i = 0; rows && i < profile->declared_opcodes.count; i++)
        rows[profile->declared_opcodes.at[i]] = i + 1;
    return rows;
}

static void count_opcodes(const struct profile *profile, struct table *table, struct column *instructions)
{
    text_id last;
    const uint64_t *exits = count_exits(profile, table);
    const uint32_t *rows = find_rows(profile, table, &last);

    if (table->out_of_memory)
        return;
    array_each (block, &profile->blocks) {
        bool estimate = profile->shapes.at[block->shape].flags & SHAPE_ESTIMATE;
        uint64_t runs = block->runs;

        span_each (i, block->opcodes) {
            text_id name = profile->opcodes.at[i];

            if (exits)
                runs -= exits[i] < runs ? exits[i] : runs;
            if (name <= last && rows[name]) {
                column_add(instructions, rows[name] - 1, runs);
                table_mark_estimate(table, rows[name] - 1, estimate);
            }
        }
    }
}

void view_opcodes(const struct view *view, struct table *table)
{
    const struct profile *profile = view->profile;

    table_init(table, profile->declared_opcodes.count);

    struct column *name = table_add_column(table, "opcode", COLUMN_TEXT, COLUMN_KEY);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);

    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++)
        column_set_text(name, i, profile_text(profile, profile->declared_opcodes.at[i]));
    if (table->row_count)
        count_opcodes(profile, table, instructions);
    if (instructions)
        instructions->total = view->totals.all.instructions; /* Some blocks may have no opcodes. */
    table_sort_by_keys(table);
    table_sort(table, instructions);
}
