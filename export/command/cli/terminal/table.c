/* A table on a terminal: numbers first, so that the names, which may be any length, take what is left. */
#include "export/command/cli/cli.h"
#include "export/command/cli/names.h"
#include "export/command/cli/terminal/terminal.h"
#include "export/output/tables/label.h"
#include "export/output/tables/shorten.h"

#include <limits.h>

enum {
    GAP = 2,
    SHARE_COLUMNS = 6,
    BAR_COLUMNS = 10,
    LEAST_NAME_COLUMNS = 12,
    WISHED_NAME_COLUMNS = 60, /* Or half the width. A longer name gains little from more. */
    LEAST_LIST_COLUMNS = 40,
    MOST_TEXT_COLUMNS = 24
};

struct shown_column {
    const struct column *column;
    int width;
    bool dropped;
};

struct layout {
    struct terminal *terminal;
    const struct table *table;
    struct labeller labeller;
    struct labeller bare; /* The same without modules. */
    bool *is_bare;        /* By place among the rows shown: its module is left out. NULL for none. */
    uint32_t rows;
    ARRAY(struct shown_column) slots;
    bool shares, bars, estimates;
    int name_width;
    cost largest;
};

static const char *cell_text(char text[NUMBER_TEXT_BYTES], const struct column *column, uint32_t row)
{
    if (column->type == COLUMN_TEXT)
        return column_short_text(column, column_text(column, row));
    if (column->whole)
        return number_share(text, column_number(column, row), column_number(column->whole, row));
    return number_of_row(text, column, row);
}

static const char *heading_of(const struct column *column)
{
    return column->heading ? column->heading : column->name;
}

static bool adds_up(const struct column *column)
{
    return column->type == COLUMN_COUNT && !(column->flags & COLUMN_OVERLAPS);
}

static const char *total_text(char text[NUMBER_TEXT_BYTES], const struct table *table,
                              const struct column *column)
{
    if (column->whole)
        return number_share(text, table_sum(table, column), table_sum(table, column->whole));
    return adds_up(column) ? number_in_column(text, column, table_sum(table, column)) : "";
}

/* ---- Choosing columns ---- */

static bool says_nothing(const struct table *table, const struct column *column)
{
    return column_is_untouched(column) ||
           !array_any(row, &table->order,
                      column->type == COLUMN_TEXT
                          ? *column_text(column, *row)
                          : column_number(column, *row) || column_mark(column, *row) == MARK_RANGE);
}

static void add_slot(struct layout *layout, const struct column *column)
{
    char text[NUMBER_TEXT_BYTES];
    int width = terminal_text_width(total_text(text, layout->table, column));

    for (uint32_t i = 0; i < layout->rows; i++) {
        int cell_width = terminal_text_width(cell_text(text, column, layout->table->order.at[i]));

        width = MAX(width, cell_width);
    }
    if (column->type == COLUMN_TEXT && layout->terminal->width && width > MOST_TEXT_COLUMNS)
        width = MOST_TEXT_COLUMNS;
    width = MAX(width, terminal_text_width(heading_of(column)) + !!(column->flags & COLUMN_ESTIMATED));
    cli_need(array_push(&layout->slots, (struct shown_column){column, width, false}));
}

static void add_slots(struct layout *layout)
{
    const struct table *table = layout->table;

    if (layout->shares)
        add_slot(layout, table->main);
    array_each (each, &table->columns) {
        const struct column *column = *each;

        if (column->flags & (COLUMN_KEY | COLUMN_QUALIFIER | COLUMN_DETAIL | COLUMN_HIDDEN) ||
            (layout->shares && column == table->main))
            continue;
        if (column->flags & COLUMN_WANTED || !says_nothing(table, column))
            add_slot(layout, column);
    }
}

static int numbers_width(const struct layout *layout)
{
    int width = (layout->shares ? SHARE_COLUMNS + GAP : 0) + (layout->bars ? BAR_COLUMNS + GAP : 0) +
                (layout->estimates ? 2 : 0);

    array_each (slot, &layout->slots)
        width += slot->dropped ? 0 : slot->width + GAP;
    return width;
}

static bool is_crowded(const struct layout *layout)
{
    int width = layout->terminal->width, wish = MAX(WISHED_NAME_COLUMNS, width / 2);

    return width && numbers_width(layout) + MIN(layout->name_width, wish) > width;
}

static void drop_slots(struct layout *layout, unsigned mask, unsigned flags)
{
    for (uint32_t i = layout->slots.count; i-- > 0;) {
        struct shown_column *slot = &layout->slots.at[i];

        if (slot->column != layout->table->main && (slot->column->flags & mask) == flags &&
            is_crowded(layout))
            slot->dropped = true;
    }
}

static bool shows_only_zeros(const struct layout *layout, const struct column *column)
{
    for (uint32_t i = 0; i < layout->rows; i++) {
        uint32_t row = layout->table->order.at[i];

        if (column->type == COLUMN_TEXT || column_number(column, row) ||
            column_mark(column, row) == MARK_RANGE)
            return false;
    }
    return true;
}

