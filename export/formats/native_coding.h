/* How profile.iprof spells numbers. docs/formats.md describes it. */
#ifndef EXPORT_FORMATS_NATIVE_CODING_H
#define EXPORT_FORMATS_NATIVE_CODING_H

#include "export/base/sink.h"

#define NATIVE_MAGIC "\x89IPROF\r\n"

enum {
    NATIVE_VERSION = 1,
    WORD_BYTES = 8,
    HEADER_BYTES = 3 * WORD_BYTES, /* The magic, the version and the file's size. */
    GROUP_VALUES = 128
};

/* Whatever is read must be followed by at least WORD_BYTES more, as a file's body is by its checksum. */
struct cursor {
    const uint8_t *at, *end;
    bool failed; /* Sticky: from then on, everything reads as zero. */
};

uint64_t native_word_get(const void *bytes);
void native_word_set(void *bytes, uint64_t word);

void number_put(struct sink *out, uint64_t number);
uint64_t number_take(struct cursor *in);

/* NULL if there are not that many. */
const void *bytes_take(struct cursor *in, uint64_t size);

/* From 1 to GROUP_VALUES values, each in as few bits as their range needs. */
void group_put(struct sink *out, const uint64_t *values, uint32_t count);

/* Returns the largest. */
uint64_t group_take(struct cursor *in, uint64_t *values, uint32_t count);

/* How many of `count` values the group that starts at `first` holds. */
static inline uint32_t group_size(uint64_t first, uint64_t count)
{
    return count - first < GROUP_VALUES ? (uint32_t)(count - first) : GROUP_VALUES;
}

#endif
