/* Output for people: text that fits the terminal, with colour and bars where it can show them. */
#ifndef EXPORT_COMMAND_CLI_TERMINAL_TERMINAL_H
#define EXPORT_COMMAND_CLI_TERMINAL_TERMINAL_H

#include "export/base/sink.h"
#include "export/output/tables/numbers.h"

struct terminal {
    struct sink out; /* End with cli_finish(&terminal.out, ...). */
    int width;       /* $COLUMNS, else the window's; 0 if neither is known, and then no name is cut. */
    int height;      /* The window's, or 0. */
    bool colour;     /* Only on a terminal, and not with NO_COLOR or TERM=dumb. */
    bool unicode;    /* The user's locale is UTF-8. */
};

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_HOT,  /* Red. */
    STYLE_WARM, /* Yellow. */
    STYLE_COOL, /* Cyan. */
    STYLE_GOOD, /* Green. */
};

struct terminal terminal_open(int fd);

/* Lasts until the next call. Writes nothing without colour. */
void terminal_style(struct terminal *terminal, enum style style);

/* The columns that text_write_printable() fills with this text. */
int terminal_text_width(const char *text);

/* What stands for the part of a text that was cut out. */
const char *terminal_gap(const struct terminal *terminal);

/* Writes users' text inertly in at most `width` columns, cutting out its middle. Returns the columns used. */
int terminal_fit(struct terminal *terminal, const char *text, int width);

/* Writes that many spaces, if it is positive. */
void terminal_pad(struct terminal *terminal, int count);

/* Fills `fraction` of `width` columns, and does not pad. Returns the columns used. */
int terminal_bar(struct terminal *terminal, double fraction, int width);

/*
 * Prints a heading, the first `rows` rows with the main column's share and bar, and the totals: rows + 3
 * lines at most. The key columns make up each row's name. When narrow, it leaves out columns of zeros, the
 * bar, modules and the last columns before it cuts a name.
 */
void terminal_table(struct terminal *terminal, const struct table *table, uint32_t rows);

#endif
