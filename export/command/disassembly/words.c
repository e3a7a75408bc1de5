/* Sets of short words, and lists of words separated by spaces. */
#include "export/command/disassembly/words.h"

#include <fnmatch.h>
#include <stdio.h>

#include "export/base/hash.h"

static struct word word_of(const char *text, size_t length)
{
    struct word word = {0};

    memcpy(word.text, text, MIN(length, WORD_SIZE - 1));
    return word;
}

uint32_t words_add(struct words *words, const char *text, size_t length)
{
    struct word word = word_of(text, length);
    uint64_t hash = hash_bytes(&word, sizeof word, 0);
    uint32_t index = lookup_find(&words->lookup, hash, i, !memcmp(&words->list.at[i], &word, sizeof word));

    if (index != NONE)
        return index;
    if (array_push(&words->list, word) && lookup_add(&words->lookup, hash, words->list.count - 1))
        return words->list.count - 1;
    words->out_of_memory = true;
    return 0;
}

void words_add_forms(struct words *words, const char *stems, const char *suffixes)
{
    size_t stem_length, suffix_length;

    for (const char *stem; (stem = word_next(&stems, &stem_length));) {
        words_add(words, stem, stem_length);
        for (const char *rest = suffixes, *suffix; (suffix = word_next(&rest, &suffix_length));) {
            char form[WORD_SIZE];

            snprintf(form, sizeof form, "%.*s%.*s", (int)stem_length, stem, (int)suffix_length, suffix);
            words_add(words, form, strlen(form));
        }
    }
}

void words_free(struct words *words)
{
    array_free(&words->list);
    lookup_free(&words->lookup);
}

const char *word_next(const char **list, size_t *length)
{
    const char *word = *list + strspn(*list, " \t");

    *length = strcspn(word, " \t");
    *list = word + *length;
    return *length ? word : NULL;
}

bool word_listed(const char *text, const char *patterns)
{
    size_t length;

    for (const char *pattern; (pattern = word_next(&patterns, &length));)
        if (!fnmatch(word_of(pattern, length).text, text, 0))
            return true;
    return false;
}
