/*
 * The profile model. Every reader produces it, every analysis maps it to itself, every writer consumes it.
 *
 * It is a set of flat arrays whose rows refer to each other by index (NONE where there is no such row).
 * Nothing in it is a run-time id or address. A zeroed profile is empty and valid.
 */
#ifndef EXPORT_PROFILE_MODEL_PROFILE_H
#define EXPORT_PROFILE_MODEL_PROFILE_H

#include "export/base/array.h"
#include "export/base/error.h"
#include "export/base/hash.h"

typedef uint32_t text_id; /* An interned string; 0 is "". */
typedef __int128 cost;    /* A Callgrind cost, which may be negative. Its magnitude is below 2^64. */

enum method_kind {
    METHOD_GENERATED, /* The VM's code, or a function in a Callgrind file. */
    METHOD_HELPER,
    METHOD_NATIVE, /* Other native code: a symbol that time samples landed in, or profile_interpreter(). */
};

/* Anything that can be called. Identity: kind, module, name, tier and unit; without blocks, also source. */
struct profile_method {
    enum method_kind kind;
    text_id module, name, tier;
    text_id source, tags;
    uint64_t file_address; /* In its ELF file, or 0. */
    text_id unit; /* What its instructions are. 0: the profile's. Always 0 unless it is METHOD_GENERATED. */
};

/* A function that was inlined at one call. A caller precedes its callees. Methods share these rows. */
struct profile_inline {
    uint32_t caller;          /* Another of these rows, or NONE for the method itself. */
    text_id function, source; /* Its name, and the file that it is written in (0: its caller's). */
    uint32_t call_line;       /* In the caller; 0 if not given. */
};

enum shape_flag {
    /*
     * A thread may have been part-way through its planned code when counting began or ended, so each block
     * may be off by one for each activation that was open at each of those boundaries.
     */
    SHAPE_ESTIMATE = 1,
    SHAPE_CODE_VARIES = 2, /* The compilations' machine code differed, and one copy stands for all. */
    SHAPE_FRAGMENT = 4, /* It starts in mid-method, so its first block is no entry. Part of its identity. */
    SHAPE_EDGES_ESTIMATE =
        8, /* Its blocks are exact, but unfinished activations may have put its edges off. */
};

/*
 * All the compilations of a method that have the same source, blocks, sites, edges, locations and sizes of
 * code. Its rows in each of those arrays are contiguous. The first block is the entry. Exits and links may
 * come late, so they play no part.
 */
struct profile_shape {
    uint32_t method;
    text_id source; /* The file that these compilations named; profile_shape_end() makes 0 the method's. */
    uint32_t bytecode_size;
    struct span blocks, sites, edges, codes, locations;
    uint32_t flags;
    uint64_t compilations;
    struct digest digest; /* With `method` and `source`, its identity. Set by profile_shape_end(). */
};

struct profile_block {
    uint32_t shape;
    uint32_t instructions; /* Per run, when no exit is taken. */
    uint32_t offset;       /* NONE if not given. */
    uint32_t line;         /* 0 if not given. */
    text_id source;        /* 0: the shape's. */
    struct span opcodes;   /* In profile.opcodes: the name of each instruction's opcode, in order. */
    uint64_t runs;
};

/*
 * The source position of a block's instructions from number `first` on, up to its next location. Those before
 * its first location are at the block's own line. A shape's locations are in strictly ascending order of
 * block and then `first`, which is below the block's size or else 0.
 */
struct profile_location {
    uint32_t block, first;
    uint32_t inlined; /* In profile.inlines, which gives the file; NONE for the block's own file. */
    uint32_t line;    /* 0 if not known. */
};

/* A way out of a block before its end. Every field but `taken` is its identity: see profile_find_exit(). */
struct profile_exit {
    uint32_t block;
    uint32_t executed;   /* Instructions of the block that ran. */
    uint32_t code_bytes; /* Bytes of the block's code that ran, or NONE if not given. */
    uint64_t taken;
    text_id reason;   /* 0 if not given. */
    uint32_t inlined; /* As in a location. */
    uint32_t line;    /* With 0 here and NONE above, it is where the last instruction that ran is. */
    uint32_t target;  /* A method or profile_interpreter(); NONE if not given. */
};

