/* Charts with two numeric axes. However large the table, each has a few hundred points. */
#include "export/base/search.h"
#include "export/output/charts/frame.h"

#include <errno.h>
#include <inttypes.h>

enum {
    CURVE_PIXELS = 560,
    TIMELINE_METHODS = 9,
    TIMELINE_BINS = 400
};

/* ---- Coverage ---- */

struct cover {
    const struct table *table;
    uint32_t rows;
    cost sum;
};

static uint32_t rows_that_ran(const struct table *table)
{
    return table ? search_first(i, table->order.count, column_number(table->main, table->order.at[i]) <= 0)
                 : 0;
}

/* In thousandths of a percent. */
static cost cover_up_to(struct cover *cover, uint32_t rows)
{
    const struct table *table = cover->table;

    for (; cover->rows < rows; cover->rows++)
        cover->sum += column_number(table->main, table->order.at[cover->rows]);
    return 100000 * cover->sum / table->main->total;
}

static void write_curve(struct plot *plot, const struct table *table, uint32_t series)
{
    struct cover cover = {.table = table};
    uint64_t last = rows_that_ran(table);

    for (uint64_t rows = 0; rows < last;) {
        rows += rows / 16 + 1;
        rows = MIN(rows, last);
        frame_row(plot, series);
        frame_number(plot, rows);
        frame_number(plot, cover_up_to(&cover, (uint32_t)rows));
    }
}

void plot_coverage(struct plot *plot, const struct table *methods, const struct table *blocks)
{
    if (!rows_that_ran(methods) || methods->main->total <= 0)
        return;

    uint32_t series = rows_that_ran(blocks) ? 2 : 1;
    uint32_t most = MAX(rows_that_ran(blocks), rows_that_ran(methods));

    frame_begin(plot, &(struct chart){"coverage", .title = "Cumulative coverage"},
                frame_has_estimates(methods, methods->order.count), CURVE_PIXELS);
    frame_text(plot, "methods", PLOT_LABEL_CHARACTERS);
    frame_text(plot, blocks && table_column(blocks, "block") ? "blocks" : "positions", PLOT_LABEL_CHARACTERS);
    frame_text(plot, methods->main->name, PLOT_LABEL_CHARACTERS);
    frame_begin_rows(plot, 3);
    write_curve(plot, methods, 1);
    if (series == 2)
        write_curve(plot, blocks, 2);
    sink_printf(
        &plot->script,
        "set logscale x; set xrange [1:%" PRIu32
        "]; set yrange [0:102]; set format y '%%g%%%%'; set format x "
        "'%%.0f'\n"
        "set grid lc rgb '#dddddd' lt 1; set key bottom right Left reverse; set rmargin at screen 0.96\n"
        "set xlabel 'how many of the hottest'; set ylabel 'share of all ' . names[3]\n"
        "plot for [n = 1:%" PRIu32 "] data index rows using ($1 == n ? $2 : NaN):($3 / 1000) \\\n"
        "    with linespoints lw 2 pt 7 ps 1.1 - 0.35 * n lc rgb colour(n) title names[n]\n",
        most > 10 ? most : 10, series);
}

/* ---- The timeline ---- */

struct timeline_chart {
    const struct table *table;
    const struct column *start, *end;
    uint64_t first_ms, last_ms;
    uint32_t series;                                  /* The last is for all other methods. */
    uint32_t rows[TIMELINE_METHODS];                  /* One row of each series' method. */
    double bins[TIMELINE_BINS][TIMELINE_METHODS + 1]; /* Instructions. */
};

static bool choose_methods(struct timeline_chart *timeline)
{
    const struct table *table = timeline->table;
    uint32_t methods = table_column(table, "method")->count - 1;
    struct {
        double instructions;
        uint32_t row;
    } *sums = calloc(methods + 1UL, sizeof *sums);

    if (!sums)
        return false;
    array_each (row, &table->order) {
        sums[table->method_of[*row]].instructions += (double)column_number(table->main, *row);
        sums[table->method_of[*row]].row = *row;
    }
    sums[methods].instructions = 0;
    for (timeline->series = 1; timeline->series <= TIMELINE_METHODS; timeline->series++) {
        uint32_t best = methods;

        array_each (row, &table->order)
            best = sums[table->method_of[*row]].instructions > sums[best].instructions
                       ? table->method_of[*row]
                       : best;
        if (best == methods)
            break;
        timeline->rows[timeline->series - 1] = sums[best].row;
        sums[best].instructions = 0;
    }
    free(sums);
    return true;
}

