/* Splits filter definitions into tokens, and tracks their lines and columns for error messages. */
#include "export/command/disassembly/filter/scanner.h"

#include "export/base/file.h"

#include <ctype.h>
#include <strings.h>

#define NO_BREAK_SPACE "\xc2\xa0"

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static size_t space_length(const char *text)
{
    if (*text && strchr(" \t\r\n\f\v", *text))
        return 1;
    return starts_with(text, NO_BREAK_SPACE) ? 2 : starts_with(text, BYTE_ORDER_MARK) ? 3 : 0;
}

static void advance(struct scanner *scanner, size_t length)
{
    for (const char *end = scanner->at + length; scanner->at < end; scanner->at++) {
        const char *at = scanner->at;

        if (*at == '\n' || (*at == '\r' && at[1] != '\n'))
            scanner->place = (struct text_place){scanner->place.line + 1, 1};
        else if ((*at & 0xc0) != 0x80 && !starts_with(at, BYTE_ORDER_MARK))
            scanner->place.column++;
    }
}

static void take(struct scanner *scanner, size_t length)
{
    advance(scanner, length);
    scanner->last_end = scanner->place;
    while ((length = *scanner->at == '#' ? strcspn(scanner->at, "\r\n") : space_length(scanner->at)))
        advance(scanner, length);
}

struct scanner scanner_open(const char *text)
{
    struct scanner scanner = {.at = text, .place = {1, 1}};

    take(&scanner, 0);
    return scanner;
}

bool scan_sign(struct scanner *scanner, const char *sign)
{
    if (!starts_with(scanner->at, sign))
        return false;
    take(scanner, strlen(sign));
    return true;
}

static struct token take_token(struct scanner *scanner, size_t length)
{
    struct token token = {.text = scanner->at, .length = (int)length, .place = scanner->place};

    if (length)
        take(scanner, length);
    return token;
}

struct token scan_name(struct scanner *scanner)
{
    size_t length = 0;

    for (unsigned char c; (c = (unsigned char)scanner->at[length]); length++)
        if (c > 127 || !(isalnum(c) || strchr("_-.", c)))
            break;
    return take_token(scanner, length);
}

bool scan_keyword(struct scanner *scanner, const char *keyword)
{
    struct scanner ahead = *scanner;

    if (!token_is(scan_name(&ahead), keyword))
        return false;
    *scanner = ahead;
    return true;
}

struct token scan_value(struct scanner *scanner)
{
    const char *text = scanner->at;
    size_t length = 0;

    if (*text != '"' && *text != '\'') {
        while (text[length] && !strchr("(),", text[length]) && !space_length(text + length))
            length++;
        return take_token(scanner, length);
    }
    length = strcspn(text + 1, *text == '"' ? "\"\r\n" : "'\r\n");
    if (text[length + 1] != *text)
        return (struct token){.place = scanner->place};
    return (struct token){text + 1, (int)length, take_token(scanner, length + 2).place, true};
}

bool token_is(struct token token, const char *word)
{
    return strlen(word) == (size_t)token.length && !strncasecmp(token.text, word, (size_t)token.length);
}