/* A direct call to a helper or method. */
struct profile_site {
    uint32_t block;
    uint32_t callee; /* A method. */
    uint32_t at;     /* The instruction that always makes the call, or NONE if it had its own counter. */
    uint64_t calls;  /* Filled in either way. */
};

struct profile_edge {
    uint32_t from, to; /* Blocks of one shape. */
    uint64_t taken;
};

/* A piece of a block's machine code. A block's pieces are adjacent rows, in the order that they run. */
struct profile_code {
    uint32_t block;
    uint32_t isa;      /* An iprof_isa other than IPROF_ISA_HOST. */
    int64_t offset;    /* From the first byte that the VM handed over for this method. */
    struct span bytes; /* In profile.code_bytes. */
};

enum count_kind {
    COUNT_BLOCK,
    COUNT_EXIT,
    COUNT_SITE,
    COUNT_EDGE,
    COUNT_KINDS
};

/* One thread's part of a block's runs, an exit's or edge's `taken`, or a site's calls. Never zero. */
struct profile_thread_count {
    enum count_kind kind;
    uint32_t index;
    uint64_t count;
};

/* A thread or context. Identity: `serial` if that is not 0, else the name. */
struct profile_thread {
    text_id name;
    bool pooled;     /* Its totals are exact, but some of its `counts` were pooled with other threads'. */
    uint64_t serial; /* 0 except within a store, where names are not yet final or unique. */
    uint64_t block_runs, instructions, helper_calls;
    ARRAY(struct profile_thread_count) counts; /* At most one per kind and index, in any order. */
};

/* In the rows below, the fields before the blank line are the key, and those after it are sums. */

/* Calls that no site accounts for: indirect ones, and all those of a Callgrind file. */
struct profile_call {
    uint32_t thread, caller, callee;
    text_id source;
    uint32_t line;
    uint64_t address; /* Of a Callgrind position; otherwise the calling block's offset, or 0. */

    uint64_t calls;
    uint32_t costs; /* Inclusive: the first of its values in profile.costs. */
};

/* Time in generated code (`callee` is NONE), or in a helper or native code that it called. */
struct profile_time {
    uint32_t thread;
    uint32_t method; /* NONE for native code that no generated code called. */
    uint32_t block;  /* NONE if only the method is known. */
    uint32_t callee;

    uint64_t cpu_ns, samples; /* Sampled, so estimates. */
    uint64_t wall_ns;         /* From the helper enter and leave hooks, so exact. */
};

/* One call stack, from IPROF_CALLS=1. A parent precedes its children. */
struct profile_frame {
    uint32_t thread, parent, method;

    uint64_t entries;
    uint64_t instructions; /* Executed in `method` itself with this stack. */
};

/* Runs that reached a block's end and went on to other code. Links from exits are in profile.exits. */
struct profile_link {
    uint32_t thread; /* Or NONE if they are not split by thread, which leaves them out of any one thread's. */
    uint32_t block;
    uint32_t target; /* A method or profile_interpreter(). */

    uint64_t taken; /* The compilation's runs of the block, less the exits that it took there. */
};

/* A named statistic. One that stayed at 0 still has a row, so that it is listed. */
struct profile_stat {
    uint32_t thread; /* Or NONE, as for a link. */
    text_id name;

    uint64_t count;
};

/* A Callgrind file's self cost at one place. */
struct profile_position {
    uint32_t thread, method;
    text_id source;
    uint32_t line;
    uint64_t address;

    uint32_t costs; /* The first of its values in profile.costs. */
};

/* A Callgrind file's jump between two positions. */
struct profile_jump {
    uint32_t from, to;

    uint64_t executed, taken;
};

