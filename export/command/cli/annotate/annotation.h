/* One method's blocks, with all that `iprof annotate` shows of them. These functions exit on failure. */
#ifndef EXPORT_COMMAND_CLI_ANNOTATE_ANNOTATION_H
#define EXPORT_COMMAND_CLI_ANNOTATE_ANNOTATION_H

#include "export/command/cli/cli.h"
#include "export/command/disassembly/groups.h"
#include "export/command/disassembly/listing.h"
#include "export/profile/source/positions.h"
#include "export/profile/totals.h"

struct shown_block {
    uint32_t block;
    uint32_t version; /* Compilations that differ are shown apart, the hottest first. */

    uint64_t cpu_ns;    /* In its own code. */
    uint64_t callee_ns; /* In helpers and native code that it called. */
    struct span links, callees;
};

/* A control-flow edge between two shown blocks. */
struct shown_edge {
    uint32_t from, to; /* Indexes into `blocks`. `to` is NONE if the edge leaves the method. */
    uint64_t taken;
    bool counted;  /* `taken` is known. */
    bool inferred; /* The VM gave no edges, so it was worked out from the machine code and the runs. */
};

struct shown_callee {
    uint32_t from; /* In `blocks`. */
    uint32_t method;
    uint64_t calls;
    struct source_position position;
};

/* What is shown beside one machine instruction, a step of the listing. */
struct step_note {
    int64_t address, target_address;
    const uint8_t *bytes;
    bool is_direct;  /* A branch or call to a fixed address. */
    uint32_t target; /* The block there, in `blocks`; or NONE. */
    uint32_t callee; /* Otherwise the method there, or NONE. */
    uint64_t taken;
    bool counted, inferred; /* As for a link, where it is a conditional branch. */
};

struct annotation {
    const struct profile *profile;
    uint32_t method;
    bool by_offset;      /* The blocks are a simulator's fragments: one version, ordered by offset. */
    bool edges_estimate; /* The counts of some of the edges that the VM gave are estimates. */
    uint32_t versions;
    ARRAY(struct shown_block) blocks;
    uint32_t *shown_at; /* For each of the profile's blocks, its index in `blocks` or NONE. */
    ARRAY(struct shown_edge) links;
    ARRAY(struct shown_callee) callees;
    struct step_note *steps;
    uint64_t hottest; /* The most instructions that one block executed. */

    struct totals totals;
    struct groups exits; /* By block. */
    struct decoder decoder;
    struct listing listing;
};

void annotation_build(struct annotation *annotation, const struct profile *profile, uint32_t method);
void annotation_free(struct annotation *annotation);

/* Fills in each step's `callee`, once the rest of `steps` is there. */
void annotation_name_callees(struct annotation *annotation);

/* Fills in `links` and `steps`. */
void annotation_add_flow(struct annotation *annotation);

static inline const struct profile_block *annotation_block(const struct annotation *annotation,
                                                           uint32_t shown)
{
    return &annotation->profile->blocks.at[annotation->blocks.at[shown].block];
}

static inline const struct method_totals *annotation_totals(const struct annotation *annotation)
{
    return &annotation->totals.methods[annotation->method];
}

/* "block 3", or "+0x40" for a fragment. */
void annotation_name_block(const struct annotation *annotation, struct sink *out, uint32_t shown);

/* Where the block starts. */
static inline struct source_position annotation_position(const struct annotation *annotation, uint32_t shown)
{
    return position_in_block(annotation->profile, annotation->blocks.at[shown].block, 0);
}

/* Writes the cursor's instruction with its address. Call it for each of a block's steps, in order. */
void annotation_write_step(struct annotation *annotation, struct sink *out, const struct step_cursor *cursor);

#endif
