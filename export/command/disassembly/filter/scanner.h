/* The words and signs of filter definitions. Spaces, line ends and comments only separate them. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTER_SCANNER_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTER_SCANNER_H

#include "export/command/disassembly/filter/filter.h"

/* To look ahead, scan a copy. The text ends with a zero byte. */
struct scanner {
    const char *at; /* Always at a word, a sign or the end. */
    struct text_place place;
    struct text_place last_end; /* Just past what was taken last. */
};

struct token {
    const char *text;
    int length;
    struct text_place place;
    bool quoted;
};

struct scanner scanner_open(const char *text);

static inline bool scan_starts_line(const struct scanner *scanner)
{
    return scanner->place.line > scanner->last_end.line;
}

/* Each consumes the token if it is next, and otherwise leaves the scanner as it was. */
bool scan_sign(struct scanner *scanner, const char *sign);
bool scan_keyword(struct scanner *scanner, const char *keyword);
struct token scan_name(struct scanner *scanner);

/* A value may hold almost anything, since it may be a VM's name. Its text is NULL after an open quote. */
struct token scan_value(struct scanner *scanner);

bool token_is(struct token token, const char *word);

#endif
