/* Data in an instrumented module that says, once it is linked, where its functions and blocks are. */
#ifndef JIT_HOOKS_ADAPTERS_LLVM_MAP_H
#define JIT_HOOKS_ADAPTERS_LLVM_MAP_H

#include "jit-hooks/adapters/llvm/body.h"

/* The start of a block's code, or with block 0 the end of a section's. */
struct map_mark {
    int32_t distance; /* From this field. 0 ends the list. */
    iprof_block_id block;
};

struct map_function {
    const void *address; /* NULL if nothing needs it. */
    uint32_t id;
    iprof_block_id entry; /* 0 for a helper. */
};

struct module_map {
    _Atomic uint32_t registered; /* Its addresses are known to the indirect call hook. */
    uint32_t count;
    const struct map_mark *marks; /* NULL unless time is sampled. */
    struct map_function functions[];
};

/* A call through this entry to `target` adds to `site`. Each is written once, and `target` last. */
struct call_cache_entry {
    _Atomic(const void *) target;
    iprof_site_id site;
    _Atomic bool claimed;
};

/* Declares job->map, once the callees are known. */
void map_begin(struct job *job);

/* Marks the start of a piece's code, at the builder's position. The mark itself takes no bytes there. */
void map_mark(struct job *job, const struct body *body, uint32_t piece);

/* Fills the map in. False if memory ran out, which leaves it empty. */
bool map_end(struct job *job);

/* In loaded.c. Registers the helper that stands for unknown targets, which the hook could not do safely. */
void loaded_expect_indirect_calls(void);

#endif
