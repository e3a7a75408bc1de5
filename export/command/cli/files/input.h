/* From PROFILE operands to a profile. */
#ifndef EXPORT_COMMAND_CLI_FILES_INPUT_H
#define EXPORT_COMMAND_CLI_FILES_INPUT_H

#include "export/profile/model/profile.h"

#include <time.h>

/*
 * Fills an empty profile with the sum of `count` PROFILEs, or with the latest run if there are none. "-"
 * stands for a list of them on stdin. Dies naming a bad one, or with `skip_bad` names it and goes on.
 */
void input_load(struct profile *sum, char *const *operands, int count, bool skip_bad);

/* For commands that show no lines: later loads read Callgrind files by function alone, which is faster. */
void input_skip_lines(void);

/* Whether input_load() has read this file, under any name. */
bool input_was_read(const char *path);

/* Says the profile's caveats on stderr. */
void input_warn(const struct profile *profile);

/* Whether any file that input_load() has read was written before that time. */
bool input_is_older(struct timespec time);

#endif
