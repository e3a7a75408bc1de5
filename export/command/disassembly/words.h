/* Small sets of short words, such as an instruction set's mnemonics. A zeroed set is empty. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_WORDS_H
#define EXPORT_COMMAND_DISASSEMBLY_WORDS_H

#include "export/base/lookup.h"

enum {
    WORD_SIZE = 32
};

struct word {
    char text[WORD_SIZE];
};

struct words {
    ARRAY(struct word) list;
    struct lookup lookup;
    bool out_of_memory; /* Once set, it stays set. */
};

/* The word's index, which is 0 if memory ran out. */
uint32_t words_add(struct words *words, const char *text, size_t length);

/* Adds every stem, and every stem followed by a suffix. Both lists are separated by spaces. */
void words_add_forms(struct words *words, const char *stems, const char *suffixes);

void words_free(struct words *words);

/* Steps *list past its next space-separated word and returns that, or NULL at the end. */
const char *word_next(const char **list, size_t *length);

/* Whether `text` fits one of some space-separated shell patterns. */
bool word_listed(const char *text, const char *patterns);

#endif
