/* stb: split C source, that of Duktape, into tokens. */
#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

static char source[1500000];
static size_t source_size;

static void prepare(void)
{
    source_size = read_input("/usr/share/duktape/duktape.c", source, sizeof source - 1);
}

static uint64_t run_round(void)
{
    uint64_t digest = 0;
    char strings[4096];
    stb_lexer lexer;

    stb_c_lexer_init(&lexer, source, source + source_size, strings, sizeof strings);
    while (stb_c_lexer_get_token(&lexer))
        digest = digest * 31 + (uint64_t)lexer.token;
    return digest;
}
