/* PCRE2, without its JIT: compile patterns, and find each match of them in C source, that of Duktape. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

static const char *const patterns[] = {"\\b(?:if|for|while)\\s*\\(([^()]|\\((?1)*\\))*\\)",
                                       "(?i)\\b[a-z_]\\w*(?=\\s*\\()",
                                       "/\\*.*?\\*/",
                                       "(?m)^#\\s*(define|undef)\\s+(\\w+)",
                                       "\\b(0x[[:xdigit:]]+|\\d+)[UL]*\\b",
                                       "\\b(\\w+)\\W+\\1\\b"};
static unsigned char source[412000];
static size_t source_size;

static void prepare(void)
{
    source_size = read_input("/usr/share/duktape/duktape.c", source, sizeof source);
}

static uint64_t run_round(void)
{
    pcre2_match_data *match = pcre2_match_data_create(8, NULL);
    PCRE2_SIZE *span = pcre2_get_ovector_pointer(match), where;
    uint64_t digest = 0;
    int error;

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        pcre2_code *code =
            pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, 0, &error, &where, NULL);

        for (size_t at = source_size - 12000;
             pcre2_match(code, source, source_size, at, 0, match, NULL) > 0;) {
            at = span[1];
            digest = digest * 31 + at;
        }
        pcre2_code_free(code);
    }
    pcre2_match_data_free(match);
    return digest;
}
