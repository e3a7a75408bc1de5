/* A class file's big-endian numbers. A reader remembers that it ran past its end, and gives zeros from then
 * on. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_BYTES_H
#define JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_BYTES_H

#include "export/base/sink.h"

struct byte_reader {
    const uint8_t *at; /* NULL stands for something that is absent. */
    size_t left;
    bool failed;
};

/* Splits off the next `size` bytes. */
static inline struct byte_reader read_bytes(struct byte_reader *in, uint64_t size)
{
    if (size > in->left || !in->at) {
        *in = (struct byte_reader){in->at, 0, true};
        return *in;
    }
    in->at += size;
    in->left -= size;
    return (struct byte_reader){in->at - size, size, false};
}

static inline uint32_t read_number(struct byte_reader *in, size_t size)
{
    struct byte_reader bytes = read_bytes(in, size);
    uint32_t number = 0;

    for (size_t i = 0; i < bytes.left; i++)
        number = number << 8 | bytes.at[i];
    return number;
}

static inline uint8_t read_u1(struct byte_reader *in)
{
    return (uint8_t)read_number(in, 1);
}

static inline uint16_t read_u2(struct byte_reader *in)
{
    return (uint16_t)read_number(in, 2);
}

static inline uint32_t read_u4(struct byte_reader *in)
{
    return read_number(in, 4);
}

/* What has been read since `start`. */
static inline struct byte_reader read_since(const struct byte_reader *in, const uint8_t *start)
{
    return (struct byte_reader){start, (size_t)(in->at - start), in->failed};
}

static inline bool read_to_end(const struct byte_reader *in)
{
    return !in->failed && !in->left;
}

/* Overwrites a number in a sink that is in memory. */
static inline void patch_number(struct sink *out, size_t position, size_t size, size_t number)
{
    for (size_t i = 0; i < size && !out->error; i++)
        out->bytes[position + i] = (char)(number >> 8 * (size - 1 - i));
}

static inline void write_number(struct sink *out, size_t size, size_t number)
{
    if (sink_reserve(out, size)) {
        patch_number(out, out->size, size, number);
        out->size += size;
    }
}

static inline void write_u1(struct sink *out, size_t number)
{
    write_number(out, 1, number);
}

static inline void write_u2(struct sink *out, size_t number)
{
    write_number(out, 2, number);
}

static inline void write_u4(struct sink *out, size_t number)
{
    write_number(out, 4, number);
}

static inline void write_bytes(struct sink *out, struct byte_reader bytes)
{
    sink_bytes(out, bytes.at, bytes.left);
}

/* Begins an attribute. Pass the result to end_attribute(), which fills in the length. */
static inline size_t begin_attribute(struct sink *out, uint16_t name)
{
    write_u2(out, name);
    write_u4(out, 0);
    return out->size;
}

static inline void end_attribute(struct sink *out, size_t start)
{
    patch_number(out, start - 4, 4, out->size - start);
}

#endif
