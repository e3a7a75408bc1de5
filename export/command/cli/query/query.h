/* What report and diff share: the options that choose a table, and the work of making it from a profile. */
#ifndef EXPORT_COMMAND_CLI_QUERY_QUERY_H
#define EXPORT_COMMAND_CLI_QUERY_QUERY_H

#include "export/command/cli/cli.h"
#include "export/command/cli/terminal/terminal.h"
#include "export/command/disassembly/filters.h"
#include "export/command/disassembly/tables.h"

// clang-format off
#define QUERY_OPTIONS \
    {"by", 'b', "ROWS", "what a row is (default: method)"}, \
    {"per-method", 0, NULL, "split --by opcode, mnemonic or class by method"}, \
    {"sort", 's', "COLUMN", "order the rows by this column"}, \
    {"top", 'n', "N", "show N rows, or all for 0 (default: 20; with --tsv, all)"}, \
    {"threshold", 0, "PERCENT", "leave out rows under this share of the total"}, \
    {"name", 0, "TEXT", "keep methods whose name holds TEXT; repeatable"}, \
    {"module", 0, "TEXT", "keep methods whose module holds TEXT; repeatable"}, \
    {"thread", 0, "NAME", "count only what this thread did; repeatable"}, \
    {"inclusive", 'i', NULL, "add each method's costs with its callees'"}, \
    {"counter", 'c', "'NAME: FILTER'", "add a column of matching instructions; repeatable"}, \
    {"counters", 0, "FILE", "read such counters from a file"}, \
    {"tsv", 0, NULL, "print tab-separated values, for scripts"}, \
    {"output", 'o', "FOLDER", "also write TSVs and plot.gp to a new folder"}, \
    {"skip-bad", 0, NULL, "name a damaged input and go on without it"}
// clang-format on

#define QUERY_DETAILS                                                                                 \
    "ROWS is method, block, helper, thread, opcode, mnemonic, class, edge, call, time or timeline.\n" \
    "TEXT is matched in any letter case, and may be a shell pattern such as 'java.*.hash*'."

enum rows {
    BY_METHOD,
    BY_BLOCK,
    BY_HELPER,
    BY_THREAD,
    BY_OPCODE,
    BY_MNEMONIC,
    BY_CLASS,
    BY_EDGE,
    BY_CALL,
    BY_TIME,
    BY_TIMELINE
};

/* As --by spells them. Ends with NULL. */
extern const char *const row_names[];

static inline bool rows_are_a_mix(enum rows by)
{
    return by == BY_OPCODE || by == BY_MNEMONIC || by == BY_CLASS;
}

struct query {
    const struct cli_arguments *arguments;
    enum rows by;
    bool per_method, tsv, skip_bad;
    bool needs_graph; /* Set by --inclusive, and by a caller that wants view.graph. */
    bool narrows;     /* Methods that are not chosen must count for nothing, and not merely be hidden. */
    uint32_t top;
    const char *threshold, *output;
    struct filters filters;
};

/* A profile that is being queried, with everything that has been worked out from it. */
struct subject {
    struct profile profile;
    const char *thread_option; /* Another option that works as --thread does, or NULL. */
    bool *threads, *methods;   /* Those chosen; NULL for all. */
    struct view view;
    struct callgraph graph;
    struct filter_values values;
    ARRAY(struct extra_column) extras;
    struct mix mix;
};

/* Every function here dies on bad input. */
void query_open(struct query *query, const struct cli_arguments *arguments);
void query_close(struct query *query);

/* Applies the selection and the filters to one loaded profile, or to both sides of a diff. */
void query_prepare(const struct query *query, struct subject *subjects, uint32_t count);
void subject_free(struct subject *subject);

void query_table(const struct query *query, struct subject *subject, enum rows by, struct table *table);

/* The mix of the subject's machine code, which it must have. */
const struct mix *subject_mix(struct subject *subject);

/* The column with that name. If there is none, dies and lists those that `option` could take. */
struct column *query_column(const struct table *table, const char *option, const char *name);

/* Applies --sort, and --threshold as a share of `whole`, or of the main column's total if that is NULL. */
void query_arrange(const struct query *query, struct table *table, const struct column *whole);

/* Prints --top rows, as --tsv asks or else for a terminal. */
void query_print(const struct query *query, struct table *table, struct terminal *terminal);

void query_check(const struct table *table);

#endif
