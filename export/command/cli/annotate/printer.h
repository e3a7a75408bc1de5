/* The annotated text: columns of figures, then code or source, then notes in brackets. */
#ifndef EXPORT_COMMAND_CLI_ANNOTATE_PRINTER_H
#define EXPORT_COMMAND_CLI_ANNOTATE_PRINTER_H

#include "export/command/cli/annotate/annotation.h"
#include "export/command/cli/terminal/terminal.h"
#include "export/output/tables/numbers.h"

struct source_file {
    text_id name;
    char *text;            /* With zero bytes for line ends; NULL if it could not be read. */
    ARRAY(uint32_t) lines; /* Where each starts. */
    bool is_newer;         /* Than the profile. */
};

struct printer {
    struct terminal terminal;
    const struct profile *profile;
    const char *source_folder; /* Or NULL. */
    ARRAY(struct source_file) files;

    int count_width;
    bool timed;
    bool estimate; /* Every count is an estimate. */
    cost whole;    /* The total that shares are taken of. */
    cost hottest;  /* The largest part. */
    uint64_t whole_ns;
    bool in_note;
};

/* The figures at the left of one row. */
struct figures {
    cost count;
    bool has_count, has_share, estimate;
    cost part;
    uint64_t cpu_ns;
};

/* Sets the width of the counts and writes the columns' names. */
void printer_heading(struct printer *printer, const char *count_name, cost largest_count);

/* Begins a row, marked and coloured by the figures of `heat`, the block or line that it belongs to. */
void printer_row(struct printer *printer, const struct figures *figures, const struct figures *heat);

/* Begins one more note on the row. */
struct sink *printer_note(struct printer *printer);
void printer_end_row(struct printer *printer);

/* "12.3%", never rounded to 0 or 100. */
char *percent_text(char text[NUMBER_TEXT_BYTES], cost part, cost whole);

/* Notes on where a block went and what it called. */
void printer_note_block(struct printer *printer, const struct annotation *annotation, uint32_t shown);

/* Its parts. A block's successors are named by line or by block. */
void printer_note_edges(struct printer *printer, const struct annotation *annotation, uint32_t shown,
                        bool by_line);
void printer_note_exit(struct printer *printer, const struct profile_exit *exit);
void printer_note_helper_time(struct printer *printer, const struct shown_block *block);
void printer_note_callee(struct printer *printer, uint32_t method, uint64_t calls);

/* Reads the file on first use. The result is valid until the next call. */
const struct source_file *printer_source(struct printer *printer, text_id name);

/* NULL if the file or the line, which counts from 1, is not there. */
const char *source_line(const struct source_file *file, uint64_t line);
void printer_write_source(struct printer *printer, const char *line);

void printer_finish(struct printer *printer);

/* The views. */
void show_blocks(struct printer *printer, struct annotation *annotation, bool with_code);
void show_source(struct printer *printer, const struct annotation *annotation);
void show_positions(struct printer *printer, uint32_t method, uint32_t event);
void write_graph(struct sink *out, struct annotation *annotation, bool with_code);

#endif
