/* Which tables and charts a folder holds. */
#include "export/output/folder.h"

#include "export/profile/source/positions.h"

#include <stdio.h>

typedef void table_maker(const struct view *view, struct table *table);

static void chart_main(struct folder *folder, const char *file, const char *what, const struct table *table)
{
    char title[256];

    if (!table->main)
        return;
    snprintf(title, sizeof title, "%s, by %s%s", what, table->main->name,
             table->main->flags & COLUMN_SAMPLED ? " (sampled)" : "");
    plot_bars(&folder->plot, &(struct chart){file, title, table, &table->main, 1});
}

/* Draws a chart for each column that --counter added, sorting the table by each in turn. */
static void chart_extras(struct folder *folder, const struct view *view, const char *rows, const char *what,
                         struct table *table)
{
    for (uint32_t i = 0; i < view->extra_count; i++) {
        char file[128];

        snprintf(file, sizeof file, "%s-%s", rows, view->extras[i].name);
        folder_await_table(folder);
        table_sort(table, table_column(table, view->extras[i].name));
        chart_main(folder, file, what, table);
    }
}

static bool has_calls_between_methods(const struct profile *profile)
{
    return array_any(site, &profile->sites, site->calls && callgraph_is_generated(profile, site->callee)) ||
           array_any(call, &profile->calls, callgraph_is_generated(profile, call->callee)) ||
           array_any(frame, &profile->frames, frame->parent != NONE);
}

static void chart_stacks(struct folder *folder, const struct profile *profile, const struct callgraph *graph)
{
    struct stacks stacks;

    if (!stacks_build(&stacks, profile, graph, 0) || !plot_flame(&folder->plot, profile, &stacks))
        folder->failed = !fail_memory(folder->error);
    stacks_free(&stacks);
}

/* Draws the flame graph. With recorded stacks, it also gives the methods their exact inclusive counts. */
static void add_calls(struct folder *folder, const struct view *view, struct table *methods)
{
    bool exact = view->profile->flags & PROFILE_STACKS && !view->graph;
    bool has_calls = has_calls_between_methods(view->profile);
    struct callgraph graph;

    if (folder->failed || !(exact || has_calls))
        return;
    folder->failed = !(exact ? callgraph_build : callgraph_build_tree)(&graph, view->profile, &view->totals,
                                                                       folder->error);
    if (folder->failed)
        return;
    if (exact)
        view_add_inclusive(view, &graph, MEASURE_INSTRUCTIONS + 1, methods);
    if (has_calls && !view->chosen)
        chart_stacks(folder, view->profile, &graph);
    callgraph_free(&graph);
}

static void add_methods_and_blocks(struct folder *folder, const struct view *view)
{
    struct table methods, blocks;

    view_methods(view, &methods);
    add_calls(folder, view, &methods);
    view_hide_unchosen(view, &methods);
    view_add_unit(view, &methods);
    folder_add_table(folder, "methods.tsv", &methods);
    view_blocks(view, &blocks);
    view_hide_unchosen(view, &blocks);
    view_add_unit(view, &blocks);
    if (folder_add_table(folder, "blocks.tsv", &blocks)) {
        chart_main(folder, "methods", "Hottest methods", &methods);
        chart_main(folder, "blocks", "Hottest blocks", &blocks);
        if (!(methods.main->flags & COLUMN_OVERLAPS))
            plot_coverage(&folder->plot, &methods, &blocks);
        chart_extras(folder, view, "methods", "Hottest methods", &methods);
        chart_extras(folder, view, "blocks", "Hottest blocks", &blocks);
    }
    folder_free_table(folder, &methods);
    folder_free_table(folder, &blocks);
}

/* Replaces `table` with a new one and writes it, unless it is `optional` and empty. Returns whether it can be
 * charted. */
static bool add_view(struct folder *folder, const struct view *view, const char *file, table_maker *make,
                     bool optional, struct table *table)
{
    folder_free_table(folder, table);
    if (folder->failed)
        return false;
    make(view, table);
    view_hide_unchosen(view, table);
    view_add_unit(view, table);
    if (optional && !table->order.count && !table->out_of_memory)
        return false;
    return folder_add_table(folder, file, table);
}

/* Charts a table that has no file of its own. */
static void chart_view(struct folder *folder, const struct view *view, table_maker *make, const char *file,
                       const char *what)
{
    struct table table;

    make(view, &table);
    folder->failed = !table_check(&table, folder->error);
    if (!folder->failed)
        chart_main(folder, file, what, &table);
    folder_free_table(folder, &table);
}

static void chart_time(struct folder *folder, const struct table *time)
{
    struct column *columns[] = {time->main, table_column(time, "calls"), table_column(time, "instructions")};

    plot_shares(&folder->plot, &(struct chart){"time", "Time against counts, each as a share of its total",
                                               time, columns, columns[2]->flags & COLUMN_OVERLAPS ? 2 : 3});
}

void folder_add_unit_views(struct folder *folder, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct table table = {0};

    add_methods_and_blocks(folder, view);
    if (add_view(folder, view, "threads.tsv", view_threads, false, &table))
        chart_main(folder, "threads", "Work per thread", &table);
    if (add_view(folder, view, "opcodes.tsv", view_opcodes, false, &table))
        chart_main(folder, "opcodes", "Opcode mix", &table);
    if (profile_has_lines(profile) && add_view(folder, view, "lines.tsv", view_lines, false, &table))
        chart_main(folder, "lines", "Hottest lines", &table);
    if (profile->ticks.count &&
        add_view(folder, view, "timeline.tsv", view_timeline, !profile->one_unit, &table))
        plot_timeline(&folder->plot, &table);
    folder_free_table(folder, &table);
}

static void add_exits(struct folder *folder, const struct view *view, struct table *table)
{
    if (!add_view(folder, view, "exits.tsv", view_exits, false, table))
        return;
    chart_main(folder, "exits", "Exits", table);
    if (array_any(exit, &view->profile->exits, exit->reason))
        chart_view(folder, view, view_reasons, "reasons", "Reasons for exits");
}

void folder_add_shared_views(struct folder *folder, const struct view *view)
{
    const struct profile *profile = view->profile;
    struct table table = {0};

    folder->continuing = false;
    if (*folder->plot.suffix)
        plot_set_unit(&folder->plot, NULL, 0);
    if (add_view(folder, view, "helpers.tsv", view_helpers, false, &table) && table.order.count)
        chart_view(folder, view, view_helper_totals, "helpers", "Helpers");
    if (profile->edges.count)
        add_view(folder, view, "edges.tsv", view_edges, true, &table);
    if (profile->sites.count || profile->calls.count || profile->frames.count)
        add_view(folder, view, "calls.tsv", view_calls, true, &table);
    if (profile->flags & PROFILE_TIMED && add_view(folder, view, "time.tsv", view_time, false, &table))
        chart_time(folder, &table);
    if (profile->exits.count)
        add_exits(folder, view, &table);
    if (profile->links.count || array_any(exit, &profile->exits, exit->target != NONE))
        add_view(folder, view, "links.tsv", view_links, true, &table);
    if (profile->stats.count)
        add_view(folder, view, "stats.tsv", view_stats, true, &table);
    folder_free_table(folder, &table);
}