static uint32_t series_of(const struct timeline_chart *timeline, uint32_t row)
{
    const uint32_t *method_of = timeline->table->method_of;
    uint32_t series = 0;

    while (series + 1 < timeline->series && method_of[timeline->rows[series]] != method_of[row])
        series++;
    return series;
}

/* Intervals differ in length, and those of merged runs overlap, so each is spread over equal bins. */
static void spread(struct timeline_chart *timeline, uint32_t row)
{
    double bins_per_ms = TIMELINE_BINS / (double)(timeline->last_ms - timeline->first_ms);
    double from = (double)(column_number(timeline->start, row) - timeline->first_ms) * bins_per_ms;
    double to = (double)(column_number(timeline->end, row) - timeline->first_ms) * bins_per_ms;
    double instructions = (double)column_number(timeline->table->main, row);
    uint32_t series = series_of(timeline, row);

    if (to <= from) {
        timeline->bins[from < TIMELINE_BINS ? (uint32_t)from : TIMELINE_BINS - 1][series] += instructions;
        return;
    }
    for (uint32_t bin = (uint32_t)from; bin < TIMELINE_BINS && bin < to; bin++)
        timeline->bins[bin][series] += instructions * (MIN(to, bin + 1) - MAX(from, bin)) / (to - from);
}

static void write_bins(struct plot *plot, const struct timeline_chart *timeline)
{
    double bin_seconds = (double)(timeline->last_ms - timeline->first_ms) / 1000 / TIMELINE_BINS;

    for (uint32_t bin = 0; bin <= TIMELINE_BINS; bin++) {
        double stacked = 0;

        frame_row(plot, bin);
        for (uint32_t i = 0; i < timeline->series; i++) {
            stacked += timeline->bins[bin < TIMELINE_BINS ? bin : bin - 1][i];
            frame_number(plot, (cost)(stacked / bin_seconds + 0.5));
        }
    }
}

static void draw_timeline(struct plot *plot, struct timeline_chart *timeline)
{
    const struct table *table = timeline->table;
    struct labeller labeller = labeller_open(table, plot->demangle);

    frame_begin(plot, &(struct chart){"timeline", .title = "Instructions per second, by method"},
                frame_has_estimates(table, table->order.count), CURVE_PIXELS);
    for (uint32_t i = 0; i + 1 < timeline->series; i++)
        frame_text(plot, labeller_text(&labeller, timeline->rows[i]), 36);
    labeller_close(&labeller);
    frame_text(plot, "(other)", PLOT_LABEL_CHARACTERS);
    frame_begin_rows(plot, timeline->series);
    array_each (row, &table->order)
        spread(timeline, *row);
    write_bins(plot, timeline);
    sink_printf(
        &plot->script,
        "from = %" PRIu64 "e-3; to = %" PRIu64 "e-3; set xrange [from:to]; set yrange [0:1<*]\n"
        "set format y '%%.1s%%c'; set xlabel 'seconds since the start'; set tics front\n"
        "set key outside right top Left reverse samplen 1.5 font mono\n"
        "plot for [n = series:1:-1] data index rows using (from + $1 * (to - from) / %d):(column(n + 1)) \\\n"
        "    with filledcurves x1 lc rgb colour(n == series ? 11 : n) title names[n]\n",
        timeline->first_ms, timeline->last_ms, TIMELINE_BINS);
}

void plot_timeline(struct plot *plot, const struct table *table)
{
    struct timeline_chart *timeline = calloc(1, sizeof *timeline);

    if (timeline) {
        timeline->table = table;
        timeline->start = table_column(table, "start_ms");
        timeline->end = table_column(table, "end_ms");
        timeline->first_ms =
            table->order.count ? (uint64_t)column_number(timeline->start, table->order.at[0]) : 0;
        array_each (row, &table->order)
            if (column_number(timeline->end, *row) > timeline->last_ms)
                timeline->last_ms = (uint64_t)column_number(timeline->end, *row);
    }
    if (!timeline || !choose_methods(timeline))
        plot->data.error = ENOMEM;
    else if (timeline->last_ms > timeline->first_ms)
        draw_timeline(plot, timeline);
    free(timeline);
}
