/*
 * Checks that each word in a filter is one that the profiles could hold. Otherwise a misspelt word would
 * silently give a column of zeros.
 */
#include <stdio.h>

#include "export/command/disassembly/filter/filter.h"
#include "export/command/disassembly/filter/nearest.h"

struct checker {
    const struct profile *const *profiles;
    uint32_t profile_count;
    struct words mnemonics, registers;
    bool has_code;
};

/* Looks for a word that the node matches; or, with `nearest`, for the closest. */
struct word_search {
    const struct filter_node *node;
    struct nearest *nearest;
    bool found;
};

static void offer(struct word_search *search, const char *word)
{
    if (search->nearest)
        nearest_offer(search->nearest, word);
    else if (!search->found)
        search->found = node_matches_word(search->node, word);
}

static void offer_words(struct word_search *search, const struct words *words)
{
    array_each (word, &words->list)
        offer(search, word->text);
}

static void offer_tags(struct word_search *search, const char *tags)
{
    size_t length;

    for (const char *tag; (tag = word_next(&tags, &length));) {
        char copy[NEAREST_SIZE];

        snprintf(copy, sizeof copy, "%.*s", (int)length, tag);
        offer(search, copy);
    }
}

static void offer_names(struct word_search *search, const struct profile *profile)
{
    enum node_kind kind = search->node->kind;

    if (kind == NODE_OPCODE) {
        array_each (opcode, &profile->declared_opcodes)
            offer(search, profile_text(profile, *opcode));
        return;
    }
    for (uint32_t n = 0; n < profile->methods.count && !search->found; n++) {
        const struct profile_method *method = &profile->methods.at[n];

        if (kind == NODE_TAG)
            offer_tags(search, profile_text(profile, method->tags));
        else if (kind == NODE_CALLEE || method->kind == METHOD_HELPER)
            offer(search, profile_text(profile, method->name));
    }
}

static void offer_all(struct word_search *search, const struct checker *checker)
{
    if (search->node->kind == NODE_MNEMONIC)
        offer_words(search, &checker->mnemonics);
    else if (search->node->kind >= NODE_REGISTER)
        offer_words(search, &checker->registers);
    else
        for (uint32_t n = 0; n < checker->profile_count; n++)
            offer_names(search, checker->profiles[n]);
}

static bool check_word(const struct checker *checker, const struct filter *filter,
                       const struct filter_node *node, struct error *error)
{
    static const char *const nouns[] = {
        [NODE_MNEMONIC] = "mnemonic", [NODE_OPCODE] = "VM opcode", [NODE_HELPER] = "helper",
        [NODE_CALLEE] = "callee",     [NODE_TAG] = "tag",          [NODE_REGISTER] = "register",
        [NODE_BASE] = "register",     [NODE_INDEX] = "register",
    };
    struct word_search search = {.node = node};
    struct nearest nearest = {.wanted = node->word};
    const char *noun = nouns[node->kind];

    offer_all(&search, checker);
    if (search.found)
        return true;
    search.nearest = &nearest;
    offer_all(&search, checker);
    if (nearest.best[0])
        place_error(error, filter->origin, filter->in_file, node->place,
                    "unknown %s '%.200s'; did you mean '%s'?", noun, node->word, nearest.best);
    else
        place_error(error, filter->origin, filter->in_file, node->place,
                    "unknown %s '%.200s': the profile has no %ss%s", noun, node->word, noun,
                    node->kind == NODE_OPCODE && checker->has_code ? "; mnemonic= tests its machine code"
                                                                   : "");
    return false;
}

static bool check_filter(const struct checker *checker, const struct filter *filter, struct error *error)
{
    if (filter->facets & FACET_MACHINE && !checker->has_code)
        return fail_input(
            error,
            "counter '%s' is about machine code, and the profile has none: test opcode=, helper=, "
            "callee= or tag=, or have the VM call iprof_block_add_code()",
            filter->name);
    array_each (node, &filter->nodes)
        if (node->word && !check_word(checker, filter, node, error))
            return false;
    return true;
}

bool filters_check(const struct filters *filters, const struct profile *const *profiles,
                   uint32_t profile_count, const struct decoder *decoder, struct error *error)
{
    struct checker checker = {.profiles = profiles, .profile_count = profile_count};

    for (uint32_t n = 0; n < profile_count; n++)
        checker.has_code |= profiles[n]->codes.count > 0;
    decoder_list_mnemonics(decoder, &checker.mnemonics);
    decoder_list_registers(decoder, &checker.registers);

    bool ok = !(checker.mnemonics.out_of_memory || checker.registers.out_of_memory) || fail_memory(error);

    for (uint32_t n = 0; ok && n < filters->list.count; n++)
        ok = check_filter(&checker, &filters->list.at[n], error);
    words_free(&checker.mnemonics);
    words_free(&checker.registers);
    return ok;
}