/* What ran during one interval of IPROF_INTERVAL. */
struct profile_tick {
    uint64_t start_ms, end_ms; /* Since the run began. */
    uint32_t method;           /* NONE for all the methods that have no row in this interval. */

    uint64_t block_runs, instructions, helper_calls;
};

enum profile_flag {
    PROFILE_INCOMPLETE = 1, /* Counts were lost or could have been; `notes` says how. */
    PROFILE_ABNORMAL = 2,   /* The process did not shut down normally. */
    PROFILE_LIVE = 4,       /* Read from a process that is still running. */
    PROFILE_DUMP = 8,       /* One phase, whose counts are also in the profile with the same `whole`. */
    PROFILE_TIMED = 16,     /* IPROF_TIME=1. */
    PROFILE_STACKS = 32,    /* IPROF_CALLS=1 in every run, so `frames` accounts for every instruction. */
    PROFILE_OUTERMOST_COSTS = 64, /* A call to a method that was active already has no recorded cost. */
    PROFILE_GUESSED_COSTS = 128,  /* The calls' costs were made up for a viewer, and are to be ignored. */
    PROFILE_MIDWAY = 256,         /* Counting began or resumed while methods may have been active. */
};

struct profile {
    text_id program, label;
    text_id unit; /* Of each method that gives none. It may be set at any time. */
    uint32_t flags;
    uint64_t runs; /* How many were summed. */
    /*
     * A random id for one process's counts between two zeroings, by which a run that is among the inputs
     * twice is recognized. 0 once runs are merged.
     */
    uint64_t whole;
    ARRAY(uint64_t) members; /* Once runs are merged, the `whole` of each that was not a dump. */
    uint64_t launch; /* A random id that all the processes forked from one launch share; 0 if not known. */
    ARRAY(uint64_t) launches; /* In place of `launch`, in a sum of several: each once, in ascending order. */
    ARRAY(text_id) notes;     /* Sentences that every report repeats. */
    ARRAY(text_id) events;    /* The names of the stored measures. Read them through measure.h. */

    ARRAY(struct profile_method) methods;
    ARRAY(struct profile_inline) inlines;
    ARRAY(struct profile_shape) shapes;
    ARRAY(struct profile_block) blocks;
    ARRAY(struct profile_exit) exits;
    ARRAY(struct profile_site) sites;
    ARRAY(struct profile_edge) edges;
    ARRAY(struct profile_code) codes;
    ARRAY(struct profile_location) locations;
    ARRAY(text_id) opcodes;
    ARRAY(uint8_t) code_bytes;
    ARRAY(text_id) declared_opcodes; /* Each once, used or not. */
    ARRAY(struct profile_thread) threads;
    ARRAY(struct profile_call) calls;
    ARRAY(struct profile_time) times;
    ARRAY(struct profile_frame) frames;
    ARRAY(struct profile_position) positions;
    ARRAY(struct profile_jump) jumps;
    ARRAY(struct profile_tick) ticks;
    ARRAY(struct profile_link) links;
    ARRAY(struct profile_stat) stats;
    ARRAY(cost) costs;

    bool one_unit;      /* It was made by select_unit(): methods of any unit but `unit` count nothing. */
    bool out_of_memory; /* Sticky: a builder below failed, so the profile must be discarded. */
    struct profile_index *index; /* The texts, and lookups by identity. */
};

static inline cost cost_magnitude(cost value)
{
    return value < 0 ? -value : value;
}

/* A count that would pass 64 bits stays at this value, which therefore means "at least this many". */
#define COUNT_SATURATED UINT64_MAX

static inline uint64_t count_saturate(cost count)
{
    return count > COUNT_SATURATED ? COUNT_SATURATED : (uint64_t)count;
}

/* False if the sum passed 64 bits, and so is saturated. */
static inline bool profile_count_add(uint64_t *sum, uint64_t more)
{
    if (!__builtin_add_overflow(*sum, more, sum))
        return true;
    *sum = COUNT_SATURATED;
    return false;
}

