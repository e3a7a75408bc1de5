/* Counters that users define after the run, as "NAME: FILTER". docs/counters.md describes the language. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_COUNTERS_H
#define EXPORT_COMMAND_DISASSEMBLY_COUNTERS_H

#include "export/profile/model/profile.h"

enum {
    COUNTER_NAME_SIZE = 65
};

struct counter {
    char name[COUNTER_NAME_SIZE]; /* Letters, digits, '_', '-' and '.'; unique whatever the case. */
    struct filter *filter;
};

/* A zeroed set is empty. */
struct counters {
    ARRAY(struct counter) list;
};

/* Adds the definitions in a --counter value or in a file. A later one may refer to an earlier one. */
bool counters_add(struct counters *counters, const char *definition, struct error *error);
bool counters_read(struct counters *counters, const char *path, struct error *error);

/* As counters_read(), for a file's bytes. `origin` names them in errors. */
bool counters_parse(struct counters *counters, const char *origin, const char *bytes, size_t size,
                    struct error *error);

void counters_free(struct counters *counters);

/* One counter's values in one profile. */
struct counter_column {
    uint64_t *blocks, *methods, *threads; /* One for each of the profile's. */
    uint64_t all;
    bool *block_estimates, *method_estimates;
    bool estimate;
};

struct counter_values {
    ARRAY(struct counter_column) columns; /* In the order of counters.list. */
    uint64_t
        uncovered; /* Executed instructions of blocks that lack the code or opcodes a filter asks about. */
};

/*
 * Fills values[n] from profiles[n]. A mnemonic, register, opcode, callee or tag that none of the profiles
 * could hold is an error, so give both sides of a diff in one call.
 */
bool counters_evaluate(const struct counters *counters, const struct profile *const *profiles,
                       struct counter_values *values, uint32_t profile_count, struct error *error);
void counter_values_free(struct counter_values *values);

#endif
