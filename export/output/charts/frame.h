/* What every kind of chart shares. */
#ifndef EXPORT_OUTPUT_CHARTS_FRAME_H
#define EXPORT_OUTPUT_CHARTS_FRAME_H

#include "export/output/charts/plot.h"

enum {
    PLOT_WIDTH = 1200,
    PLOT_LABEL_CHARACTERS = 52
};

/*
 * Starts a chart `height` pixels high. Between this and frame_begin_rows(), name each series with
 * frame_text(): the script then has them in the array `names`.
 */
void frame_begin(struct plot *plot, const struct chart *chart, bool estimates, uint32_t height);

/* Starts the chart's dataset, which the script knows as `rows`. */
void frame_begin_rows(struct plot *plot, uint32_t series);

/* A row begins with a number, and its further cells follow. */
void frame_row(struct plot *plot, uint64_t number);
void frame_number(struct plot *plot, cost number);
void frame_text(struct plot *plot, const char *text, size_t most_characters);

/* Whether any of the first `rows` rows is an estimate. */
bool frame_has_estimates(const struct table *table, uint32_t rows);

#endif
