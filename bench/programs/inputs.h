/* Inputs for the programs, and a cheap digest of their outputs. */
#ifndef BENCH_PROGRAMS_INPUTS_H
#define BENCH_PROGRAMS_INPUTS_H

#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* RGB with gradients, edges and grain, as a photograph has. */
static inline void paint(unsigned char *pixels, unsigned width, unsigned height)
{
    uint64_t seed = 1;

    for (unsigned y = 0; y < height; y++)
        for (unsigned x = 0; x < 3 * width; x++)
            *pixels++ = (unsigned char)(x / 3 * (x % 3 + 1) / 2 + y + (x / 48 + y / 16) % 2 * 60 +
                                        random_below(&seed, 4));
}

/* Up to `room` bytes of a file. */
static inline size_t read_input(const char *path, void *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");

    if (!file) {
        perror(path);
        exit(1);
    }
    room = fread(bytes, 1, room, file);
    fclose(file);
    return room;
}

static inline uint64_t digest_of(const void *bytes, size_t size)
{
    uint64_t digest = size;

    for (size_t i = 0; i < size; i += 61)
        digest = digest * 31 + ((const unsigned char *)bytes)[i];
    return digest;
}

#endif
