/* A run's folder: profile.iprof, the TSVs, and plot.gp with its data. */
#ifndef EXPORT_OUTPUT_FOLDER_H
#define EXPORT_OUTPUT_FOLDER_H

#include "export/output/charts/plot.h"
#include "export/output/tables/views.h"

#include <pthread.h>

/* Whether other threads may write a large profile's files. That is never so in a host. */
enum folder_threads {
    FOLDER_ON_THIS_THREAD,
    FOLDER_IN_PARALLEL
};

/* Makes the folder `path`, which must not exist, and fills it. Leaves nothing behind on failure. */
bool folder_write(const struct profile *profile, const char *path, enum folder_threads threads,
                  struct error *error);

/* Removes a folder that folder_write() made or began. */
void folder_remove(const char *path);

/* The same in steps, for folders with other contents. folder_close() reports the first failure. */

/* A file that is being written from a profile, or else from a table. */
struct file_writer {
    const char *file; /* NULL if it is idle. */
    struct sink out;
    const struct profile *profile;
    struct table table;
    bool has_heading, owns_table, has_thread;
    pthread_t thread;
};

struct folder {
    const char *path;
    struct plot plot;
    struct error *error;
    bool failed;
    bool continuing; /* Tables are added to the files that an earlier unit began. */
    bool parallel;
    struct file_writer profile_writer, table_writer;
};

/* Makes the folder. `profile` gives the charts their headings. Call folder_close() only if this succeeds. */
bool folder_open(struct folder *folder, const char *path, const struct profile *profile, struct error *error);

/* Writes a table, and gives whether it is sound, and so fit for charts. */
bool folder_add_table(struct folder *folder, const char *file, const struct table *table);

/* In a parallel folder, a table that was added may still be being read. Call these to change it, and to free
 * it. */
void folder_await_table(struct folder *folder);
void folder_free_table(struct folder *folder, struct table *table);

/*
 * Each table that adds up instructions is written once for each unit, into one file. Call this before each
 * unit's tables, with `number` counting from 0. It does nothing for a profile that has just one.
 */
void folder_begin_unit(struct folder *folder, const struct profile *profile, uint32_t number);

/* Adds those tables that the profile has data for, with their charts. */
void folder_add_unit_views(struct folder *folder, const struct view *view);

/* Then adds the rest, from a view of the whole profile. */
void folder_add_shared_views(struct folder *folder, const struct view *view);

/* Writes the charts' files. On any failure so far, removes the folder. */
bool folder_close(struct folder *folder);

#endif
