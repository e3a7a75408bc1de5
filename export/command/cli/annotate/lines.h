/* Source files, with figures beside the lines that have any. */
#ifndef EXPORT_COMMAND_CLI_ANNOTATE_LINES_H
#define EXPORT_COMMAND_CLI_ANNOTATE_LINES_H

#include "export/command/cli/annotate/printer.h"

/* Something that belongs to a line. The caller gives meaning to `kind` and `index`. */
struct line_entry {
    text_id source;
    uint32_t line; /* 0 if unknown. */
    uint32_t kind, index;
};

struct lines {
    ARRAY(struct line_entry) entries;
    const void *context;

    /* Each gets one line's entries, in order of kind and index. */
    struct figures (*figures)(const void *context, const struct line_entry *entries, uint32_t count);
    void (*notes)(const void *context, struct printer *printer, const struct line_entry *entries,
                  uint32_t count);
};

/* Shows the file `first` before the others, and frees the entries. */
void show_lines(struct printer *printer, struct lines *lines, const char *count_name, text_id first);

#endif
