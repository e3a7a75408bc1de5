/* Tallies are counts whose keys appear only at run time: indirect calls, time samples and call stacks. */
#ifndef EXPORT_STORE_KEYED_H
#define EXPORT_STORE_KEYED_H

#include "export/store/build.h"

/* What an entry's `id` and `key` hold. Rows are added and subtracted by these keys. */
enum keyed_kind {
    KEYED_INDIRECT_CALLS = PLAIN_COUNTER + 1, /* The calling block; the callee's id. */

    KEYED_FRAME, /* Entries. The method, or 0 for the host; the keyed_path() of its caller, or 0. */
    KEYED_FRAME_INSTRUCTIONS,
    KEYED_EVER_ENTERED, /* Always zero, and of use only to the host. The method; 0. */

    /* The host's addresses: of the first entry's value, and as its value, of the KEYED_FRAME that counter 0
     * is owed to. */
    KEYED_OPEN_FRAME, /* It is in no row. */

    KEYED_CPU_NS, /* The block or method, or 0; 0 for its own code, a helper's id, or keyed_native(). */
    KEYED_SAMPLES,
    KEYED_WALL_NS, /* The block or 0; the helper's id. */

    /* Always zero. An ELF file's number; a piece of its path, below the piece's position in the top byte. */
    KEYED_OBJECT_PATH,
    KEYED_LASTING_OBJECT_PATH, /* A copy that is never archived, for the samples that are not. */
};

/* How many entries, of consecutive kinds, are written together. */
static inline unsigned keyed_width(enum keyed_kind kind)
{
    return kind == KEYED_FRAME || kind == KEYED_CPU_NS || kind == KEYED_OBJECT_PATH ? 2 : 1;
}

/* Names a call stack. */
static inline uint64_t keyed_path(uint64_t caller_path, uint32_t method)
{
    return hash_bytes(&method, sizeof method, caller_path);
}

enum {
    OBJECT_NUMBER_MASK = (1 << 30) - 1,
    OBJECT_PIECE_BYTES = 7,
    OBJECT_MOST_PIECES = 256
};

#define NO_THREAD_KEY ((uint64_t)1 << 32) /* Time that no attached thread periods for. */
#define NATIVE_BIT ((uint64_t)1 << 63)
#define NATIVE_JUMPED_BIT ((uint64_t)1 << 62) /* It may have been reached by a helper's tail call. */

/* Native code at an address in an ELF file. File 0 is unknown code. */
static inline uint64_t keyed_native(uint32_t object, uint32_t address)
{
    return NATIVE_BIT | (uint64_t)object << 32 | address;
}

/* Adds a row's tallies to the profile, and to the totals of `thread` unless that is NONE. */
bool keyed_build(struct profile_builder *builder, const struct thread_counts *row, uint32_t thread);

/* With IPROF_CALLS=1: makes each instruction that ran outside any activation a root frame of its method. */
bool keyed_finish(struct profile *profile, struct error *error);

/*
 * When retired methods are archived, so are all tallies, since they may name one. The exceptions are those
 * that need a row of a compilation that is not retired, which this picks out.
 */
bool keyed_needs_live_shape(const struct catalog *catalog, const struct raw_count *tally);

/* ---- Parts of keyed_build() ---- */

/* Where a row's entries of one kind are. */
struct span keyed_of_kind(const struct thread_counts *row, enum keyed_kind kind);

/* The value of the entry that was written with this one, as the second of two. */
uint64_t keyed_second_value(const struct thread_counts *row, const struct raw_count *first);

bool keyed_build_frames(struct profile_builder *builder, const struct thread_counts *row, uint32_t thread);
bool keyed_build_times(struct profile_builder *builder, const struct thread_counts *row, uint32_t thread);

#endif
