/* Decides whether filters accept an instruction, an opcode or a call, by evaluating their syntax trees. */
#include <ctype.h>
#include <strings.h>

#include "export/command/disassembly/filter/filter.h"

struct matcher {
    const struct profile *profile;
    const struct decoder *decoder;
    const struct filter_node *nodes;
    const bool *passed; /* The results of the earlier filters. */
    struct filter_item item;
    const struct instruction *instruction;
};

/* Only * and ? are special, since VMs' names are full of brackets and backslashes. */
static bool fits(const char *pattern, const char *text, const char *end)
{
    const char *after_star = NULL, *retry = NULL;

    while (text < end) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || tolower((unsigned char)*pattern) == tolower((unsigned char)*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool matches_part(const struct filter_node *node, const char *text, size_t length)
{
    if (node->pattern)
        return length && fits(node->word, text, text + length);
    return !strncasecmp(node->word, text, length) && !node->word[length];
}

bool node_matches_word(const struct filter_node *node, const char *word)
{
    return matches_part(node, word, strlen(word));
}

static bool matches_register(const struct matcher *matcher, const struct filter_node *node, unsigned reg)
{
    const struct register_names *names = decoder_register(matcher->decoder, matcher->instruction->isa, reg);

    return names &&
           (node_matches_word(node, names->name.text) || node_matches_word(node, names->alias.text) ||
            node_matches_word(node, names->whole.text));
}

static bool matches_callee(const struct matcher *matcher, const struct filter_node *node)
{
    if (matcher->item.callee == NONE)
        return false;

    const struct profile_method *callee = &matcher->profile->methods.at[matcher->item.callee];
    const char *tags = profile_text(matcher->profile, callee->tags);
    size_t length;

    if (node->kind != NODE_TAG)
        return (node->kind == NODE_CALLEE || callee->kind == METHOD_HELPER) &&
               node_matches_word(node, profile_text(matcher->profile, callee->name));
    for (const char *tag; (tag = word_next(&tags, &length));)
        if (matches_part(node, tag, length))
            return true;
    return false;
}

static bool matches(const struct matcher *matcher, uint32_t index, const struct operand *operand);

static bool some_child_is(const struct matcher *matcher, const struct filter_node *node,
                          const struct operand *operand, bool wanted)
{
    for (uint32_t child = node->child; child != NONE; child = matcher->nodes[child].sibling)
        if (matches(matcher, child, operand) == wanted)
            return true;
    return false;
}

static bool some_operand_is(const struct matcher *matcher, const struct filter_node *node, bool wanted)
{
    for (unsigned n = 0; n < matcher->instruction->operand_count; n++)
        if (matches(matcher, node->child, &matcher->instruction->operands[n]) == wanted)
            return true;
    return false;
}

static bool matches(const struct matcher *matcher, uint32_t index, const struct operand *operand)
{
    const struct filter_node *node = &matcher->nodes[index];
    const struct instruction *instruction = matcher->instruction;

    switch (node->kind) {
    case NODE_OR:
        return some_child_is(matcher, node, operand, true);
    case NODE_AND:
        return !some_child_is(matcher, node, operand, false);
    case NODE_NOT:
        return !matches(matcher, node->child, operand);
    case NODE_ANY:
        return some_operand_is(matcher, node, true);
    case NODE_ALL:
        return instruction->operand_count && !some_operand_is(matcher, node, false);
    case NODE_OPERAND:
        return node->number < instruction->named_count &&
               matches(matcher, node->child, &instruction->operands[node->number]);
    case NODE_EARLIER_FILTER:
        return matcher->passed[node->number];
    case NODE_CLASS:
        return node->number & instruction->classes;
    case NODE_OPERANDS:
        return node->number >> instruction->named_count & 1;
    case NODE_KIND:
        return node->number & BIT(operand->kind);
    case NODE_ROLE:
        return node->number & operand->role;
    case NODE_AREA:
        return node->number & BIT(operand->area);
    case NODE_MNEMONIC:
        return node_matches_word(node, decoder_word(matcher->decoder, instruction->mnemonic)) ||
               (instruction->spelling != instruction->mnemonic &&
                node_matches_word(node, decoder_word(matcher->decoder, instruction->spelling)));
    case NODE_OPCODE:
        return node_matches_word(node, profile_text(matcher->profile, matcher->item.opcode));
    case NODE_REGISTER:
        return matches_register(matcher, node, operand->reg);
    case NODE_BASE:
        return matches_register(matcher, node, operand->base);
    case NODE_INDEX:
        return matches_register(matcher, node, operand->index);
    default:
        return matches_callee(matcher, node);
    }
}

void filters_match(const struct filters *filters, const struct profile *profile,
                   const struct decoder *decoder, struct filter_item item, bool *passed)
{
    static const struct instruction no_instruction;
    struct matcher matcher = {.profile = profile, .decoder = decoder, .passed = passed, .item = item};

    matcher.instruction =
        item.instruction == NONE ? &no_instruction : decoder_instruction(decoder, item.instruction);
    for (uint32_t n = 0; n < filters->list.count; n++) {
        const struct filter *filter = &filters->list.at[n];

        matcher.nodes = filter->nodes.at;
        passed[n] = (item.instruction != NONE || !(filter->facets & FACET_MACHINE)) &&
                    matches(&matcher, filter->root, no_instruction.operands);
    }
}