static void drop_zeros(struct layout *layout)
{
    array_each (slot, &layout->slots)
        if (slot->column != layout->table->main && !(slot->column->flags & COLUMN_WANTED) &&
            is_crowded(layout))
            slot->dropped |= shows_only_zeros(layout, slot->column);
}

static const char *label_at(struct layout *layout, uint32_t place)
{
    bool is_bare = layout->is_bare && layout->is_bare[place];

    return labeller_text(is_bare ? &layout->bare : &layout->labeller, layout->table->order.at[place]);
}

static void measure_rows(struct layout *layout)
{
    const struct table *table = layout->table;

    layout->name_width = LEAST_NAME_COLUMNS;
    for (uint32_t i = 0; i < layout->rows; i++) {
        uint32_t row = table->order.at[i];
        int name_width = terminal_text_width(label_at(layout, i));
        cost size = cost_magnitude(column_number(table->main, row));

        layout->name_width = MAX(layout->name_width, name_width);
        layout->largest = MAX(size, layout->largest);
        layout->estimates |= column_number(table->estimate, row) != 0;
    }
}

/* A row keeps its module only if another row would otherwise have the same label. */
static void drop_modules(struct layout *layout)
{
    if (!is_crowded(layout) || layout->bare.columns == layout->labeller.columns)
        return;
    cli_need(layout->is_bare = calloc(layout->rows + 1UL, sizeof *layout->is_bare));
    cli_need(labeller_find_unique(&layout->bare, layout->rows, layout->is_bare));
    measure_rows(layout);
}

/* Names are the last thing to be cut, but for the columns that were asked for. */
static void lay_out(struct layout *layout)
{
    int width = layout->terminal->width;

    measure_rows(layout);
    add_slots(layout);
    drop_zeros(layout);
    drop_slots(layout, COLUMN_WANTED | COLUMN_MINOR, COLUMN_MINOR);
    layout->bars &= !is_crowded(layout);
    drop_modules(layout);
    drop_slots(layout, COLUMN_WANTED, 0);
    layout->name_width = LEAST_NAME_COLUMNS;
    drop_slots(layout, 0, 0);
    layout->name_width = width ? MAX(width - numbers_width(layout), 1) : INT_MAX;
}

/* ---- Printing ---- */

static void print_cell(struct terminal *terminal, const char *text, int width, bool left)
{
    if (!left)
        terminal_pad(terminal, width - terminal_text_width(text));

    int used = terminal_fit(terminal, text, width);

    terminal_pad(terminal, GAP + (left ? width - used : 0));
}

static void print_share(const struct layout *layout, const char *text)
{
    if (layout->shares)
        sink_printf(&layout->terminal->out, "%*s%*s", SHARE_COLUMNS, text, GAP, "");
}

static void print_name(const struct layout *layout, const char *name, bool estimate)
{
    struct sink shortened = SINK_IN_MEMORY;

    if (layout->estimates)
        sink_text(&layout->terminal->out, estimate ? "~ " : "  ");
    shorten_name(&shortened, name, (size_t)layout->name_width, terminal_gap(layout->terminal));
    terminal_fit(layout->terminal, shortened.error ? name : shortened.bytes, layout->name_width);
    sink_finish(&shortened);
}

static void end_line(struct terminal *terminal)
{
    terminal_style(terminal, STYLE_PLAIN);
    sink_char(&terminal->out, '\n');
}

static void print_heading(const struct layout *layout)
{
    struct terminal *terminal = layout->terminal;

    terminal_style(terminal, STYLE_BOLD);
    print_share(layout, "share");
    terminal_pad(terminal, layout->bars ? BAR_COLUMNS + GAP : 0);
    array_each (slot, &layout->slots) {
        bool estimated = slot->column->flags & COLUMN_ESTIMATED;

        if (slot->dropped)
            continue;
        if (slot->column->type != COLUMN_TEXT)
            terminal_pad(terminal, slot->width - estimated - terminal_text_width(heading_of(slot->column)));
        sink_text(&terminal->out, estimated ? "~" : "");
        print_cell(terminal, heading_of(slot->column),
                   slot->column->type == COLUMN_TEXT ? slot->width
                                                     : terminal_text_width(heading_of(slot->column)),
                   true);
    }
    print_name(layout, table_label_heading(layout->table), false);
    end_line(terminal);
}

static enum style bar_style(const struct column *column, cost value)
{
    if (column->flags & COLUMN_CHANGE)
        return value > 0 ? STYLE_HOT : STYLE_GOOD;
    return value * 5 >= column->total ? STYLE_HOT : value * 20 >= column->total ? STYLE_WARM : STYLE_COOL;
}

static void print_bar(const struct layout *layout, cost value)
{
    struct terminal *terminal = layout->terminal;
    double fraction = layout->largest ? (double)cost_magnitude(value) / (double)layout->largest : 0;

    terminal_style(terminal, bar_style(layout->table->main, value));
    terminal_pad(terminal, BAR_COLUMNS + GAP - terminal_bar(terminal, fraction, BAR_COLUMNS));
    terminal_style(terminal, STYLE_PLAIN);
}

