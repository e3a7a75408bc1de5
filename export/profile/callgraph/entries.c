/*
 * Finds the methods that ran without a call that the profile knows of, as the start of a thread, a callback
 * or a signal handler does, and the methods beneath which that may have happened.
 */
#include "export/base/sort.h"
#include "export/profile/callgraph/steps.h"
#include "export/profile/emulated/emulated.h"

/* One method's figures in the thread that is being examined. */
struct thread_figures {
    cost entries, calls;
    bool listed, ran;
};

struct entry_finder {
    struct callgraph *graph;
    const struct profile *profile;
    bool emulated;
    cost *unexplained; /* By method: entries that no call, and no thread so far, accounts for. */
    struct thread_figures *figures;
    uint32_t *listed, listed_count; /* The methods that have figures. */
    uint32_t *calls, next_call;     /* Indexes of profile.calls, by thread. */
};

static bool is_entry_block(const struct profile *profile, uint32_t block)
{
    const struct profile_shape *shape = &profile->shapes.at[profile->blocks.at[block].shape];

    return shape->blocks.first == block && !(shape->flags & SHAPE_FRAGMENT);
}

/* An emulator's entries leave out loops already. */
static bool loops_to_entry(const struct entry_finder *finder, const struct profile_edge *edge)
{
    return !finder->emulated && is_entry_block(finder->profile, edge->to);
}

static struct thread_figures *figures_of(struct entry_finder *finder, uint32_t method)
{
    if (!finder->figures[method].listed)
        finder->listed[finder->listed_count++] = method;
    finder->figures[method].listed = true;
    return &finder->figures[method];
}

static void add_count(struct entry_finder *finder, const struct profile_thread_count *own)
{
    const struct profile *profile = finder->profile;

    if (own->kind == COUNT_BLOCK) {
        struct thread_figures *figures = figures_of(finder, profile_block_method(profile, own->index));

        figures->ran = true;
        figures->entries += is_entry_block(profile, own->index) ? own->count : 0;
    } else if (own->kind == COUNT_SITE) {
        figures_of(finder, profile->sites.at[own->index].callee)->calls += own->count;
    } else if (own->kind == COUNT_EDGE && loops_to_entry(finder, &profile->edges.at[own->index])) {
        figures_of(finder, profile_block_method(profile, profile->edges.at[own->index].to))->entries -=
            own->count;
    }
}

static void gather_thread(struct entry_finder *finder, uint32_t thread)
{
    const struct profile *profile = finder->profile;

    while (finder->listed_count)
        finder->figures[finder->listed[--finder->listed_count]] = (struct thread_figures){0};
    array_each (own, &profile->threads.at[thread].counts)
        add_count(finder, own);
    for (; finder->next_call < profile->calls.count; finder->next_call++) {
        const struct profile_call *call = &profile->calls.at[finder->calls[finder->next_call]];

        if (call->thread != thread)
            break;
        figures_of(finder, call->callee)->calls += call->calls;
    }
}

static cost entries_in_thread(const struct entry_finder *finder, uint32_t method)
{
    cost surplus = finder->figures[method].entries - finder->figures[method].calls;

    return MAX(MIN(surplus, finder->unexplained[method]), 0);
}

/* It was running when counting began, or a new thread began in the middle of it. */
static bool was_resumed(const struct entry_finder *finder, uint32_t method)
{
    const struct thread_figures *figures = &finder->figures[method];

    return figures->ran && !figures->entries && !figures->calls;
}

static bool may_start_thread(const struct entry_finder *finder, uint32_t method)
{
    bool calls_others = finder->graph->nodes[method].callees.count;

    if (was_resumed(finder, method))
        return calls_others || !finder->emulated;
    return calls_others && entries_in_thread(finder, method);
}

/* If only one method can be at the bottom of a thread's stack, its first entry is beneath nothing. */
static void examine_thread(struct entry_finder *finder)
{
    uint32_t starts = 0;

    for (uint32_t i = 0; i < finder->listed_count; i++)
        starts += may_start_thread(finder, finder->listed[i]);
    for (uint32_t i = 0; i < finder->listed_count; i++) {
        uint32_t method = finder->listed[i];
        struct callgraph_node *node = &finder->graph->nodes[method];
        cost entries = entries_in_thread(finder, method);
        bool resumed = was_resumed(finder, method), repeats = entries > MAX(finder->profile->runs, 1);

        if (!entries && !resumed)
            continue;
        node->is_root = true;
        node->may_nest |= repeats || starts > 1 || !may_start_thread(finder, method);
        node->repeats |= repeats;
        node->may_host |= resumed;
        finder->unexplained[method] -= entries;
    }
}

