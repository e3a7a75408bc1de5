/* What PROFILE operands stand for, and reading each of those. */
#ifndef EXPORT_COMMAND_CLI_FILES_SOURCES_H
#define EXPORT_COMMAND_CLI_FILES_SOURCES_H

#include "export/base/sink.h"
#include "export/profile/model/profile.h"

#include <sys/types.h>
#include <time.h>

struct source {
    char *name;  /* A file's path, or a PID as typed. */
    pid_t pid;   /* 0 for a file. */
    bool found;  /* In a folder of runs, rather than named. */
    bool once;   /* A pipe or a process, which would not give the same bytes again. */
    bool latest; /* Reached through a `latest` link. */
    dev_t device;
    ino_t inode;
    struct timespec modified; /* Zero if it is not a regular file. */
};

struct sources {
    ARRAY(struct source) list;
    bool skip_bad, skip_lines;
    bool awaited; /* It has already waited for keepers to finish writing profiles. */
};

/* Fills the list, with the latest run if there are no operands. */
void sources_find(struct sources *sources, char *const *operands, int count);
void sources_free(struct sources *sources);

/* Names a bad input and why it is, and dies unless bad ones are skipped. */
void sources_refuse(const struct sources *sources, const char *name, const char *why);

/* file_read(), up to the limit for an input. */
bool source_read_bytes(int fd, struct sink *buffer, struct error *error);

/* Fills an empty profile. `buffer` is in memory, and is kept for the next call. */
bool source_read(struct profile *profile, const struct sources *sources, const struct source *source,
                 struct sink *buffer, struct error *error);

#endif
