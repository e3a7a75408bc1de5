/*
 * Represents an emulated program's code as iprof blocks, and counts each as it starts. The QEMU and Unicorn
 * adapters share this.
 *
 * Each function is one compilation, which gains blocks as the emulator meets them. Its first block is empty,
 * and counts entries. The others end at a branch but not at a branch's target, so they overlap. The tag
 * "emulated" has them cut into basic blocks when the profile is written.
 */
#ifndef JIT_HOOKS_ADAPTERS_GUEST_BLOCKS_H
#define JIT_HOOKS_ADAPTERS_GUEST_BLOCKS_H

#include "export/base/decode.h"
#include "export/base/lookup.h"
#include "jit-hooks/adapters/guest/image.h"

#include <pthread.h>

enum block_role {
    ROLE_INNER,   /* Within a named function. */
    ROLE_ENTRY,   /* At the start of one. */
    ROLE_UNNAMED, /* In code without symbols, where any block may be an entry. */
    ROLE_STUB,    /* In a PLT stub. A call's arc skips it and goes to the real callee. */
};

/* A block's calls to one place. It never changes. */
struct call_site {
    const struct block *callee;
    struct call_site *earlier;
    iprof_site_id id;       /* 0 if arcs are off. */
    iprof_block_id entries; /* The callee's function's. */
};

struct block {
    /* What counting reads comes first, in one cache line. */
    iprof_block_id id;
    uint16_t instructions;
    uint8_t role, branch;
    struct guest_function *function;
    _Atomic(struct call_site *) sites; /* The latest first. */
    _Atomic uint32_t names_seen;       /* The edition of a JIT's names that `renamed` is from. */
    atomic_bool handles_signals;
    bool links;       /* It ends in a call. */
    bool calls_entry; /* It always ends in a call to the start of a named function. */
    bool stays;       /* It ends in a jump that, taken or not, enters no function. */
    bool awaits_name; /* It is on the list of anonymous blocks that a JIT may yet name. */

    _Atomic(struct block *) renamed; /* For generated code: the copy to count in its place, or NULL. */
    uint64_t address, target;
    uint32_t offset;
    uint16_t size;
    uint8_t isa;
    uint8_t bytes[]; /* The code, and then the size of each instruction. */
};

/* Adjacent instructions of one function. */
struct guest_piece {
    struct image *image;
    struct guest_function *function;
    uint64_t bias; /* Where the image is loaded, less its own addresses. */
    iprof_isa isa;
    const struct guest_instruction *instructions;
    uint32_t count;
};

/* One address space. */
struct guest {
    pthread_mutex_t lock;
    bool arcs;
    bool skips_lines; /* DWARF is not read. */
    bool signals;     /* Control is only ever interrupted by a marked handler, and guest_resume() follows. */
    ARRAY(struct block *) blocks;
    struct lookup index;
    ARRAY(iprof_method_id) compilations;
    ARRAY(char *) chunks; /* Blocks and call sites are packed in these. */
    size_t spare_bytes;   /* In the last. */
};

enum {
    NESTED_INTERRUPTS = 8
};

struct guest_cpu {
    uint64_t *counters;
    struct block *last; /* Never NULL. */

    /* An emulator that can only add inline records blocks in these two; see guest_catch_up(). */
    struct block *calling; /* Has just ended in a call to an entry; or NULL. */
    uint64_t returns;      /* Since `last`. */

    struct guest *guest;
    unsigned depth;
    struct block *interrupted[NESTED_INTERRUPTS]; /* A ring of what ran before each signal or interrupt. */
};

/* Stands for no block. Its id is 0, so it must not be counted. */
extern struct block no_block;

/* With the lock held: memory that lasts until guest_free(), or NULL. */
void *guest_allocate(struct guest *guest, size_t size);

/* Finds the block, or registers it. NULL, with the profile marked, if that fails. */
struct block *guest_block(struct guest *guest, const struct guest_piece *piece);

/* The same for a block's first instructions, up to and including the one at `address`. NULL if none is there.
 */
struct block *guest_block_until(struct guest *guest, const struct block *block, uint64_t address);

/* The same for a block whose code has come to be part of another function. Its image has no bias. */
struct block *guest_block_in(struct guest *guest, const struct block *block, struct guest_function *function);

/* Whether `from` could have passed control to `to`. If not, a signal, an interrupt or a thread began there.
 */
bool guest_leads_to(const struct block *from, const struct block *to);

/* Retires every function, so that its counters can be used again. */
void guest_free(struct guest *guest);

/* Brings `last` up to date. Of a block that returned, it matters only that it did. */
static inline void guest_catch_up(struct guest_cpu *cpu)
{
    struct block *before = cpu->returns ? &no_block : cpu->last;

    cpu->last = cpu->calling ? cpu->calling : before;
    cpu->calling = NULL;
    cpu->returns = 0;
}

/* The CPU is back from a signal handler. */
void guest_resume(struct guest_cpu *cpu);

/*
 * The slow path of the functions below: it works out how control arrived, and counts the call and the block.
 */
void guest_arrive(struct guest_cpu *cpu, struct block *block);

/*
 * There is one function for each role. Call it as the block starts, with this thread in the CPU's context. No
 * signal handler counts in that context, so a plain add is safe.
 */

static inline void guest_count_stub(struct guest_cpu *cpu, struct block *block)
{
    cpu->counters[block->id]++;
}

static inline void guest_count_inner(struct guest_cpu *cpu, struct block *block)
{
    cpu->counters[block->id]++;
    cpu->last = block;
}

static inline void guest_count_entry(struct guest_cpu *cpu, struct block *block)
{
    const struct call_site *site =
        atomic_load_explicit(&cpu->last->sites, memory_order_acquire); /* Pairs with add_site(). */

    if (!site || site->callee != block) {
        guest_arrive(cpu, block);
        return;
    }
    if (site->id)
        cpu->counters[site->id]++;
    cpu->counters[site->entries]++;
    guest_count_inner(cpu, block);
}

static inline void guest_count_unnamed(struct guest_cpu *cpu, struct block *block)
{
    if (cpu->last->function == block->function)
        guest_count_inner(cpu, block);
    else
        guest_arrive(cpu, block);
}

static inline void guest_count(struct guest_cpu *cpu, struct block *block)
{
    if (block->role == ROLE_INNER)
        guest_count_inner(cpu, block);
    else if (block->role == ROLE_ENTRY)
        guest_count_entry(cpu, block);
    else if (block->role == ROLE_UNNAMED)
        guest_count_unnamed(cpu, block);
    else
        guest_count_stub(cpu, block);
}

#endif
