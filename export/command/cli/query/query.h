/* What report and diff share: the options that choose a table, and the work of making it from a profile. */
#ifndef EXPORT_COMMAND_CLI_QUERY_QUERY_H
#define EXPORT_COMMAND_CLI_QUERY_QUERY_H

#include "export/command/cli/cli.h"
#include "export/command/cli/terminal/terminal.h"
#include "export/command/cli/units.h"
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
    {"method", 0, "METHOD", "keep just this one method"}, \
    {"module", 0, "TEXT", "keep methods whose module holds TEXT; repeatable"}, \
    {"thread", 0, "NAME", "count only what this thread did; repeatable"}, \
    UNIT_OPTION, \
    {"inclusive", 'i', NULL, "add each method's costs with its callees'"}, \
    {"counter", 'c', "'NAME: FILTER'", "add a column of matching instructions; repeatable"}, \
    {"counters", 0, "FILE", "read such counters from a file"}, \
    {"tsv", 0, NULL, "print tab-separated values, for scripts"}, \
    {"output", 'o', "FOLDER", "also write TSVs and plot.gp to a new folder"}, \
    {"skip-bad", 0, NULL, "name a damaged input and go on without it"}
// clang-format on

#define QUERY_DETAILS                                                                               \
    "ROWS is method, function, block, line, file, tier, module, thread, opcode, mnemonic, class,\n" \
    "helper, call, edge, exit, reason, link, stat, time or timeline.\n"                             \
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
    BY_TIMELINE,
    BY_EXIT,
    BY_REASON,
    BY_LINK,
    BY_STAT,
    BY_LINE,
    BY_FILE,
    BY_FUNCTION,
    BY_TIER,
    BY_MODULE,
    BY_COUNT
};

/* As --by spells them. Ends with NULL. */
extern const char *const row_names[];

static inline bool rows_are_a_mix(enum rows by)
{
    return by == BY_OPCODE || by == BY_MNEMONIC || by == BY_CLASS;
}

/* Whether the table adds up instructions, and so is made for each unit apart. */
static inline bool rows_are_per_unit(enum rows by)
{
    return by != BY_HELPER && by != BY_EDGE && by != BY_CALL && by != BY_TIME &&
           (by < BY_EXIT || by > BY_STAT);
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

enum {
    MOST_SIDES = 2
};

/* Every function here dies on bad input. */
void query_open(struct query *query, const struct cli_arguments *arguments);
void query_close(struct query *query);

/* The loaded profile, or both sides of a diff, whole and for each unit. */
struct subjects {
    uint32_t sides;
    struct subject whole[MOST_SIDES];
    struct subject *parts; /* Each unit's sides in turn. With one unit, this is `whole`. */
    uint32_t units;
};

/* Once `sides` and the whole profiles are set: splits them by unit, and applies the selection and filters. */
void query_prepare(const struct query *query, struct subjects *subjects);
void subjects_free(struct subjects *subjects);

/* How many tables the query makes, and the sides of each: one for each unit, or one of the whole. */
uint32_t query_table_count(const struct query *query, const struct subjects *subjects);
struct subject *query_sides(const struct query *query, struct subjects *subjects, uint32_t table);

void query_table(const struct query *query, struct subject *subject, enum rows by, struct table *table);

/* The mix of the subject's machine code, which it must have. */
const struct mix *subject_mix(struct subject *subject);

/* The column with that name. If there is none, dies and lists those that `option` could take. */
struct column *query_column(const struct table *table, const char *option, const char *name);

/* Applies --sort, and --threshold as a share of `whole`, or of the main column's total if that is NULL. */
void query_arrange(const struct query *query, struct table *table, const struct column *whole);

/* Prints --top rows, as --tsv asks or else for a terminal. In a TSV, only the `first` table has a header. */
void query_print(const struct query *query, struct table *table, bool first, struct terminal *terminal);

void query_check(const struct table *table);

#endif
