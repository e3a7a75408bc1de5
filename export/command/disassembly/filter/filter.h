/* The syntax tree of a filter, and the functions that check and match it. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTER_FILTER_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTER_FILTER_H

#include "export/command/disassembly/decoder.h"
#include "export/command/disassembly/filters.h"

/*
 * A facet is a kind of thing that a filter can ask about: machine instructions, VM opcodes or calls. A filter
 * counts the first of these that it mentions.
 */
enum facet {
    FACET_MACHINE = 1,
    FACET_OPCODE = 2,
    FACET_CALL = 4,
};

enum node_kind {
    NODE_OR,
    NODE_AND,
    NODE_NOT,
    NODE_ANY,
    NODE_ALL,
    NODE_OPERAND,        /* `number` counts from 0. */
    NODE_EARLIER_FILTER, /* `number` is an earlier filter. */

    /* Tests against `number`, which has a bit for each value that passes. */
    NODE_CLASS,
    NODE_OPERANDS,
    NODE_KIND,
    NODE_ROLE,
    NODE_AREA,

    /* Tests against `word`. */
    NODE_MNEMONIC,
    NODE_OPCODE,
    NODE_HELPER,
    NODE_CALLEE,
    NODE_TAG,
    NODE_REGISTER,
    NODE_BASE,
    NODE_INDEX,
};

struct text_place {
    uint32_t line, column;
};

struct filter_node {
    enum node_kind kind;
    uint32_t child, sibling; /* NONE for none. */
    uint64_t number;
    char *word;
    bool pattern; /* The word has * or ?, outside quotes. */
    struct text_place place;
};

/* The facet that the filter counts. */
static inline unsigned filter_counts(const struct filter *filter)
{
    return filter->facets & -filter->facets;
}

/* One executed thing, with as much as is known of it. */
struct filter_item {
    uint32_t instruction; /* An index into the decoder's instructions, or NONE. */
    text_id opcode;       /* Or 0. */
    uint32_t callee;      /* A method, or NONE. */
};

/* Sets passed[n] to whether filter n accepts the item. */
void filters_match(const struct filters *filters, const struct profile *profile,
                   const struct decoder *decoder, struct filter_item item, bool *passed);

bool node_matches_word(const struct filter_node *node, const char *word);

/* Fails on a word that nothing in the profiles could match. The decoder must have seen all their code. */
bool filters_check(const struct filters *filters, const struct profile *const *profiles,
                   uint32_t profile_count, const struct decoder *decoder, struct error *error);

/* Sets an error that begins with the place. */
void place_error(struct error *error, const char *origin, bool in_file, struct text_place place,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

#endif
