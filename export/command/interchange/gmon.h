/* gmon.out, for gprof. Its histogram holds one measure's self costs in place of clock ticks. */
#ifndef EXPORT_COMMAND_INTERCHANGE_GMON_H
#define EXPORT_COMMAND_INTERCHANGE_GMON_H

#include "export/command/interchange/executable.h"
#include "export/command/interchange/export_data.h"

struct gmon {
    /* Given. */
    const struct executable *executable;
    text_id guest; /* The module whose methods go at their addresses in `executable`. With 0, all get made-up
                      ones. */

    /* Filled in. The sinks are in memory. */
    struct sink data, symbols;
    bool needs_symbols; /* gprof must be given `symbols` with -S. */
    uint64_t scale;     /* What one sample stands for: 1, unless the counts are too large for the format. */
    cost left_out;      /* The cost of code that has no address in the guest's file. */
};

/* The module of a simulator's main program, or 0 if no method has an address in a file. */
text_id gmon_find_guest(const struct export_data *data);

bool gmon_write(const struct export_data *data, struct gmon *gmon, struct error *error);

#endif
