/* A profile's texts, and its lookups by identity. For the model's own files, its reader and its merger. */
#ifndef EXPORT_PROFILE_MODEL_INDEX_H
#define EXPORT_PROFILE_MODEL_INDEX_H

#include "export/base/lookup.h"
#include "export/profile/model/schema.h"

struct text {
    const char *bytes;
    uint64_t hash;
    uint32_t size;
    bool declared, noted; /* It is in profile.declared_opcodes; it is in profile.notes. */
};

/*
 * A hash table over one array's rows. They are added only when it is searched, so a profile that is only read
 * never pays for one.
 */
struct finder {
    struct lookup lookup;
    uint32_t entered;
    uint32_t measured;             /* Rows that `largest` covers. */
    uint64_t largest[MOST_FIELDS]; /* The largest value so far of each field of the key. */
};

struct profile_index {
    ARRAY(struct text) texts; /* The first is "". */
    ARRAY(char *) chunks;
    char *spare; /* The unused end of a chunk. */
    size_t spare_bytes;
    ARRAY(uint64_t) words;         /* Scratch for digests. */
    ARRAY(uint64_t) inline_hashes; /* Of the first rows of profile.inlines, each with its callers. */
    struct finder text_finder, finders[TABLE_COUNT];
    ARRAY(uint32_t) text_ranks; /* Out of date unless there is one for each text. */
};

/* Made on first use. NULL if memory ran out. */
struct profile_index *index_of(struct profile *profile);
void index_free(struct profile_index *index);

/* Sets `out_of_memory` and returns NONE. */
uint32_t index_fail(struct profile *profile);

/* Adds a text that the caller knows to be new, non-empty and free of NULs. 0 if memory ran out. */
text_id index_add_text(struct profile *profile, const char *bytes, size_t size);

/* profile_note() and profile_declare_opcode(), for a text that is interned already. */
void index_note(struct profile *profile, text_id text);
text_id index_declare_opcode(struct profile *profile, text_id text);

/*
 * Merges the source, tags and address of `method` into the method at `index`, in a way that does not depend
 * on which came first.
 */
void index_describe_method(struct profile *profile, uint32_t index, const struct profile_method *method);

/* Of two texts that should agree, the non-empty one that sorts first. */
text_id index_choose_text(const struct profile *profile, text_id a, text_id b);

/* Gives the profile's unit to each method that has none, unless that would make two rows of one method. */
void index_settle_units(struct profile *profile);

static inline uint32_t index_text_count(const struct profile *profile)
{
    return profile->index ? profile->index->texts.count : 1;
}

/* The hash of the text's bytes, which is the same in every profile. */
static inline uint64_t index_text_hash(const struct profile *profile, text_id text)
{
    return text ? profile->index->texts.at[text].hash : 0;
}

#endif
