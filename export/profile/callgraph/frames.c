/* Derives inclusive costs from recorded call stacks. */
#include "export/profile/callgraph/share.h"
#include "export/profile/callgraph/steps.h"

struct frame_state {
    cost subtree;
    uint32_t child, sibling;
    uint32_t arc;   /* From its parent, or NONE. */
    bool outermost; /* No ancestor of this frame is in the same method. */
};

struct method_share {
    struct share own;
    uint32_t active;
};

static void mark_outermost(const struct callgraph *graph, const struct profile *profile,
                           struct frame_state *frames, struct method_share *methods)
{
    uint32_t at = NONE;

    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        const struct profile_frame *row = &profile->frames.at[frame];
        uint32_t *first = row->parent == NONE ? &at : &frames[row->parent].child;

        frames[frame] = (struct frame_state){.child = NONE, .sibling = *first, .arc = NONE};
        if (row->parent != NONE)
            frames[frame].arc =
                callgraph_find_arc(graph, profile->frames.at[row->parent].method, row->method);
        *first = frame;
    }
    for (bool entering = true; at != NONE;) {
        const struct profile_frame *row = &profile->frames.at[at];

        if (entering)
            frames[at].outermost = !methods[row->method].active++;
        if (entering && frames[at].child != NONE) {
            at = frames[at].child;
            continue;
        }
        methods[row->method].active--;
        entering = frames[at].sibling != NONE;
        at = entering ? frames[at].sibling : row->parent;
    }
}

/*
 * Frames record only instructions. So a method's costs in other measures, its helpers' included, are split
 * among its frames in proportion to their instructions.
 */
static void find_frames_own_costs(const struct callgraph *graph, const struct profile *profile,
                                  uint32_t measure, struct frame_state *frames, struct method_share *methods)
{
    for (uint32_t method = 0; method < profile->methods.count; method++)
        methods[method].own = (struct share){callgraph_inclusive(graph, method)[measure], 0};
    array_each (row, &profile->frames)
        methods[row->method].own.weight += row->instructions;
    array_each (row, &profile->frames) {
        cost *own = &frames[row - profile->frames.at].subtree;

        if (measure == MEASURE_INSTRUCTIONS)
            *own = row->instructions;
        else if (callgraph_is_generated(profile, row->method))
            *own = share_take(&methods[row->method].own, row->instructions);
        else
            *own = 0;
    }
}

static void add_up_frames(struct callgraph *graph, const struct profile *profile, uint32_t measure,
                          struct frame_state *frames, struct method_share *methods)
{
    for (uint32_t method = 0; method < profile->methods.count; method++)
        callgraph_inclusive(graph, method)[measure] = cost_outside_cycle(graph, method, measure);
    find_frames_own_costs(graph, profile, measure, frames, methods);
    array_each (row, &profile->frames)
        if (callgraph_is_generated(profile, row->method))
            callgraph_inclusive(graph, row->method)[measure] = 0;
    for (uint32_t frame = profile->frames.count; frame--;) {
        const struct profile_frame *row = &profile->frames.at[frame];

        if (row->parent != NONE)
            frames[row->parent].subtree += frames[frame].subtree;
        if (frames[frame].outermost)
            callgraph_inclusive(graph, row->method)[measure] += frames[frame].subtree;
        if (frames[frame].outermost && row->parent != NONE)
            callgraph_arc_cost(graph, frames[frame].arc)[measure] += frames[frame].subtree;
    }
}

bool inclusive_from_frames(struct callgraph *graph, const struct profile *profile)
{
    struct frame_state *frames = calloc(profile->frames.count + 1, sizeof *frames);
    struct method_share *methods = calloc(profile->methods.count + 1, sizeof *methods);
    bool done = frames && methods;

    if (done)
        mark_outermost(graph, profile, frames, methods);
    for (uint32_t measure = 0; done && measure < graph->measures; measure++)
        add_up_frames(graph, profile, measure, frames, methods);
    free(frames);
    free(methods);
    return done;
}
