/*
 * Keyed counters are those whose keys appear only at run time: indirect calls, call stacks and time samples.
 * This file says what they mean, and turns them into rows of a profile.
 */
#ifndef EXPORT_STORE_KEYED_H
#define EXPORT_STORE_KEYED_H

#include "export/store/build.h"

/*
 * What each kind's id and key hold. A callee is a helper's id or a method's identity. Where an entry uses
 * both of its values, raw counts list the second under the next kind.
 */
enum keyed_kind {
    PLAIN_COUNTER,
    KEYED_INDIRECT_CALLS, /* The calling block; the callee. */
    KEYED_CPU_NS, /* A block, a method's identity or 0; 0 for its own code, a helper, or keyed_native(). */
    KEYED_SAMPLES,
    KEYED_WALL_NS, /* A block or 0; a helper. */
    KEYED_FRAME,   /* Entries of a call stack. The callee, or 0 for the host; keyed_path() of its caller. */
    KEYED_FRAME_INSTRUCTIONS,
    KEYED_OBJECT_PATH, /* Always zero. An ELF file's number; a piece of its path, below the piece's position.
                        */
    KEYED_TOTAL,       /* Of a pooled thread. 0; an enum thread_total. */

    /* Only the host's shards have these. */
    KEYED_EVER_ENTERED, /* Always zero. A callee; 0. */
    KEYED_OPEN_FRAME,   /* A table's first entry. Its value is the index of the current call stack's entry. */
};

static inline bool keyed_is_reported(uint64_t tag)
{
    return tag && TAG_KIND(tag) < KEYED_EVER_ENTERED;
}

/* The counter that a tag names, or 0. Such a tag has to follow the counter when that is archived. */
static inline uint32_t tag_counter(uint64_t tag)
{
    return TAG_KIND(tag) <= KEYED_WALL_NS && TAG_ID(tag) < ID_MAKE(ID_METHOD, 0) ? (uint32_t)tag : 0;
}

static inline bool callee_is_helper(uint64_t callee)
{
    return ID_CLASS(callee) == ID_HELPER;
}

/* A hash that names a call stack. The host's own is 0. */
static inline uint64_t keyed_path(uint64_t caller_path, uint64_t callee)
{
    return callee ? hash_bytes(&callee, sizeof callee, caller_path) : 0;
}

enum {
    OBJECT_NUMBER_MASK = (1 << 30) - 1,
    OBJECT_PIECE_BYTES = 7,
    OBJECT_MOST_PIECES = 256
};

#define NO_THREAD_KEY ((uint64_t)1 << 32) /* Time that no attached thread accounts for. */
#define NATIVE_BIT ((uint64_t)1 << 63)
#define NATIVE_JUMPED_BIT ((uint64_t)1 << 62) /* It may have been reached by a helper's tail call. */

/* Native code at an address in an ELF file. File 0 is unknown code. */
static inline uint64_t keyed_native(uint32_t object, uint32_t address)
{
    return NATIVE_BIT | (uint64_t)object << 32 | address;
}

/* Appends the values of one entry. False if memory ran out. */
bool keyed_append(struct thread_counts *counts, uint64_t tag, uint64_t key, uint64_t first, uint64_t second);

/* The second value of the entry whose first this is. */
uint64_t keyed_second_value(const struct thread_counts *counts, const struct raw_count *first);

/* Where a thread's entries of one kind are. */
struct span keyed_of_kind(const struct thread_counts *counts, enum keyed_kind kind);

/* Adds a thread's keyed counters to the profile, as those of its row `thread`, which may be NONE. */
bool keyed_build(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread);
bool keyed_build_frames(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread);
bool keyed_build_times(struct profile_builder *builder, const struct thread_counts *counts, uint32_t thread);

/* With IPROF_CALLS=1: makes each instruction that ran outside any activation a root frame of its method. */
bool keyed_add_root_frames(struct profile *profile, struct error *error);

#endif
