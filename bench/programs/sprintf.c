/* stb: format integers, strings and floating-point numbers. */
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

static void prepare(void)
{
}

static uint64_t run_round(void)
{
    /* It reads strings a word at a time, so their alignment must not be left to each linker. */
    static _Alignas(16) const char words[][12] = {"a", "method", "basic block", "helper"};
    static _Alignas(16) const char format[] = "row %d: %-12s %8u %#x %.3f %g";
    uint64_t seed = 1, digest = 0;
    char line[256];

    for (int i = 0; i < 12000; i++) {
        uint32_t number = random_below(&seed, 1U << (1 + i % 30));
        int size = stbsp_snprintf(line, sizeof line, format, i, words[number % 4], number, number,
                                  number / 7.0, 1e3 / (number + 1.0));

        digest += digest_of(line + size - 1, 1) + (uint64_t)size;
    }
    return digest;
}
