/* Looks up source positions, and splits a block's counts among them. */
#include "export/profile/source/positions.h"

#include "export/base/search.h"
#include "export/base/sort.h"

int position_compare(const struct source_position *a, const struct source_position *b)
{
    return a->inlined != b->inlined ? COMPARE(a->inlined, b->inlined)
           : a->source != b->source ? COMPARE(a->source, b->source)
                                    : COMPARE(a->line, b->line);
}

static struct source_position make_position(const struct profile *profile, uint32_t block, uint32_t inlined,
                                            uint32_t line)
{
    const struct profile_shape *shape = &profile->shapes.at[profile->blocks.at[block].shape];
    text_id source = inlined == NONE ? 0 : profile->inlines.at[inlined].source;

    source = source ? source : profile->blocks.at[block].source;
    source = source ? source : shape->source;
    return (struct source_position){inlined, source ? source : profile->methods.at[shape->method].source,
                                    line};
}

static struct span locations_of(const struct profile *profile, uint32_t block)
{
    struct span all = profile->shapes.at[profile->blocks.at[block].shape].locations;
    const struct profile_location *rows = profile->locations.at;
    uint32_t first = search_first(i, all.count, rows[all.first + i].block >= block);

    return (struct span){all.first + first,
                         search_first(i, all.count, rows[all.first + i].block > block) - first};
}

struct source_position position_in_block(const struct profile *profile, uint32_t block, uint32_t instruction)
{
    struct span own = locations_of(profile, block);
    uint32_t begun = search_first(i, own.count, profile->locations.at[own.first + i].first > instruction);

    if (!begun)
        return make_position(profile, block, NONE, profile->blocks.at[block].line);

    const struct profile_location *location = &profile->locations.at[own.first + begun - 1];

    return make_position(profile, block, location->inlined, location->line);
}

struct source_position position_of_exit(const struct profile *profile, const struct profile_exit *exit)
{
    if (exit->line || exit->inlined != NONE)
        return make_position(profile, exit->block, exit->inlined, exit->line);
    return position_in_block(profile, exit->block, exit->executed ? exit->executed - 1 : 0);
}

struct source_position position_of_caller(const struct profile *profile, uint32_t block,
                                          struct source_position position)
{
    const struct profile_inline *inlined = &profile->inlines.at[position.inlined];

    return make_position(profile, block, inlined->caller, inlined->call_line);
}

struct source_position position_in_method(const struct profile *profile, uint32_t block,
                                          struct source_position position)
{
    while (position.inlined != NONE)
        position = position_of_caller(profile, block, position);
    return position;
}

struct source_position position_of_site(const struct profile *profile, const struct profile_site *site)
{
    if (site->at != NONE)
        return position_in_block(profile, site->block, site->at);
    return position_in_method(profile, site->block, position_in_block(profile, site->block, 0));
}

/* ---- Splitting blocks ---- */

static uint64_t place_of_exit(uint32_t index, const void *exits)
{
    const struct profile_exit *exit = (const struct profile_exit *)exits + index;

    return (uint64_t)exit->block << 32 | exit->executed;
}

static void count_reached(struct splitter *splitter)
{
    const struct profile *profile = splitter->profile;
    const struct profile_exit *previous = NULL;
    uint64_t running = 0, reached = 0;

    for (uint32_t i = 0; i < profile->exits.count; i++) {
        const struct profile_exit *exit = &profile->exits.at[splitter->exits[i]];

        if (!previous || previous->block != exit->block)
            reached = running = profile->blocks.at[exit->block].runs;
        else if (previous->executed != exit->executed)
            reached = running;
        splitter->reached[splitter->exits[i]] = reached;
        running -= MIN(running, exit->taken);
        previous = exit;
    }
}

bool splitter_open(struct splitter *splitter, const struct profile *profile)
{
    uint32_t count = profile->exits.count;

    *splitter = (struct splitter){profile, calloc(count + 1UL, sizeof(uint32_t)),
                                  .reached = calloc(count + 1UL, sizeof(uint64_t))};
    if (!splitter->exits || !splitter->reached)
        return false;
    for (uint32_t i = 0; i < count; i++)
        splitter->exits[i] = i;
    if (!sort_indexes(splitter->exits, count, place_of_exit, profile->exits.at))
        return false;
    count_reached(splitter);
    return true;
}

void splitter_close(struct splitter *splitter)
{
    free(splitter->exits);
    free(splitter->reached);
    array_free(&splitter->stretches);
}

/* How far splitter_split() has got through a block. */
struct block_walk {
    uint32_t block, instruction;
    uint32_t next_exit; /* In splitter.exits. */
    uint64_t running;   /* The runs that have not left yet. */
};

/* Adds the stretch from where the walk stands up to the instruction `end`. */
static bool add_stretch(struct splitter *splitter, struct block_walk *walk, struct source_position position,
                        uint32_t end)
{
    const struct profile *profile = splitter->profile;
    uint32_t first = walk->instruction;
    uint64_t runs = walk->running;
    cost executed = 0;

    for (; walk->next_exit < profile->exits.count; walk->next_exit++) {
        const struct profile_exit *exit = &profile->exits.at[splitter->exits[walk->next_exit]];
        uint64_t taken = MIN(exit->taken, walk->running);

        if (exit->block != walk->block || exit->executed > end)
            break;
        executed += (cost)taken * (exit->executed - first);
        walk->running -= taken;
        runs -= exit->executed ? 0 : taken; /* It left before the block's first instruction. */
    }
    executed += (cost)walk->running * (end - first);
    walk->instruction = end;
    return array_push(&splitter->stretches, (struct stretch){position, runs, count_saturate(executed)});
}

bool splitter_split(struct splitter *splitter, uint32_t index)
{
    const struct profile *profile = splitter->profile;
    const struct profile_block *block = &profile->blocks.at[index];
    struct source_position position = make_position(profile, index, NONE, block->line);
    struct block_walk walk = {index, .running = block->runs};
    struct span own = locations_of(profile, index);

    walk.next_exit =
        search_first(i, profile->exits.count, profile->exits.at[splitter->exits[i]].block >= index);
    splitter->stretches.count = 0;
    span_each (i, own) {
        const struct profile_location *location = &profile->locations.at[i];

        if (location->first && !add_stretch(splitter, &walk, position, location->first))
            return false;
        position = make_position(profile, index, location->inlined, location->line);
    }
    return add_stretch(splitter, &walk, position, block->instructions);
}
