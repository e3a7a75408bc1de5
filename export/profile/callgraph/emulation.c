/* Finds the methods of an emulated program whose arcs do not behave as calls do. */
#include "export/base/text.h"
#include "export/profile/callgraph/steps.h"

#include <fnmatch.h>

struct jump_finder {
    struct callgraph *graph;
    const struct profile *profile;
    bool *is_jump;            /* By arc. */
    bool *is_jumped_to;       /* By method. */
    uint32_t *callee_of;      /* By block: 1 more than its only callee, or NONE if it has several. */
    uint32_t *queue, pending; /* Methods that hand over, whose own jumps are still to be followed. */
};

/* A call comes back to the next block, and a jump does not. A shape's blocks are in order of offset. */
static bool ends_in_jump(const struct profile *profile, uint32_t block)
{
    const struct profile_block *own = &profile->blocks.at[block];

    return block + 1 == profile->blocks.count || own[1].shape != own->shape || own[1].runs < own->runs;
}

static void mark_handler(struct jump_finder *finder, uint32_t method)
{
    if (!finder->graph->nodes[method].hands_over)
        finder->queue[finder->pending++] = method;
    finder->graph->nodes[method].hands_over = true;
}

/* Code that ran without an entry was reached by a jump into its middle. */
static bool began_by_jump(const struct jump_finder *finder, uint32_t block)
{
    const struct profile_shape *shape = &finder->profile->shapes.at[finder->profile->blocks.at[block].shape];

    return finder->is_jumped_to[shape->method] || shape->flags & SHAPE_FRAGMENT;
}

/*
 * An interpreter's handlers are the targets of a jump that has several, and whatever those jump to in turn.
 * So is the method that makes such a jump, if a jump led to it.
 */
static void find_handlers(struct jump_finder *finder)
{
    const struct profile *profile = finder->profile;

    array_each (site, &profile->sites) {
        uint32_t *callee = &finder->callee_of[site->block];

        if (site->calls)
            *callee = !*callee || *callee == site->callee + 1 ? site->callee + 1 : NONE;
    }
    array_each (site, &profile->sites) {
        if (!site->calls || !ends_in_jump(profile, site->block))
            continue;
        finder->is_jump[callgraph_find_arc(finder->graph, profile_block_method(profile, site->block),
                                           site->callee)] = true;
        finder->is_jumped_to[site->callee] = true;
    }
    array_each (site, &profile->sites) {
        if (finder->callee_of[site->block] != NONE || !site->calls || !ends_in_jump(profile, site->block))
            continue;
        mark_handler(finder, site->callee);
        if (began_by_jump(finder, site->block))
            mark_handler(finder, profile_block_method(profile, site->block));
    }
    while (finder->pending) {
        struct span callees = finder->graph->nodes[finder->queue[--finder->pending]].callees;

        span_each (arc, callees)
            if (finder->is_jump[arc])
                mark_handler(finder, finder->graph->arcs.at[arc].callee);
    }
}

static bool has_name(const struct profile *profile, text_id text, const char *pattern)
{
    return fnmatch(pattern, text_file_name(profile_text(profile, text)), 0) == 0;
}

bool emulation_is_stub(const struct profile *profile, uint32_t method)
{
    return has_name(profile, profile->methods.at[method].name, "\\[* plt]");
}

/* The dynamic linker's lazy binder jumps to a function of another file, which then takes its place. */
static void classify(const struct jump_finder *finder, uint32_t index)
{
    const struct profile *profile = finder->profile;
    const struct profile_method *method = &profile->methods.at[index];
    struct callgraph_node *node = &finder->graph->nodes[index];
    bool jumps = false, leaves_file = false;

    span_each (arc, node->callees) {
        jumps |= finder->is_jump[arc];
        leaves_file |= finder->is_jump[arc] &&
                       profile->methods.at[finder->graph->arcs.at[arc].callee].module != method->module;
    }
    node->hands_over &= jumps;
    node->hands_over |= leaves_file && node->callers.count && has_name(profile, method->module, "ld[-.]*");
    node->is_stub = !node->callers.count && !node->callees.count && emulation_is_stub(profile, index);
}

bool emulation_mark(struct callgraph *graph, const struct profile *profile)
{
    struct jump_finder finder = {graph,
                                 profile,
                                 calloc(graph->arcs.count + 1UL, sizeof *finder.is_jump),
                                 calloc(graph->methods + 1UL, sizeof *finder.is_jumped_to),
                                 calloc(profile->blocks.count + 1UL, sizeof *finder.callee_of),
                                 calloc(graph->methods + 1UL, sizeof *finder.queue),
                                 0};
    bool allocated = finder.is_jump && finder.is_jumped_to && finder.callee_of && finder.queue;

    if (allocated)
        find_handlers(&finder);
    for (uint32_t method = 0; allocated && method < graph->methods; method++)
        classify(&finder, method);
    free(finder.is_jump);
    free(finder.is_jumped_to);
    free(finder.callee_of);
    free(finder.queue);
    return allocated;
}
