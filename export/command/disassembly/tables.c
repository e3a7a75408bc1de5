/* Builds the tables of mnemonics and of instruction classes. */
#include "export/command/disassembly/tables.h"

#include "export/output/tables/view_parts.h"
#include "export/profile/model/unit.h"

enum {
    SHOWN_CLASSES = 3 /* A narrow terminal keeps this many classes in preference to the bar. */
};

static void add_estimates(const struct mix *mix, struct table *table)
{
    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t i = 0; i < table->row_count; i++)
        table_mark_estimate(table, i, mix->all.estimate);
}

void view_mnemonics(const struct mix *mix, const char *heading, struct table *table)
{
    table_init(table, mix->all.mnemonics.count);

    struct column *name = table_add_column(table, heading, COLUMN_TEXT, COLUMN_KEY);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, 0);

    for (uint32_t i = 0; i < table->row_count; i++) {
        const struct mix_mnemonic *mnemonic = &mix->mnemonics.at[mix->all.mnemonics.first + i];

        column_set_text(name, i, mnemonic->name);
        column_add(instructions, i, mnemonic->executed);
    }
    add_estimates(mix, table);
    table_sort_by_keys(table);
    table_sort(table, instructions);
}

void view_mnemonics_per_method(const struct view *view, const struct mix *mix, const char *heading,
                               struct table *table)
{
    ARRAY(struct mix_row) rows = {0};
    bool ok = true;

    for (uint32_t method = 0; method < view->profile->methods.count; method++)
        span_each (i, mix->methods[method].mnemonics)
            ok &=
                array_push(&rows, (struct mix_row){method, mix->methods[method].estimate,
                                                   mix->mnemonics.at[i].name, mix->mnemonics.at[i].executed});
    view_mix_rows(view, rows.at, rows.count, heading, table);
    table->out_of_memory |= !ok;
    array_free(&rows);
}

void view_classes(const struct mix *mix, struct table *table)
{
    table_init(table, CLASSES);

    struct column *name = table_add_column(table, "class", COLUMN_TEXT, COLUMN_KEY);
    struct column *instructions = table_add_column(table, "instructions", COLUMN_COUNT, COLUMN_OVERLAPS);
    struct column *main = table_add_column(table, "as_main_class", COLUMN_COUNT, 0);

    for (uint32_t i = 0; i < CLASSES; i++) {
        column_set_text(name, i, class_names[i]);
        column_add(instructions, i, mix->all.classes[i]);
        column_add(main, i, i < MAIN_CLASSES ? mix->all.main[i] : 0);
    }
    if (instructions)
        instructions->total = mix->all.executed;
    add_estimates(mix, table);
    table_sort(table, instructions);
}

static void add_cost_per_instruction(const struct view *view, const struct mix *mix, struct table *table)
{
    if (unit_is_machine(view->profile))
        return;

    struct column *ratio =
        table_add_column(table, "machine_per_instruction", COLUMN_HUNDREDTHS, COLUMN_WANTED);

    if (ratio)
        ratio->heading = "per_instr";
    for (uint32_t i = 0; i < table->row_count; i++)
        column_set_ratio(ratio, i, mix->methods[i].executed, mix->methods[i].covered);
}

void view_classes_per_method(const struct view *view, const struct mix *mix, bool main_only,
                             struct table *table)
{
    /* Commonest first, since a narrow terminal loses the last columns. */
    static const enum instruction_class order[] = {
        CLASS_LOAD,  CLASS_STORE,       CLASS_BRANCH,   CLASS_ARITHMETIC, CLASS_STACK,
        CLASS_CALL,  CLASS_FLOAT,       CLASS_VECTOR,   CLASS_ATOMIC,     CLASS_UNKNOWN,
        CLASS_OTHER, CLASS_CONDITIONAL, CLASS_INDIRECT, CLASS_RETURN};
    _Static_assert(COUNT_OF(order) == CLASSES, "every class has a column");

    view_start_methods(view, table);
    view_add_method(view, table, &role_method, table->method_of);

    struct column *executed = table_add_column(table, "machine_instructions", COLUMN_COUNT, 0);

    if (executed)
        executed->heading = "machine";
    add_cost_per_instruction(view, mix, table);
    for (int i = 0; i < (main_only ? MAIN_CLASSES : CLASSES); i++) {
        struct column *column = table_add_column(table, class_names[order[i]], COLUMN_COUNT,
                                                 i < SHOWN_CLASSES ? COLUMN_WANTED : 0);

        if (column)
            column->whole = executed;
        for (uint32_t row = 0; row < table->row_count; row++)
            column_add(column, row,
                       (main_only ? mix->methods[row].main : mix->methods[row].classes)[order[i]]);
    }
    table_add_estimate(table, NULL, table->row_count);
    for (uint32_t row = 0; row < table->row_count; row++) {
        column_add(executed, row, mix->methods[row].executed);
        table_mark_estimate(table, row, mix->methods[row].estimate);
    }
    table_sort(table, executed);
    table_show_only(table, row, column_number(table->main, row));
}