static void print_row(struct layout *layout, uint32_t place)
{
    const struct table *table = layout->table;
    uint32_t row = table->order.at[place];
    char text[NUMBER_TEXT_BYTES];
    cost value = column_number(table->main, row);
    bool has_share = layout->shares && column_mark(table->main, row) != MARK_RANGE;

    print_share(layout, number_share(text, value, has_share ? table->main->total : 0));
    if (layout->bars)
        print_bar(layout, value);
    array_each (slot, &layout->slots)
        if (!slot->dropped)
            print_cell(layout->terminal, cell_text(text, slot->column, row), slot->width,
                       slot->column->type == COLUMN_TEXT);
    print_name(layout, label_at(layout, place), column_number(table->estimate, row));
    sink_char(&layout->terminal->out, '\n');
}

static void print_totals(const struct layout *layout)
{
    const struct table *table = layout->table;
    struct sink name = SINK_IN_MEMORY;
    char text[NUMBER_TEXT_BYTES];
    bool summed = layout->shares && adds_up(table->main);

    terminal_style(layout->terminal, STYLE_BOLD);
    print_share(layout, summed ? number_share(text, table_sum(table, table->main), table->main->total) : "");
    terminal_pad(layout->terminal, layout->bars ? BAR_COLUMNS + GAP : 0);
    array_each (slot, &layout->slots)
        if (!slot->dropped)
            print_cell(layout->terminal, total_text(text, table, slot->column), slot->width, false);
    sink_printf(&name, "%stotal", !layout->estimates && table_sum(table, table->estimate) ? "~ " : "");
    number_count(text, table->order.count);
    if (layout->rows < table->order.count &&
        name.size + strlen(" of ") + strlen(text) <= (size_t)layout->name_width)
        sink_printf(&name, " of %s", text);
    print_name(layout, name.error ? "" : name.bytes, table_sum(table, table->estimate));
    end_line(layout->terminal);
    sink_finish(&name);
}

/* Names as many as fit. Like each part of the legend, it ends with a space. */
static void list_dropped(const struct layout *layout, struct sink *line)
{
    const char *before = "No room for ", *more = "and more. ";
    size_t start = line->size;

    array_each (slot, &layout->slots) {
        const char *name =
            slot->column->flags & COLUMN_CHANGE ? heading_of(slot->column) : slot->column->name;

        if (!slot->dropped)
            continue;
        if (line->size > start &&
            line->size + strlen(name) + strlen(more) >= (size_t)layout->terminal->width) {
            sink_printf(line, " %s", more);
            return;
        }
        sink_printf(line, "%s%s", line->size > start ? ", " : before, name);
    }
    if (line->size > start)
        sink_printf(line, ". ");
}

static bool shows_range(const struct layout *layout, const struct column *column)
{
    for (uint32_t i = 0; i < layout->rows; i++)
        if (column_mark(column, layout->table->order.at[i]) == MARK_RANGE)
            return true;
    return false;
}

static void print_legend(const struct layout *layout)
{
    struct terminal *terminal = layout->terminal;
    struct sink line = SINK_IN_MEMORY;
    unsigned flags = 0;

    array_each (slot, &layout->slots)
        flags |= slot->dropped ? 0 : slot->column->flags;
    if (flags & COLUMN_ESTIMATED || table_sum(layout->table, layout->table->estimate))
        sink_printf(&line, "~ marks an estimate. ");
    if (array_any(slot, &layout->slots, !slot->dropped && shows_range(layout, slot->column)))
        sink_printf(&line, "a..b bounds an unknown cost. ");
    if (flags & COLUMN_SAMPLED)
        sink_printf(&line, "CPU time is sampled. ");
    if (!terminal->width || line.size + LEAST_LIST_COLUMNS <= (size_t)terminal->width || !line.size)
        list_dropped(layout, &line);
    if (line.size) {
        line.bytes[line.size - 1] = '\0';
        terminal_style(terminal, STYLE_DIM);
        terminal_fit(terminal, line.bytes, terminal->width ? terminal->width : INT_MAX);
        end_line(terminal);
    }
    sink_finish(&line);
}

void terminal_table(struct terminal *terminal, const struct table *table, uint32_t rows)
{
    bool no_whole = table->main && table->main->flags & COLUMN_OVERLAPS && !table->main->total;
    struct layout layout = {.terminal = terminal,
                            .table = table,
                            .labeller = labeller_open(table, name_demangle),
                            .bare = labeller_open_bare(table, name_demangle),
                            .rows = MIN(rows, table->order.count),
                            .shares = table->main && !(table->main->flags & COLUMN_CHANGE) && !no_whole,
                            .bars = table->main,
                            .name_width = LEAST_NAME_COLUMNS};

    lay_out(&layout);
    print_heading(&layout);
    for (uint32_t i = 0; i < layout.rows; i++)
        print_row(&layout, i);
    if (!no_whole || layout.rows < table->order.count || table_sum(table, table->estimate))
        print_totals(&layout);
    print_legend(&layout);
    labeller_close(&layout.labeller);
    labeller_close(&layout.bare);
    free(layout.is_bare);
    array_free(&layout.slots);
}
