/* Writes the store's log. The caller holds LOCK_WRITER. */
#ifndef RUNTIME_REGISTRY_LOG_H
#define RUNTIME_REGISTRY_LOG_H

#include "export/store/log.h"
#include "export/store/raw_counts.h"
#include "export/store/store.h"

/* Where records are going: the current log, or a new one that is not current yet. */
struct log_writer {
    struct area *area;
    size_t size;
    bool failed;
};

/* Maps the logs of host.store, in place of any earlier ones. */
bool log_open(void);

size_t log_size(void);

/* Adds a record, whose payload is the two parts together. On failure the profile is marked incomplete. */
bool log_append(struct log_record record, const void *first, size_t first_size, const void *second,
                size_t second_size);

/* Adds a thread's last counts, all or none. */
bool log_append_counts(const struct thread_counts *row);

/* A writer for the log that is not current, and the step that follows once it has been made so. */
struct log_writer log_begin_next(void);
void log_publish_next(const struct log_writer *writer);
void log_switch(void);

void log_write(struct log_writer *writer, struct log_record record, const void *payload);
void log_write_counts(struct log_writer *writer, const struct thread_counts *row);

/* Copies the current log's records, less ended rows and whatever `keep` rejects. */
void log_copy(struct log_writer *writer, bool (*keep)(const struct log_record *));

/* The first record of the current log after `record` (or NULL to begin); NULL at its end. */
const struct log_record *log_next(const struct log_record *record);

#endif
