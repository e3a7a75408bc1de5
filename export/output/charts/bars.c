/* Horizontal bars, which leave room for long names. */
#include "export/output/charts/frame.h"
#include "export/output/tables/numbers.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_BARS = 40,
    MOST_ROWS = 20,
    FRAME_PIXELS = 95,
    KEY_PIXELS = 35,
    SHARE_SCALE = 1000000
};

static bool is_worth_a_row(const struct chart *chart, uint32_t row)
{
    for (uint32_t i = 0; i < chart->column_count; i++)
        if (column_number(chart->columns[i], row))
            return true;
    return false;
}

static uint32_t rows_to_draw(const struct chart *chart, uint32_t most)
{
    uint32_t rows = 0;

    while (chart->columns[0] && rows < most && rows < chart->table->order.count &&
           is_worth_a_row(chart, chart->table->order.at[rows]))
        rows++;
    return rows;
}

static void begin(struct plot *plot, const struct chart *chart, uint32_t rows, uint32_t row_pixels)
{
    uint32_t series = chart->column_count, bottom = series > 1 ? KEY_PIXELS * (1 + series / 8) : 0;
    bool estimates = chart->columns[0]->flags & COLUMN_ESTIMATED || frame_has_estimates(chart->table, rows);
    char name[2 * PLOT_LABEL_CHARACTERS], count[NUMBER_TEXT_BYTES];

    frame_begin(plot, chart, estimates, FRAME_PIXELS + bottom + rows * row_pixels);
    for (uint32_t i = 0; i < series; i++) {
        snprintf(name, sizeof name, "%s%s", chart->columns[i]->name,
                 chart->columns[i]->flags & COLUMN_SAMPLED ? " (sampled)" : "");
        frame_text(plot, name, PLOT_LABEL_CHARACTERS);
    }
    frame_begin_rows(plot, series);
    sink_printf(&plot->script,
                "set border 2; unset xtics; set ytics scale 0 font mono\n"
                "set yrange [%" PRIu32 ".5:0.5]; set bmargin at screen %" PRIu32 " / height\n"
                "set rmargin at screen 0.8\n",
                rows, bottom + 25);
    if (rows < chart->table->order.count)
        sink_printf(&plot->script,
                    "set label 'the first %" PRIu32 " of %s' at screen 0.985, 1 - 46 / height right "
                    "textcolor rgb '#666666'\n",
                    rows, number_count(count, chart->table->order.count));
    if (series > 1)
        sink_printf(&plot->script,
                    "set key at screen 0.5, %" PRIu32
                    " / height center top horizontal Left reverse samplen 1.5\n",
                    bottom + 5);
}

/* The value, with its share where that means something. */
static void write_caption(struct plot *plot, const struct chart *chart, const struct column *column,
                          uint32_t row, cost value, cost whole)
{
    char number[NUMBER_TEXT_BYTES], share[NUMBER_TEXT_BYTES], caption[3 * NUMBER_TEXT_BYTES];
    bool estimate = column->flags & COLUMN_ESTIMATED || column_number(chart->table->estimate, row);

    snprintf(caption, sizeof caption, "%s%s   %s%s", estimate ? "~" : "",
             number_in_column(number, column, value),
             column->flags & COLUMN_CHANGE && value > 0 && whole > 0 ? "+" : "",
             number_share(share, value, whole));
    if (column_mark(column, row) == MARK_RANGE)
        number_of_row(caption, column, row);
    frame_text(plot, column_mark(column, row) == MARK_BLANK ? "" : caption, sizeof caption);
}

static void begin_row(struct plot *plot, struct labeller *labeller, uint32_t place)
{
    frame_row(plot, place + 1);
    frame_text(plot, labeller_text(labeller, labeller->table->order.at[place]), PLOT_LABEL_CHARACTERS);
}

