/* Machine code, written in hexadecimal. */
#ifndef TESTS_CODE_HEX_H
#define TESTS_CODE_HEX_H

#include <stdint.h>
#include <stdlib.h>

/* Returns the number of bytes. Spaces are ignored. */
static inline uint32_t from_hex(uint8_t *bytes, const char *hex)
{
    uint32_t size = 0;

    for (; *hex; hex += *hex == ' ' ? 1 : 2)
        if (*hex != ' ')
            bytes[size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    return size;
}

#endif
