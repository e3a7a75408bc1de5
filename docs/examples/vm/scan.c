#include "scan.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)
#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz_"

struct token token, previous;

static char text[MAX_FILE_BYTES + 2];
static const char *at = text;
static uint32_t line = 1;

void scan_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;

    if (!file || ferror(file))
        fail(0, "%s", strerror(errno));
    fclose(file);
    if (size > MAX_FILE_BYTES)
        fail(0, "larger than %d bytes", MAX_FILE_BYTES);
    if (strlen(text) < size)
        fail(0, "has NUL bytes: save it as UTF-8 text, not UTF-16");
    for (size_t i = 0; i < size; i++)
        text[i] = (char)tolower((unsigned char)text[i]);
    if (strncmp(at, "\xEF\xBB\xBF", 3) == 0) /* A byte order mark. */
        at += 3;
    advance();
}

static void skip_space(void)
{
    while (*at == '#' || isspace((unsigned char)*at)) {
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        at += *at == '#' ? strcspn(at, "\r\n") : 1;
    }
}

static void scan_word(void)
{
    static const char *const keywords[] = {"fn", "if", "else", "while", "return", "spawn"};
    size_t length = strspn(at, LETTERS DIGITS);

    if (length >= sizeof token.text)
        fail(line, "a word is longer than %zu characters", sizeof token.text - 1);
    memcpy(token.text, at, length);
    token.kind = isdigit((unsigned char)*at) ? TOKEN_NUMBER : TOKEN_NAME;
    for (size_t i = 0; i < sizeof keywords / sizeof *keywords; i++)
        if (strcmp(token.text, keywords[i]) == 0)
            token.kind = TOKEN_KEYWORD;
    errno = 0;
    token.number = strtoull(token.text, NULL, 10);
    if (token.kind == TOKEN_NUMBER && (errno || strspn(at, DIGITS) < length))
        fail(line, "'%s' is not a decimal number below 2^64", token.text);
}

void advance(void)
{
    skip_space();
    previous = token;
    token = (struct token){.kind = *at ? TOKEN_SYMBOL : TOKEN_END, .line = line};
    if (isalnum((unsigned char)*at) || *at == '_')
        scan_word();
    else if (isgraph((unsigned char)*at))
        memcpy(token.text, at, strchr("<>=!", *at) && at[1] == '=' ? 2 : 1);
    else if (*at)
        fail(line, "byte 0x%02X is not printable ASCII, which only comments may hold", (unsigned char)*at);
    at += strlen(token.text);
}

bool take(const char *wanted)
{
    if (strcmp(token.text, wanted) != 0)
        return false;
    advance();
    return true;
}

void expected(const char *what)
{
    if (token.kind == TOKEN_END)
        fail(previous.line, "expected %s, but the file ends", what);
    fail(token.line, "expected %s, not '%s'", what, token.text);
}

void expect(const char *wanted)
{
    char quoted[16];

    snprintf(quoted, sizeof quoted, "'%s'", wanted);
    if (!take(wanted))
        expected(quoted);
}

struct token expect_name(const char *what)
{
    if (token.kind != TOKEN_NAME)
        expected(what);
    advance();
    return previous;
}
