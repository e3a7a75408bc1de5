/* How profile.iprof spells numbers. docs/formats.md describes it. */
#ifndef EXPORT_PROFILE_NATIVE_CODING_H
#define EXPORT_PROFILE_NATIVE_CODING_H

#include "export/base/array.h"
#include "export/base/sink.h"

#include <endian.h>

#define NATIVE_MAGIC "\x89IPROF\r\n"

enum {
    NATIVE_VERSION = 2,
    WORD_BYTES = 8,
    HEADER_BYTES = 3 * WORD_BYTES, /* The magic, the version and the file's size. */
    GROUP_VALUES = 128
};

/* Whatever is read must be followed by at least WORD_BYTES more, as a file's body is by its checksum. */
struct cursor {
    const uint8_t *at, *end;
    bool failed; /* Sticky: from then on, everything reads as zero. */
};

static inline uint64_t native_word_get(const void *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

void native_word_set(void *bytes, uint64_t word);

void number_put(struct sink *out, uint64_t number);
uint64_t number_take(struct cursor *in);

/* NULL if there are not that many. */
const void *bytes_take(struct cursor *in, uint64_t size);

/* From 1 to GROUP_VALUES values, each in as few bits as their range needs. */
void group_put(struct sink *out, const uint64_t *values, uint32_t count);

struct group {
    const uint8_t *bytes;
    uint64_t least, mask, bits;
};

/* False if it is malformed, or holds a value above `most`. */
bool group_take(struct cursor *in, struct group *group, uint32_t count, uint64_t most);

static inline uint64_t group_value(const struct group *group, size_t index)
{
    size_t bit = index * group->bits;

    return group->least + (native_word_get(group->bytes + bit / 8) >> bit % 8 & group->mask);
}

/* How many of `count` values the group that starts at `first` holds. */
static inline uint32_t group_size(uint64_t first, uint64_t count)
{
    return (uint32_t)MIN(count - first, GROUP_VALUES);
}

#endif