static uint64_t thread_of_call(uint32_t index, const void *profile)
{
    return ((const struct profile *)profile)->calls.at[index].thread;
}

static bool examine_threads(struct entry_finder *finder)
{
    const struct profile *profile = finder->profile;

    for (uint32_t i = 0; i < profile->calls.count; i++)
        finder->calls[i] = i;
    if (!sort_indexes(finder->calls, profile->calls.count, thread_of_call, profile))
        return false;
    for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
        gather_thread(finder, thread);
        if (!profile->threads.at[thread].pooled)
            examine_thread(finder);
    }
    return true;
}

static void count_unexplained(struct entry_finder *finder, const struct totals *totals)
{
    const struct profile *profile = finder->profile;

    for (uint32_t method = 0; method < profile->methods.count; method++)
        finder->unexplained[method] =
            (cost)totals->methods[method].entries - finder->graph->nodes[method].calls;
    array_each (edge, &profile->edges)
        if (loops_to_entry(finder, edge))
            finder->unexplained[profile_block_method(profile, edge->to)] -= edge->taken;
}

static bool has_tag(const struct profile *profile, uint32_t method, const char *tag)
{
    return strstr(profile_text(profile, profile->methods.at[method].tags), tag);
}

/*
 * Unknown calls are made by helpers, by exits and links to other code, by calls that ran something other than
 * their callee, such as another tier of it, and by methods whose tag says so. An emulated method may be
 * interrupted by a signal. If the VM describes no calls at all, any method that ran may have made them.
 */
static void find_hosts(const struct entry_finder *finder, const struct totals *totals)
{
    const struct profile *profile = finder->profile;
    struct callgraph_node *nodes = finder->graph->nodes;
    bool described = array_any(arc, &finder->graph->arcs, callgraph_is_generated(profile, arc->callee));

    array_each (arc, &finder->graph->arcs)
        nodes[arc->caller].may_host |= arc->calls && finder->unexplained[arc->callee] < 0;
    array_each (link, &profile->links)
        nodes[profile_block_method(profile, link->block)].may_host = true;
    array_each (exit, &profile->exits)
        nodes[profile_block_method(profile, exit->block)].may_host |= exit->taken != 0;
    for (uint32_t method = 0; method < profile->methods.count; method++)
        if (totals->methods[method].block_runs)
            nodes[method].may_host |=
                finder->emulated || !described || has_tag(profile, method, "implicit-calls");
}

/* Nothing is known of the entries that are left, nor of how a JIT's fragments were entered. */
static void mark_the_rest(const struct entry_finder *finder, const struct totals *totals)
{
    for (uint32_t method = 0; method < finder->profile->methods.count; method++) {
        struct callgraph_node *node = &finder->graph->nodes[method];
        cost entries = MAX(finder->unexplained[method], 0) +
                       (finder->emulated ? 0 : totals->methods[method].fragment_entries);

        if (!entries)
            continue;
        node->repeats |= node->is_root || entries > 1;
        node->is_root = node->may_nest = true;
    }
}

static void mark_tail_callers(struct callgraph *graph, const struct profile *profile)
{
    for (uint32_t method = 0; method < profile->methods.count; method++)
        graph->nodes[method].hands_over = has_tag(profile, method, "tail-calls");
}

bool entries_from_counts(struct callgraph *graph, const struct profile *profile, const struct totals *totals)
{
    size_t methods = profile->methods.count + 1UL;
    struct entry_finder finder = {graph,
                                  profile,
                                  profile_is_emulated(profile),
                                  calloc(methods, sizeof *finder.unexplained),
                                  calloc(methods, sizeof *finder.figures),
                                  calloc(methods, sizeof *finder.listed),
                                  .calls = calloc(profile->calls.count + 1UL, sizeof *finder.calls)};
    bool done = finder.unexplained && finder.figures && finder.listed && finder.calls;

    mark_tail_callers(graph, profile);
    done = done && (!finder.emulated || emulation_mark(graph, profile));
    if (done) {
        count_unexplained(&finder, totals);
        find_hosts(&finder, totals);
        done = examine_threads(&finder);
        mark_the_rest(&finder, totals);
    }
    free(finder.unexplained);
    free(finder.figures);
    free(finder.listed);
    free(finder.calls);
    return done;
}
