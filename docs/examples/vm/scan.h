/* Splits a program's text into tokens. */
#ifndef SCAN_H
#define SCAN_H

#include "vm.h"

struct token {
    enum {
        TOKEN_END,
        TOKEN_NAME,
        TOKEN_KEYWORD,
        TOKEN_NUMBER,
        TOKEN_SYMBOL
    } kind;
    char text[64]; /* In lower case. */
    value number;
    uint32_t line;
};

extern struct token token, previous; /* The next to be parsed, and the one before it. */

void scan_file(const char *path);
void advance(void);

/* Each steps over the token if it is the one named. */
bool take(const char *text);
void expect(const char *text);
struct token expect_name(const char *what);

_Noreturn void expected(const char *what);

#endif