/* How many launches the profile's runs came from, of those that said. */
static inline uint32_t profile_launch_count(const struct profile *profile)
{
    return profile->launch ? 1 : profile->launches.count;
}

/* Among one method's shapes of one source, this order is the same in every profile. */
static inline int profile_shape_order(const struct profile_shape *a, const struct profile_shape *b)
{
    return a->digest.high != b->digest.high ? COMPARE(a->digest.high, b->digest.high)
                                            : COMPARE(a->digest.low, b->digest.low);
}

static inline uint32_t profile_block_method(const struct profile *profile, uint32_t block)
{
    return profile->shapes.at[profile->blocks.at[block].shape].method;
}

void profile_free(struct profile *profile);

/* Valid until the profile is freed. */
const char *profile_text(const struct profile *profile, text_id text);

/* Every text_id is below this. */
uint32_t profile_text_count(const struct profile *profile);

/*
 * Each text's place in byte order; NULL if memory ran out. The profile keeps the answer until it gains a
 * text, so two threads must not ask at once.
 */
const uint32_t *profile_text_ranks(const struct profile *profile);

/* ---- Building. When memory runs out, each sets `out_of_memory` and returns NONE (or text 0). ---- */

text_id profile_intern(struct profile *profile, const char *text);
text_id profile_intern_bytes(struct profile *profile, const char *bytes, size_t size);

/* Adds a note, or declares an opcode, unless it is there already. */
void profile_note(struct profile *profile, const char *note);
text_id profile_declare_opcode(struct profile *profile, const char *name);

/* Finds or adds the method. Where two disagree on source, tags or address, order does not decide. */
uint32_t profile_add_method(struct profile *profile, const struct profile_method *method);

/* Finds or adds the method that stands for the interpreter, as the target of an exit or a link. */
uint32_t profile_interpreter(struct profile *profile);

/* Finds or adds the row. Add a caller's first, since `caller` is what this returned for it. */
uint32_t profile_add_inline(struct profile *profile, const struct profile_inline *inlined);

/* Finds or adds the thread, with nothing counted. A thread found by serial takes the new name. */
uint32_t profile_add_thread(struct profile *profile, text_id name, uint64_t serial);

/* Makes threads' names unique in order of serial ("vm", "vm#2", "vm#3"), and clears the serials. No row
 * moves. */
void profile_name_threads(struct profile *profile);

/*
 * To add a compilation: begin; set the shape's source, bytecode_size and flags; push its rows onto blocks,
 * sites, edges, codes, locations, opcodes and code_bytes; then end. If the method has that shape already, the
 * counts are added to it and the new rows are dropped. Returns the shape that holds them, whose rows are in
 * the same order; or NONE with `error` set if memory ran out.
 *
 * Then add its exits and links with the functions below. Its block number n is `blocks.first + n` of the
 * shape that was returned. Exits that agree share a row, even within one compilation.
 */
struct profile_shape profile_shape_begin(const struct profile *profile,
                                         uint32_t method); /* compilations: 1 */
uint32_t profile_shape_end(struct profile *profile, struct profile_shape *shape, struct error *error);

/*
 * Each finds or adds the row with the given row's key, and returns its index. A new row's sums (and costs)
 * are zero: the caller adds to them, with profile_count_add(). Rows that are known to be new may also be
 * pushed directly.
 */
uint32_t profile_find_exit(struct profile *profile, const struct profile_exit *key);
uint32_t profile_find_link(struct profile *profile, const struct profile_link *key);
uint32_t profile_find_stat(struct profile *profile, const struct profile_stat *key);
uint32_t profile_find_call(struct profile *profile, const struct profile_call *key);
uint32_t profile_find_time(struct profile *profile, const struct profile_time *key);
uint32_t profile_find_frame(struct profile *profile, const struct profile_frame *key);
uint32_t profile_find_jump(struct profile *profile, const struct profile_jump *key);
uint32_t profile_find_tick(struct profile *profile, const struct profile_tick *key);

#endif
