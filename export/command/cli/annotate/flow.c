/*
 * The ways between blocks, and how often each conditional branch was taken. Where the VM gave no edges, the
 * ways come from the branches' targets, and are counted where a block's runs can have come only one way.
 */
#include "export/command/cli/annotate/annotation.h"

enum {
    LONGEST_GAP = 96 /* The counting sequences that were cut from the top of a block. */
};

/* Where a block's code lies. */
struct extent {
    uint32_t version, shown;
    int64_t start, end;
};

/* A branch, or the end of a block's code where it runs on. */
struct departure {
    uint32_t from, to; /* In `blocks`; `to` may be NONE. */
    uint32_t step;     /* NONE for running on. */
    uint64_t executed;
    bool conditional;
};

struct flow {
    struct annotation *annotation;
    ARRAY(struct extent) extents;
    ARRAY(struct departure) departures; /* By block, in order. */
    uint32_t *arrivals;                 /* By block: departures that lead there. */
    bool *has_edges;                    /* By version. */
};

static int64_t moved(int64_t address, uint64_t distance)
{
    return (int64_t)((uint64_t)address + distance);
}

static void place_steps(struct flow *flow, uint32_t shown)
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
static uint32_t block_at(const struct flow *flow, uint32_t version, int64_t address)
{
    struct extent key = {.version = version, .start = address};
    uint32_t low = 0, high = flow->extents.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (compare_extents(&flow->extents.at[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == flow->extents.count || flow->extents.at[low].version != version)
        return NONE;

    const struct extent *next = &flow->extents.at[low];
    bool inside_another = low && next[-1].version == version && next[-1].end > address;
    bool in_gap = !flow->annotation->by_offset && address >= 0 && !inside_another &&
                  next->start - address <= LONGEST_GAP;

    return next->start == address || in_gap ? next->shown : NONE;
}

static void add_departure(struct flow *flow, struct departure departure)
{
    cli_need(array_push(&flow->departures, departure));
    if (departure.to != NONE)
        flow->arrivals[departure.to]++;
}

static void find_departures(struct flow *flow, uint32_t shown)
{
    struct annotation *annotation = flow->annotation;
    uint32_t version = annotation->blocks.at[shown].version;
    struct walk walk = walk_begin(&annotation->listing, annotation->blocks.at[shown].block);
    bool runs_on = false;
    int64_t end = 0;

    while (walk_next(&walk)) {
        uint32_t step = (uint32_t)(walk.step - annotation->listing.steps.at);
        const struct step_note *note = &annotation->steps[step];
        bool conditional = instruction_is(walk.instruction, CLASS_CONDITIONAL);
        int64_t target;

        end = moved(note->address, walk.step->size);
        runs_on = conditional || !instruction_is(walk.instruction, CLASS_BRANCH);
        if (!instruction_is(walk.instruction, CLASS_BRANCH))
            continue;

        bool direct = decoder_target(&annotation->decoder, walk.step->instruction, note->bytes,
                                     walk.step->size, note->address, &target);

        add_departure(flow, (struct departure){shown, direct ? block_at(flow, version, target) : NONE, step,
                                               walk.executed, conditional});
    }
    if (runs_on)
        add_departure(flow,
                      (struct departure){shown, block_at(flow, version, end), NONE, walk.executed, false});
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = left, *b = right;

    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void add_edges(struct flow *flow)
{
    struct annotation *annotation = flow->annotation;

    array_each (edge, &annotation->profile->edges) {
        struct link link = {annotation->shown_at[edge->from], annotation->shown_at[edge->to], edge->taken,
                            true, false};

        if (link.from != NONE) {
            cli_need(array_push(&annotation->links, link));
            flow->has_edges[annotation->blocks.at[link.from].version] = true;
        }
    }
    array_sort(&annotation->links, compare_links);
}

/* How often control went that way, where no other departure leads to the same block. */
static struct link count_departure(const struct flow *flow, const struct departure *departure, uint32_t edges)
{
    const struct annotation *annotation = flow->annotation;
    struct link link = {.from = departure->from, .to = departure->to};

    if (link.to == NONE)
        return link;
    if (flow->has_edges[annotation->blocks.at[link.from].version]) {
        const struct link *edge =
            edges ? bsearch(&link, annotation->links.at, edges, sizeof link, compare_links) : NULL;
        bool first = edge && (edge == annotation->links.at || compare_links(edge - 1, edge));
        bool last = edge && (edge == annotation->links.at + edges - 1 || compare_links(edge + 1, edge));

        return first && last ? *edge : link;
    }

    bool entry =
        !link.to || annotation->blocks.at[link.to - 1].version != annotation->blocks.at[link.to].version;

    link.taken = annotation_block(annotation, link.to)->runs;
    link.counted = flow->arrivals[link.to] == 1 && !entry && link.taken <= departure->executed;
    link.inferred = true;
    return link;
}

/* What the exits just after a step took, if any were taken. */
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

/* Gives the count of a block's last two departures, a conditional branch and what follows, from either. */
static void share_runs(struct link *branch, struct link *onward, uint64_t executed)
{
    const struct link *known = branch->counted ? branch : onward;
    struct link *other = branch->counted ? onward : branch;

    if (known->counted && !other->counted && known->taken <= executed)
        *other = (struct link){other->from, other->to, executed - known->taken, true, known->inferred};
}

static void count_block(struct flow *flow, struct span departures, struct link *links, uint32_t edges)
{
    struct annotation *annotation = flow->annotation;
    const struct departure *all = &flow->departures.at[departures.first];
    uint32_t block = annotation->blocks.at[all->from].block, last = departures.count - 1, next_cut = 0;

    for (uint32_t n = 0; n <= last; n++) {
        uint64_t taken;

        links[n] = count_departure(flow, &all[n], edges);
        if (all[n].conditional && left_after(&annotation->listing, block, all[n].step, &next_cut, &taken))
            links[n] = (struct link){all[n].from, all[n].to, taken, true, false};
    }
    if (last && all[last - 1].conditional && all[last - 1].to == all[last].to)
        links[last - 1].counted = links[last].counted = false;
    else if (last && all[last - 1].conditional && !all[last].conditional)
        share_runs(&links[last - 1], &links[last], all[last - 1].executed);
    else if (!last)
        links[0] = (struct link){all->from, all->to, all->executed, true, true};
}

static void count_departures(struct flow *flow)
{
    struct annotation *annotation = flow->annotation;
    struct link *links = calloc((size_t)flow->departures.count + 1, sizeof *links);
    uint32_t edges = annotation->links.count;

    cli_need(links);
    for (uint32_t first = 0, end = 0; first < flow->departures.count; first = end) {
        while (end < flow->departures.count &&
               flow->departures.at[end].from == flow->departures.at[first].from)
            end++;
        count_block(flow, (struct span){first, end - first}, links + first, edges);
    }
    for (uint32_t n = 0; n < flow->departures.count; n++) {
        const struct departure *departure = &flow->departures.at[n];

        if (departure->conditional) {
            annotation->steps[departure->step].taken = links[n].taken;
            annotation->steps[departure->step].counted =
                links[n].counted && links[n].taken <= departure->executed;
            annotation->steps[departure->step].inferred = links[n].inferred;
        }
        if (!flow->has_edges[annotation->blocks.at[departure->from].version])
            cli_need(array_push(&annotation->links, links[n]));
    }
    free(links);
}

void annotation_add_flow(struct annotation *annotation)
{
    struct flow flow = {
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
        find_departures(&flow, shown);
    add_edges(&flow);
    count_departures(&flow);
    array_sort(&annotation->links, compare_links);
    for (uint32_t n = 0; n < annotation->links.count; n++) {
        struct span *links = &annotation->blocks.at[annotation->links.at[n].from].links;

        if (!links->count++)
            links->first = n;
    }
    array_free(&flow.extents);
    array_free(&flow.departures);
    free(flow.arrivals);
    free(flow.has_edges);
}
