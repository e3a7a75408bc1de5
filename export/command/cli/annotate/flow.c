/*
 * Finds the edges between a method's blocks, and how often each conditional branch was taken. If the VM gave
 * no edges, they are inferred from the branches' targets. An inferred edge has a count only if it is the sole
 * way into its block.
 */
#include "export/command/cli/annotate/annotation.h"

#include "export/base/search.h"

enum {
    /*
     * A block's code may start this many bytes late, because our counting sequences were removed from its
     * top.
     */
    LONGEST_GAP = 96
};

/* Where a block's code lies. */
struct extent {
    uint32_t version, shown;
    int64_t start, end;
};

/* A branch instruction, or the end of a block's code if control falls through it. */
struct outgoing_branch {
    uint32_t from, to; /* In `blocks`; `to` may be NONE. */
    uint32_t step;     /* NONE for a fall-through. */
    uint64_t executed;
    bool conditional;
};

struct edge_finder {
    struct annotation *annotation;
    ARRAY(struct extent) extents;
    ARRAY(struct outgoing_branch) branches; /* By block, in order. */
    uint32_t *arrivals;                     /* For each block, how many branches lead to it. */
    bool *has_edges;                        /* By version. */
};

static int64_t moved(int64_t address, uint64_t distance)
{
    return (int64_t)((uint64_t)address + distance);
}

static void place_steps(struct edge_finder *flow, uint32_t shown)
{
    struct annotation *annotation = flow->annotation;
    const struct shown_block *block = &annotation->blocks.at[shown];
    const struct listed_block *listed = &annotation->listing.blocks[block->block];
    uint32_t step = listed->steps.first;
    struct extent extent = {.version = block->version, .shown = shown};

    span_each (n, listed->codes) {
        const struct profile_code *code = &annotation->profile->codes.at[n];

        for (uint32_t done = 0; done < code->bytes.count; done += annotation->listing.steps.at[step++].size) {
            annotation->steps[step].address = moved(code->offset, done);
            annotation->steps[step].bytes = annotation->profile->code_bytes.at + code->bytes.first + done;
            extent.end = moved(annotation->steps[step].address, annotation->listing.steps.at[step].size);
        }
    }
    if (listed->steps.count) {
        extent.start = annotation->steps[listed->steps.first].address;
        cli_need(array_push(&flow->extents, extent));
    }
}

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;

    return a->version != b->version ? COMPARE(a->version, b->version)
           : a->start != b->start   ? COMPARE(a->start, b->start)
                                    : COMPARE(a->shown, b->shown);
}

/* The block that control reaches by going to an address, or NONE. */
static uint32_t block_at(const struct edge_finder *flow, uint32_t version, int64_t address)
{
    struct extent key = {.version = version, .start = address};
    uint32_t index = search_first(i, flow->extents.count, compare_extents(&flow->extents.at[i], &key) >= 0);

    if (index == flow->extents.count || flow->extents.at[index].version != version)
        return NONE;

    const struct extent *next = &flow->extents.at[index];
    bool inside_another = index && next[-1].version == version && next[-1].end > address;
    bool in_gap = !flow->annotation->by_offset && address >= 0 && !inside_another &&
                  next->start - address <= LONGEST_GAP;

    return next->start == address || in_gap ? next->shown : NONE;
}

static void add_branch(struct edge_finder *flow, struct outgoing_branch branch)
{
    cli_need(array_push(&flow->branches, branch));
    if (branch.to != NONE)
        flow->arrivals[branch.to]++;
}

static void find_branches(struct edge_finder *flow, uint32_t shown)
{
    struct annotation *annotation = flow->annotation;
    uint32_t version = annotation->blocks.at[shown].version;
    struct step_cursor cursor = step_cursor_begin(&annotation->listing, annotation->blocks.at[shown].block);
    bool falls_through = false;
    int64_t end = 0;

    while (step_cursor_next(&cursor)) {
        uint32_t step = (uint32_t)(cursor.step - annotation->listing.steps.at);
        struct step_note *note = &annotation->steps[step];
        bool conditional = instruction_is(cursor.instruction, CLASS_CONDITIONAL);
        bool is_branch = instruction_is(cursor.instruction, CLASS_BRANCH);

        end = moved(note->address, cursor.step->size);
        falls_through = conditional || !is_branch;
        note->is_direct = decoder_target(&annotation->decoder, cursor.step->instruction, note->bytes,
                                         cursor.step->size, note->address, &note->target_address);
        note->target = note->is_direct && is_branch ? block_at(flow, version, note->target_address) : NONE;
        note->callee = NONE;
        if (is_branch)
            add_branch(flow,
                       (struct outgoing_branch){shown, note->target, step, cursor.executed, conditional});
    }
    if (falls_through)
        add_branch(flow, (struct outgoing_branch){shown, block_at(flow, version, end), NONE, cursor.executed,
                                                  false});
}