static void draw_bars(struct plot *plot, const struct chart *chart, bool as_shares)
{
    uint32_t most = MOST_BARS / chart->column_count, rows = rows_to_draw(chart, MIN(most, MOST_ROWS));

    if (!rows)
        return;

    struct labeller labeller = labeller_open(chart->table, plot->demangle);

    begin(plot, chart, rows, 10 + 17 * chart->column_count);
    for (uint32_t place = 0; place < rows; place++) {
        uint32_t row = chart->table->order.at[place];

        begin_row(plot, &labeller, place);
        for (uint32_t i = 0; i < chart->column_count; i++) {
            const struct column *column = chart->columns[i];
            cost value = column_number(column, row);

            frame_number(plot, as_shares && column->total ? SHARE_SCALE * value / column->total : value);
            write_caption(plot, chart, column, row, value, column->total);
        }
    }
    labeller_close(&labeller);
    sink_text(&plot->script,
              "thick = 0.76 / series; middle(row, n) = row - 0.38 + thick * (n - 0.5); set xrange [*<0:1<*] "
              "noextend\n"
              "plot for [n = 1:series] data index rows using (0):1:(0):(column(2 * n + 1)):"
              "(middle($1, n) - thick / 2):(middle($1, n) + thick / 2):ytic(text(2)) \\\n"
              "    with boxxyerror lc rgb colour(n) title names[n], \\\n"
              "  for [n = 1:series] data index rows using (column(2 * n + 1) > 0 ? column(2 * n + 1) : 0):"
              "(middle($1, n)):(text(2 * n + 2)) \\\n"
              "    with labels left offset 0.6, 0 font small notitle\n");
}

void plot_bars(struct plot *plot, const struct chart *chart)
{
    draw_bars(plot, chart, false);
}

void plot_shares(struct plot *plot, const struct chart *chart)
{
    draw_bars(plot, chart, true);
}

void plot_changes(struct plot *plot, const struct chart *chart, const struct column *old)
{
    uint32_t rows = rows_to_draw(chart, MOST_ROWS);

    if (!rows)
        return;

    struct labeller labeller = labeller_open(chart->table, plot->demangle);

    begin(plot, chart, rows, 27);
    for (uint32_t place = 0; place < rows; place++) {
        uint32_t row = chart->table->order.at[place];
        cost change = column_number(chart->columns[0], row);

        begin_row(plot, &labeller, place);
        frame_number(plot, change);
        write_caption(plot, chart, chart->columns[0], row, change, column_number(old, row));
    }
    labeller_close(&labeller);
    sink_text(
        &plot->script,
        "set xrange [*<0:1<*] noextend; set yzeroaxis lt 1 lc rgb '#888888'; unset border\n"
        "plot data index rows using (0):1:(0):3:($1 - 0.38):($1 + 0.38):($3 > 0 ? 0xc8474f : 0x4c9f70):"
        "ytic(text(2)) \\\n"
        "    with boxxyerror lc rgb variable, \\\n"
        "  data index rows using ($3 > 0 ? $3 : 0):1:(text(4)) with labels left offset 0.6, 0 font small\n");
}

void plot_stacks(struct plot *plot, const struct chart *chart)
{
    uint32_t rows = rows_to_draw(chart, MOST_ROWS);

    if (!rows)
        return;

    struct labeller labeller = labeller_open(chart->table, plot->demangle);

    begin(plot, chart, rows, 27);
    for (uint32_t place = 0; place < rows; place++) {
        uint32_t row = chart->table->order.at[place];
        cost sum = 0;

        for (uint32_t i = 0; i < chart->column_count; i++)
            sum += column_number(chart->columns[i], row);
        begin_row(plot, &labeller, place);
        write_caption(plot, chart, chart->table->main, row, sum, chart->table->main->total);
        frame_number(plot, sum = 0);
        for (uint32_t i = 0; i < chart->column_count; i++)
            frame_number(plot, sum += column_number(chart->columns[i], row));
    }
    labeller_close(&labeller);
    sink_text(
        &plot->script,
        "edge(n) = column(4 + n) / column(4 + series); set xrange [0:1]\n"
        "plot for [n = 1:series] data index rows using (0):1:(edge(n - 1)):(edge(n)):($1 - 0.38):($1 + 0.38):"
        "ytic(text(2)) \\\n"
        "    with boxxyerror lc rgb colour(n) title names[n], \\\n"
        "  data index rows using (1):1:(text(3)) with labels left offset 0.6, 0 font small "
        "notitle\n");
}
