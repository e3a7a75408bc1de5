/* Where in the source a profile's instructions and exits are, and how often each part of a block ran. */
#ifndef EXPORT_PROFILE_SOURCE_POSITIONS_H
#define EXPORT_PROFILE_SOURCE_POSITIONS_H

#include "export/profile/model/profile.h"

struct source_position {
    uint32_t inlined; /* In profile.inlines, or NONE for the method itself. */
    text_id source;
    uint32_t line; /* 0 if not known. */
};

static inline bool profile_has_lines(const struct profile *profile)
{
    return profile->locations.count || array_any(block, &profile->blocks, block->line);
}

int position_compare(const struct source_position *a, const struct source_position *b);

/* `instruction` counts from 0. Past the block's end, it gives the last one's. */
struct source_position position_in_block(const struct profile *profile, uint32_t block, uint32_t instruction);

struct source_position position_of_exit(const struct profile *profile, const struct profile_exit *exit);

/* For a position of this block that is in inlined code: where that code was called. */
struct source_position position_of_caller(const struct profile *profile, uint32_t block,
                                          struct source_position position);

/* The same, repeated until it is in the method itself. */
struct source_position position_in_method(const struct profile *profile, uint32_t block,
                                          struct source_position position);

/* A site that does not say which instruction calls is put in the method itself, where its block starts. */
struct source_position position_of_site(const struct profile *profile, const struct profile_site *site);

/* Consecutive instructions of a block that have one position. */
struct stretch {
    struct source_position position;
    uint64_t runs;         /* Times that it began. */
    uint64_t instructions; /* Executed. */
};

/* Splits blocks at their locations, taking their exits into account. */
struct splitter {
    const struct profile *profile;
    uint32_t *exits;   /* In order of block, and then of instructions executed. */
    uint64_t *reached; /* By exit: its block's runs, less those that left at earlier instructions. */
    ARRAY(struct stretch) stretches; /* Of the latest block, in order. There is at least one. */
};

/* Both are false if memory ran out. Close it either way. */
bool splitter_open(struct splitter *splitter, const struct profile *profile);
bool splitter_split(struct splitter *splitter, uint32_t block);
void splitter_close(struct splitter *splitter);

#endif