static int compare_links(const void *left, const void *right)
{
    const struct shown_edge *a = left, *b = right;

    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void add_edges(struct edge_finder *flow)
{
    struct annotation *annotation = flow->annotation;

    array_each (edge, &annotation->profile->edges) {
        struct shown_edge link = {annotation->shown_at[edge->from], annotation->shown_at[edge->to],
                                  edge->taken, true, false};

        if (link.from != NONE) {
            cli_need(array_push(&annotation->links, link));
            flow->has_edges[annotation->blocks.at[link.from].version] = true;
        }
    }
    array_sort(&annotation->links, compare_links);
}

/* The edge that a branch takes. It has a count only if no other branch leads to the same block. */
static struct shown_edge count_branch(const struct edge_finder *flow, const struct outgoing_branch *branch,
                                      uint32_t edges)
{
    const struct annotation *annotation = flow->annotation;
    struct shown_edge link = {.from = branch->from, .to = branch->to};

    if (link.to == NONE)
        return link;
    if (flow->has_edges[annotation->blocks.at[link.from].version]) {
        const struct shown_edge *edge =
            edges ? bsearch(&link, annotation->links.at, edges, sizeof link, compare_links) : NULL;
        bool first = edge && (edge == annotation->links.at || compare_links(edge - 1, edge));
        bool last = edge && (edge == annotation->links.at + edges - 1 || compare_links(edge + 1, edge));

        return first && last ? *edge : link;
    }

    bool entry =
        !link.to || annotation->blocks.at[link.to - 1].version != annotation->blocks.at[link.to].version;

    link.taken = annotation_block(annotation, link.to)->runs;
    link.counted = flow->arrivals[link.to] == 1 && !entry && link.taken <= branch->executed;
    link.inferred = true;
    return link;
}

/* Sums the exits taken just after a step. False if none was, or if their positions are estimates. */
static bool left_after(const struct listing *listing, uint32_t block, uint32_t step, uint32_t *next_cut,
                       uint64_t *taken)
{
    const struct listed_block *listed = &listing->blocks[block];

    *taken = 0;
    for (; *next_cut < listed->cuts.count; ++*next_cut) {
        const struct cut *cut = &listing->cuts.at[listed->cuts.first + *next_cut];

        if (listed->steps.first + cut->step > step + 1)
            break;
        if (listed->steps.first + cut->step == step + 1)
            *taken += listing->profile->exits.at[cut->exit].taken;
    }
    return *taken && !listed->estimate;
}

/*
 * A block ends with a conditional branch and what follows it. If either has a count, the other took the rest.
 */
static void share_runs(struct shown_edge *branch, struct shown_edge *onward, uint64_t executed)
{
    const struct shown_edge *known = branch->counted ? branch : onward;
    struct shown_edge *other = branch->counted ? onward : branch;

    if (known->counted && !other->counted && known->taken <= executed)
        *other = (struct shown_edge){other->from, other->to, executed - known->taken, true, known->inferred};
}

static void count_block(struct edge_finder *flow, struct span branches, struct shown_edge *links,
                        uint32_t edges)
{
    struct annotation *annotation = flow->annotation;
    const struct outgoing_branch *all = &flow->branches.at[branches.first];
    uint32_t block = annotation->blocks.at[all->from].block, last = branches.count - 1, next_cut = 0;

    for (uint32_t n = 0; n <= last; n++) {
        uint64_t taken;

        links[n] = count_branch(flow, &all[n], edges);
        if (all[n].conditional && left_after(&annotation->listing, block, all[n].step, &next_cut, &taken))
            links[n] = (struct shown_edge){all[n].from, all[n].to, taken, true, false};
    }
    if (last && all[last - 1].conditional && all[last - 1].to == all[last].to)
        links[last - 1].counted = links[last].counted = false;
    else if (last && all[last - 1].conditional && !all[last].conditional)
        share_runs(&links[last - 1], &links[last], all[last - 1].executed);
    else if (!last)
        links[0] = (struct shown_edge){all->from, all->to, all->executed, true, true};
}

static void count_branches(struct edge_finder *flow)
{
    struct annotation *annotation = flow->annotation;
    struct shown_edge *links = calloc((size_t)flow->branches.count + 1, sizeof *links);
    uint32_t edges = annotation->links.count;

    cli_need(links);
    for (uint32_t first = 0, end = 0; first < flow->branches.count; first = end) {
        while (end < flow->branches.count && flow->branches.at[end].from == flow->branches.at[first].from)
            end++;
        count_block(flow, (struct span){first, end - first}, links + first, edges);
    }
    for (uint32_t n = 0; n < flow->branches.count; n++) {
        const struct outgoing_branch *branch = &flow->branches.at[n];

        if (branch->conditional) {
            annotation->steps[branch->step].taken = links[n].taken;
            annotation->steps[branch->step].counted = links[n].counted && links[n].taken <= branch->executed;
            annotation->steps[branch->step].inferred = links[n].inferred;
        }
        if (!flow->has_edges[annotation->blocks.at[branch->from].version])
            cli_need(array_push(&annotation->links, links[n]));
    }
    free(links);
}

void annotation_add_flow(struct annotation *annotation)
{
    struct edge_finder flow = {
        .annotation = annotation,
        .arrivals = calloc((size_t)annotation->blocks.count + 1, sizeof *flow.arrivals),
        .has_edges = calloc((size_t)annotation->versions + 1, sizeof *flow.has_edges),
    };

    annotation->steps = calloc((size_t)annotation->listing.steps.count + 1, sizeof *annotation->steps);
    cli_need(annotation->steps && flow.arrivals && flow.has_edges);
    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++)
        place_steps(&flow, shown);
    array_sort(&flow.extents, compare_extents);
    for (uint32_t shown = 0; shown < annotation->blocks.count; shown++)
        find_branches(&flow, shown);
    add_edges(&flow);
    count_branches(&flow);
    array_sort(&annotation->links, compare_links);
    for (uint32_t n = 0; n < annotation->links.count; n++) {
        struct span *links = &annotation->blocks.at[annotation->links.at[n].from].links;

        if (!links->count++)
            links->first = n;
    }
    array_free(&flow.extents);
    array_free(&flow.branches);
    free(flow.arrivals);
    free(flow.has_edges);
}
