/* One method's blocks, with all that `iprof annotate` shows of them. These functions exit on failure. */
#ifndef EXPORT_COMMAND_CLI_ANNOTATE_ANNOTATION_H
#define EXPORT_COMMAND_CLI_ANNOTATE_ANNOTATION_H

#include "export/command/cli/cli.h"
#include "export/command/disassembly/groups.h"
#include "export/command/disassembly/listing.h"
#include "export/profile/totals.h"

struct shown_block {
    uint32_t block;
    uint32_t version; /* Compilations that differ are shown apart, the hottest first. */

    uint64_t cpu_ns;    /* In its own code. */
    uint64_t callee_ns; /* In helpers and native code that it called. */
    struct span links, callees;
};

/* A way from one block to another. */
struct link {
    uint32_t from, to; /* In `blocks`. `to` is NONE for a way out of the method. */
    uint64_t taken;
    bool counted;  /* `taken` is known. */
    bool inferred; /* From the machine code and the runs, for want of edges. */
};

struct callee {
    uint32_t from; /* In `blocks`. */
    uint32_t method;
    uint64_t calls;
};

/* For one of the listing's steps. */
struct step_note {
    int64_t address;
    const uint8_t *bytes;
    uint64_t taken;
    bool counted, inferred; /* As for a link, where it is a conditional branch. */
};

struct annotation {
    const struct profile *profile;
    uint32_t method;
    bool by_offset; /* A simulator's fragments, which together make one version. */
    uint32_t versions;
    ARRAY(struct shown_block) blocks;
    uint32_t *shown_at; /* By the profile's block. */
    ARRAY(struct link) links;
    ARRAY(struct callee) callees;
    struct step_note *steps;
    uint64_t hottest; /* The most instructions that one block executed. */

    struct totals totals;
    struct groups exits; /* By block. */
    struct decoder decoder;
    struct listing listing;
};

void annotation_build(struct annotation *annotation, const struct profile *profile, uint32_t method);
void annotation_free(struct annotation *annotation);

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

text_id annotation_source(const struct annotation *annotation, uint32_t shown);

/* Call for each of a block's steps, in order. */
void annotation_write_step(struct annotation *annotation, struct sink *out, const struct walk *walk);

#endif
