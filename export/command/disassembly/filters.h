/*
 * Filters, which users define after the run with --counter 'NAME: FILTER' to count the instructions or calls
 * that match. docs/counters.md describes the language.
 */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTERS_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTERS_H

#include "export/profile/model/profile.h"

enum {
    FILTER_NAME_SIZE = 65
};

struct filter {
    char name[FILTER_NAME_SIZE];     /* Letters, digits, '_', '-' and '.'; unique whatever the case. */
    ARRAY(struct filter_node) nodes; /* The syntax tree; see filter/filter.h. */
    uint32_t root;
    unsigned facets; /* Those that it asks about, itself or through the filters that it refers to. */
    char *origin;    /* The file or option that it came from. */
    bool in_file;
};

/* A zeroed set is empty. */
struct filters {
    ARRAY(struct filter) list;
};

/* Adds the definitions in a --counter value or in a file. A later one may refer to an earlier one. */
bool filters_add(struct filters *filters, const char *definition, struct error *error);
bool filters_read(struct filters *filters, const char *path, struct error *error);

/* As filters_read(), for a file's bytes. `origin` names them in errors. */
bool filters_parse(struct filters *filters, const char *origin, const char *bytes, size_t size,
                   struct error *error);

void filters_free(struct filters *filters);

/* One filter's values in one profile. */
struct filter_column {
    uint64_t *blocks, *methods, *threads; /* One for each of the profile's. */
    uint64_t all;
    bool *block_estimates, *method_estimates;
    bool estimate;
};

struct filter_values {
    ARRAY(struct filter_column) columns; /* In the order of filters.list. */
    /* Executed instructions of blocks that lack the code or opcodes that a filter asks about. */
    uint64_t uncovered;
};

/*
 * Fills values[n] from profiles[n]. A mnemonic, register, opcode, callee or tag that none of the profiles
 * could hold is an error, so give both sides of a diff in one call.
 */
bool filters_evaluate(const struct filters *filters, const struct profile *const *profiles,
                      struct filter_values *values, uint32_t profile_count, struct error *error);
void filter_values_free(struct filter_values *values);

#endif
