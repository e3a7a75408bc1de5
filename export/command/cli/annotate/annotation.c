/* Gathers one method's blocks in the order in which they are shown, with their times and callees. */
#include "export/command/cli/annotate/annotation.h"

#include "export/command/disassembly/origins.h"
#include "export/profile/emulated/emulated.h"

struct ranked {
    uint64_t rank;
    uint32_t index;
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->index, b->index);
}

static uint64_t shape_instructions(const struct annotation *annotation, const struct profile_shape *shape)
{
    uint64_t sum = 0;

    span_each (block, shape->blocks)
        sum += annotation->totals.block_instructions[block];
    return sum;
}

static uint32_t shape_offset(const struct profile *profile, const struct profile_shape *shape)
{
    uint32_t offset = profile->blocks.at[shape->blocks.first].offset;

    return offset == NONE ? 0 : offset;
}

/* Fragments are parts of one version. An emulated method's shapes are each a whole one. */
static bool is_one_version(const struct annotation *annotation)
{
    return annotation->by_offset && !method_is_emulated(annotation->profile, annotation->method);
}

static void add_shape(struct annotation *annotation, const struct profile_shape *shape)
{
    annotation->versions = is_one_version(annotation) ? 1 : annotation->versions + 1;
    annotation->edges_estimate |= shape->flags & (SHAPE_ESTIMATE | SHAPE_EDGES_ESTIMATE);
    span_each (block, shape->blocks) {
        struct shown_block shown = {.block = block, .version = annotation->versions - 1};

        annotation->hottest = MAX(annotation->hottest, annotation->totals.block_instructions[block]);
        annotation->shown_at[block] = annotation->blocks.count;
        cli_need(array_push(&annotation->blocks, shown));
    }
}

static void add_blocks(struct annotation *annotation)
{
    const struct profile *profile = annotation->profile;
    ARRAY(struct ranked) shapes = {0};

    annotation->by_offset = method_is_emulated(profile, annotation->method);
    for (uint32_t n = 0; n < profile->shapes.count; n++) {
        if (profile->shapes.at[n].method == annotation->method && profile->shapes.at[n].blocks.count) {
            cli_need(array_push(&shapes, (struct ranked){.index = n}));
            annotation->by_offset |= profile->shapes.at[n].flags & SHAPE_FRAGMENT;
        }
    }
    array_each (ranked, &shapes) {
        const struct profile_shape *shape = &profile->shapes.at[ranked->index];

        ranked->rank = is_one_version(annotation) ? shape_offset(profile, shape)
                                                  : ~shape_instructions(annotation, shape);
    }
    array_sort(&shapes, compare_ranks);
    array_each (ranked, &shapes)
        add_shape(annotation, &profile->shapes.at[ranked->index]);
    array_free(&shapes);
}

static void add_times(struct annotation *annotation)
{
    array_each (time, &annotation->profile->times) {
        if (time->block != NONE && annotation->shown_at[time->block] != NONE) {
            struct shown_block *shown = &annotation->blocks.at[annotation->shown_at[time->block]];

            *(time->callee == NONE ? &shown->cpu_ns : &shown->callee_ns) += time->cpu_ns;
        }
    }
}

static void add_callee(struct annotation *annotation, const struct profile_site *site)
{
    if (annotation->shown_at[site->block] != NONE)
        cli_need(array_push(&annotation->callees,
                            (struct shown_callee){annotation->shown_at[site->block], site->callee,
                                                  site->calls, position_of_site(annotation->profile, site)}));
}

static int compare_callees(const void *left, const void *right)
{
    const struct shown_callee *a = left, *b = right;

    return a->from != b->from       ? COMPARE(a->from, b->from)
           : a->method != b->method ? COMPARE(a->method, b->method)
                                    : position_compare(&a->position, &b->position);
}

static void add_callees(struct annotation *annotation)
{
    const struct profile *profile = annotation->profile;
    struct call_origins origins = {0};
    uint32_t kept = 0;

    array_each (site, &profile->sites)
        add_callee(annotation, site);
    cli_need(call_origins_find(&origins, profile));
    for (uint32_t n = 0; n < origins.list.count; n++)
        if (origins.list.at[n].block != NONE && !origins.list.at[n].ambiguous)
            add_callee(annotation,
                       &(struct profile_site){origins.list.at[n].block, profile->calls.at[n].callee, NONE,
                                              profile->calls.at[n].calls});
    array_free(&origins.list);

    array_sort(&annotation->callees, compare_callees);
    array_each (callee, &annotation->callees) {
        struct span *callees = &annotation->blocks.at[callee->from].callees;

        if (kept && !compare_callees(&annotation->callees.at[kept - 1], callee)) {
            annotation->callees.at[kept - 1].calls += callee->calls;
            continue;
        }
        if (!callees->count++)
            callees->first = kept;
        annotation->callees.at[kept++] = *callee;
    }
    annotation->callees.count = kept;
}

void annotation_build(struct annotation *annotation, const struct profile *profile, uint32_t method)
{
    size_t size = ((size_t)profile->blocks.count + 1) * sizeof *annotation->shown_at;
    struct error error;

    *annotation = (struct annotation){.profile = profile, .method = method, .shown_at = malloc(size)};
    cli_need(annotation->shown_at &&
             groups_build(&annotation->exits, &profile->exits, block, profile->blocks.count));
    memset(annotation->shown_at, 0xff, size);
    if (!totals_compute(&annotation->totals, profile, &error) ||
        !listing_build(&annotation->listing, profile, &annotation->decoder, method, &error))
        cli_die("%s", error.text);
    add_blocks(annotation);
    add_times(annotation);
    add_callees(annotation);
    annotation_add_flow(annotation);
    annotation_name_callees(annotation);
}

void annotation_free(struct annotation *annotation)
{
    array_free(&annotation->blocks);
    array_free(&annotation->links);
    array_free(&annotation->callees);
    free(annotation->shown_at);
    free(annotation->steps);
    totals_free(&annotation->totals);
    groups_free(&annotation->exits);
    listing_free(&annotation->listing);
    decoder_free(&annotation->decoder);
}

void annotation_name_block(const struct annotation *annotation, struct sink *out, uint32_t shown)
{
    const struct profile_block *block = annotation_block(annotation, shown);

    if (annotation->by_offset && block->offset != NONE)
        sink_printf(out, "+0x%x", block->offset);
    else if (method_is_emulated(annotation->profile, annotation->method))
        sink_text(out, "entries");
    else
        sink_printf(out, "block %u",
                    annotation->blocks.at[shown].block -
                        annotation->profile->shapes.at[block->shape].blocks.first);
}
