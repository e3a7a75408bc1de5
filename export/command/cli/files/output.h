/* Results that appear whole or not at all, and never in place of an input. Each function dies on failure. */
#ifndef EXPORT_COMMAND_CLI_FILES_OUTPUT_H
#define EXPORT_COMMAND_CLI_FILES_OUTPUT_H

#include "export/output/folder.h"

/* Dies if writing `path` would destroy a profile or a folder. */
void output_check(const char *path);

/* Writes out and finishes a sink in memory. "-" is stdout. */
void output_file(struct sink *content, const char *path);

/* The same for a file that may be too large for memory: `write` adds the rest once the file is open. */
struct output_stream {
    struct sink *sink;
    void (*write)(void *state, struct sink *out);
    void *state;
};

void output_stream(const struct output_stream *content, const char *path);

/* Dies unless `path` is new or an empty folder, so as to fail before a long job. */
void output_check_folder(const char *path);

/* Writes a run's folder there, making any missing parents. */
void output_folder(const struct profile *profile, const char *path);

/* The same for a folder of tables and charts, which `fill` adds. It must not die, or a draft would be left.
 */
void output_charts(const struct profile *profile, const char *path,
                   void (*fill)(struct folder *folder, void *context), void *context);

#endif
