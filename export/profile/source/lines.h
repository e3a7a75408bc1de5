/*
 * How often each source line of a shape began, as gcov counts: the times that control came to the line's
 * blocks from elsewhere, plus the trips round loops that lie wholly among those blocks. A shape with no edges
 * cannot say, so its line gets the runs of its busiest block: exact if just one of them ran, and otherwise an
 * estimate.
 */
#ifndef EXPORT_PROFILE_SOURCE_LINES_H
#define EXPORT_PROFILE_SOURCE_LINES_H

#include "export/profile/source/positions.h"

struct line_count {
    struct source_position position;
    uint64_t runs, instructions;
    bool runs_estimate; /* Even if the shape's blocks are exact. */
};

/* Such a row stands for all of position.inlined: its `runs` is how often that was entered. */
static inline bool line_is_whole_function(const struct line_count *line)
{
    return line->position.source == NONE;
}

struct line_counter {
    struct splitter splitter;
    ARRAY(struct line_count) lines; /* Of the latest shape: each position once. */

    /* Scratch space. */
    ARRAY(struct line_visit) visits;
    ARRAY(struct line_arc) arcs;
    ARRAY(uint32_t) edges; /* The shape's, in order of the block that they leave. */
    ARRAY(uint32_t) path;
    uint32_t *inline_stamps, stamp; /* Which inlined functions the current block has been seen to run. */
};

/* Both are false if memory ran out. Close it either way. */
bool line_counter_open(struct line_counter *counter, const struct profile *profile);
bool line_counter_count(struct line_counter *counter, const struct profile_shape *shape);
void line_counter_close(struct line_counter *counter);

#endif
