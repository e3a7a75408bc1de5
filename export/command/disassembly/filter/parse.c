/*
 * A recursive-descent parser for filters. The grammar is:
 *
 * filter = all-of {"or" all-of}
 * all-of = factor {"and" factor}
 * factor = "not" factor | "(" filter ")" | ("any" | "all" | "operand" N) "(" filter ")" | test | NAME
 * test   = KEY ("=" | "!=") VALUE {"," VALUE} | "operands" ("<" | "<=" | ">" | ">=") N
 *
 * Each parse function returns a node, or NONE with the error set.
 */
#include "export/command/disassembly/filter/parse.h"

#include <ctype.h>
#include <stdio.h>

#include "export/command/disassembly/filter/nearest.h"

enum {
    MAX_DEPTH = 100,
    QUOTED_LENGTH = 60, /* Of users' text in a message. */
};

static const char *const kind_names[] = {"register", "immediate", "memory", "address", "other", NULL};
static const char *const role_names[] = {"read", "written", NULL};
static const char *const area_names[] = {"stack", "constant", "other", NULL};

static const struct key {
    const char *name;
    enum node_kind kind;
    enum facet facet;
    bool of_operand;
    unsigned first_choice;      /* The value that the first of `choices` stands for. */
    const char *const *choices; /* NULL if the valid words depend on the profile. */
} keys[] = {
    {"mnemonic", NODE_MNEMONIC, FACET_MACHINE, false, 0, NULL},
    {"class", NODE_CLASS, FACET_MACHINE, false, 0, class_names},
    {"operands", NODE_OPERANDS, FACET_MACHINE, false, 0, NULL},
    {"kind", NODE_KIND, FACET_MACHINE, true, KIND_REGISTER, kind_names},
    {"role", NODE_ROLE, FACET_MACHINE, true, 0, role_names},
    {"area", NODE_AREA, FACET_MACHINE, true, AREA_STACK, area_names},
    {"register", NODE_REGISTER, FACET_MACHINE, true, 0, NULL},
    {"base", NODE_BASE, FACET_MACHINE, true, 0, NULL},
    {"index", NODE_INDEX, FACET_MACHINE, true, 0, NULL},
    {"opcode", NODE_OPCODE, FACET_OPCODE, false, 0, NULL},
    {"helper", NODE_HELPER, FACET_CALL, false, 0, NULL},
    {"callee", NODE_CALLEE, FACET_CALL, false, 0, NULL},
    {"tag", NODE_TAG, FACET_CALL, false, 0, NULL},
};

struct parser {
    struct filter *filter;
    struct scanner *scanner;
    const struct filters *earlier;
    struct error *error;
    uint32_t node_limit;
    unsigned depth;
    bool in_operand;
    bool has_bare_test; /* A test of an operand has appeared outside any(), all() and operand N(). */
};

#define refuse(parser, place, ...)                                                                          \
    (place_error((parser)->error, (parser)->filter->origin, (parser)->filter->in_file, place, __VA_ARGS__), \
     NONE)

static struct word_text {
    char text[NEAREST_SIZE];
} text_of(struct token token)
{
    struct word_text copy;

    snprintf(copy.text, sizeof copy.text, "%.*s", token.length, token.text);
    return copy;
}

static uint32_t expected(struct parser *parser, const char *what)
{
    const struct scanner *scanner = parser->scanner;
    size_t length = strcspn(scanner->at, "\r\n");

    if (!length || scan_starts_line(scanner))
        return refuse(parser, scanner->last_end, "expected %s at the end of the line", what);
    return refuse(parser, scanner->place, "expected %s before '%.*s'", what,
                  length < QUOTED_LENGTH ? (int)length : QUOTED_LENGTH, scanner->at);
}

static uint32_t add_node(struct parser *parser, enum node_kind kind, uint32_t child, uint64_t number)
{
    struct filter *filter = parser->filter;
    struct filter_node node = {.kind = kind, .child = child, .sibling = NONE, .number = number};

    if (filter->nodes.count >= parser->node_limit)
        return refuse(parser, parser->scanner->last_end,
                      "the counters have too many tests; use fewer at once");
    if (array_push(&filter->nodes, node))
        return filter->nodes.count - 1;
    error_no_memory(parser->error);
    return NONE;
}

static uint32_t wrap(struct parser *parser, enum node_kind kind, uint32_t child, uint64_t number)
{
    return child == NONE ? NONE : add_node(parser, kind, child, number);
}

/* Puts `node` before `rest`, which may be NONE. */
static uint32_t chain(struct parser *parser, uint32_t node, uint32_t rest)
{
    if (node != NONE)
        parser->filter->nodes.at[node].sibling = rest;
    return node;
}

static uint32_t join(struct parser *parser, enum node_kind kind, uint32_t first)
{
    return first == NONE || parser->filter->nodes.at[first].sibling == NONE ? first
                                                                            : wrap(parser, kind, first, 0);
}

/* NONE unless the token is a number from `lowest` to MAX_OPERANDS. */
static uint32_t number_of(struct parser *parser, struct token token, unsigned lowest)
{
    struct word_text digits = text_of(token);
    char *end;
    unsigned long number = strtoul(digits.text, &end, 10);

    if (isdigit((unsigned char)digits.text[0]) && !*end && number >= lowest && number <= MAX_OPERANDS)
        return (uint32_t)number;
    return refuse(parser, token.place, "expected a number from %u to %d, not '%s'", lowest, MAX_OPERANDS,
                  digits.text);
}

static uint32_t parse_choice(struct parser *parser, const struct key *key, struct token value)
{
    struct word_text typed = text_of(value);
    struct nearest nearest = {.wanted = typed.text};
    char all[256] = "";

    for (unsigned n = 0; key->choices[n]; n++) {
        if (token_is(value, key->choices[n]))
            return add_node(parser, key->kind, NONE, BIT(key->first_choice + n));
        nearest_offer(&nearest, key->choices[n]);
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", n ? ", " : "", key->choices[n]);
    }
    return refuse(parser, value.place, "unknown %s '%s'; did you mean '%s'? The choices are %s", key->name,
                  typed.text, nearest.best, all);
}

static uint32_t parse_word(struct parser *parser, const struct key *key, struct token value)
{
    uint32_t index = add_node(parser, key->kind, NONE, 0);

    if (index == NONE)
        return NONE;

    struct filter_node *node = &parser->filter->nodes.at[index];

    node->word = strndup(value.text, (size_t)value.length);
    if (!node->word) {
        error_no_memory(parser->error);
        return NONE;
    }
    node->pattern = !value.quoted && strpbrk(node->word, "*?");
    node->place = value.place;
    return index;
}

static uint32_t parse_value(struct parser *parser, const struct key *key)
{
    struct token value = scan_value(parser->scanner);

    if (!value.text)
        return refuse(parser, value.place, "this quote is never closed");
    if (!value.length)
        return expected(parser, "a value");
    if (key->kind == NODE_OPERANDS) {
        uint32_t number = number_of(parser, value, 0);

        return number == NONE ? NONE : add_node(parser, NODE_OPERANDS, NONE, UINT64_C(1) << number);
    }
    return key->choices ? parse_choice(parser, key, value) : parse_word(parser, key, value);
}

static uint32_t parse_values(struct parser *parser, const struct key *key)
{
    uint32_t first = NONE;

    if (scan_starts_line(parser->scanner))
        return expected(parser, "a value");
    do
        first = chain(parser, parse_value(parser, key), first);
    while (first != NONE && scan_sign(parser->scanner, ","));
    return join(parser, NODE_OR, first);
}

static uint32_t parse_comparison(struct parser *parser)
{
    bool below = scan_sign(parser->scanner, "<");

    if (!below && !scan_sign(parser->scanner, ">"))
        return expected(parser, "'=', '!=', '<' or '>'");

    bool or_equal = scan_sign(parser->scanner, "=");
    uint32_t number = number_of(parser, scan_name(parser->scanner), 0);

    if (number == NONE)
        return NONE;

    uint64_t lower = (UINT64_C(1) << (number + (below == or_equal))) - 1;

    return add_node(parser, NODE_OPERANDS, NONE, below ? lower : ~lower);
}

static uint32_t parse_test(struct parser *parser, const struct key *key, struct text_place place)
{
    struct scanner *scanner = parser->scanner;
    bool bare = key->of_operand && !parser->in_operand;

    if (parser->in_operand && !key->of_operand)
        return refuse(parser, place,
                      "'%s' is about the whole instruction; move it out of the operand's parentheses",
                      key->name);
    if (bare && parser->has_bare_test)
        return refuse(
            parser, place,
            "say which operand '%s' is about: write any(A and B) for one operand, or any(A) and any(B)",
            key->name);
    parser->has_bare_test |= bare;
    parser->filter->facets |= key->facet;

    bool negated = scan_sign(scanner, "!=");

    if (!negated && !scan_sign(scanner, "==") && !scan_sign(scanner, "="))
        return key->kind == NODE_OPERANDS ? parse_comparison(parser) : expected(parser, "'=' or '!='");

    uint32_t test = parse_values(parser, key);

    if (bare)
        test = wrap(parser, NODE_ANY, test, 0);
    return negated ? wrap(parser, NODE_NOT, test, 0) : test;
}

static uint32_t parse_filter(struct parser *parser);

static uint32_t parse_group(struct parser *parser)
{
    uint32_t inside = scan_sign(parser->scanner, "(") ? parse_filter(parser) : expected(parser, "'('");

    return inside == NONE || scan_sign(parser->scanner, ")") ? inside
                                                             : expected(parser, "'and', 'or' or ')'");
}

static uint32_t parse_operand_group(struct parser *parser, enum node_kind kind, uint32_t number,
                                    struct text_place place)
{
    if (parser->in_operand)
        return refuse(parser, place, "any(), all() and operand N() cannot be inside each other");
    parser->in_operand = true;

    uint32_t inside = parse_group(parser);

    parser->in_operand = false;
    return wrap(parser, kind, inside, number);
}

/* `digits` is what followed "operand" without a space. */
static uint32_t parse_numbered_operand(struct parser *parser, struct token digits)
{
    uint32_t number = number_of(parser, digits.length ? digits : scan_name(parser->scanner), 1);

    return number == NONE ? NONE : parse_operand_group(parser, NODE_OPERAND, number - 1, digits.place);
}

uint32_t filter_named(const struct filters *filters, struct token name)
{
    for (uint32_t n = 0; n < filters->list.count; n++)
        if (token_is(name, filters->list.at[n].name))
            return n;
    return NONE;
}

static uint32_t unknown_name(struct parser *parser, struct token name, bool as_key)
{
    static const char *const keywords[] = {"any", "all", "operand", "not"};
    struct word_text typed = text_of(name);
    struct nearest nearest = {.wanted = typed.text};

    for (uint32_t n = 0; !as_key && n < parser->earlier->list.count; n++)
        nearest_offer(&nearest, parser->earlier->list.at[n].name);
    for (size_t n = 0; n < COUNT_OF(keys); n++)
        nearest_offer(&nearest, keys[n].name);
    if (as_key)
        return refuse(parser, name.place, "unknown key '%s'; did you mean '%s'?", typed.text,
                      token_is(name, "method") || token_is(name, "target") ? "callee" : nearest.best);
    for (size_t n = 0; n < COUNT_OF(keywords); n++)
        nearest_offer(&nearest, keywords[n]);
    return refuse(parser, name.place,
                  "'%s' is neither an earlier counter nor a test like mnemonic=add; did you mean '%s'?",
                  typed.text, nearest.best);
}

static uint32_t parse_named(struct parser *parser, struct token name)
{
    char next = *parser->scanner->at;
    bool as_key = next && strchr("=!<>", next);
    uint32_t earlier = as_key || next == '(' ? NONE : filter_named(parser->earlier, name);
    int stem = (int)strlen("operand");

    if (earlier != NONE) {
        if (parser->in_operand)
            return refuse(
                parser, name.place,
                "a counter is about the whole instruction; move it out of the operand's parentheses");
        parser->filter->facets |= parser->earlier->list.at[earlier].facets;
        return add_node(parser, NODE_EARLIER_FILTER, NONE, earlier);
    }
    for (size_t n = 0; n < COUNT_OF(keys); n++)
        if (token_is(name, keys[n].name))
            return parse_test(parser, &keys[n], name.place);
    if (token_is(name, "any") || token_is(name, "all"))
        return parse_operand_group(parser, token_is(name, "any") ? NODE_ANY : NODE_ALL, 0, name.place);
    if (!as_key && name.length >= stem &&
        token_is((struct token){.text = name.text, .length = stem}, "operand"))
        return parse_numbered_operand(
            parser, (struct token){name.text + stem, name.length - stem, name.place, false});
    return unknown_name(parser, name, as_key);
}

static uint32_t parse_factor(struct parser *parser)
{
    struct scanner ahead = *parser->scanner;
    struct token name = scan_name(&ahead);
    uint32_t node;

    if (++parser->depth > MAX_DEPTH) {
        node = refuse(parser, name.place, "the filter is nested more than %d deep", MAX_DEPTH);
    } else if (*parser->scanner->at == '(') {
        node = parse_group(parser);
    } else if (!name.length || *ahead.at == ':' || token_is(name, "and") || token_is(name, "or")) {
        node = expected(parser, "a test such as mnemonic=add");
    } else {
        *parser->scanner = ahead;
        node = token_is(name, "not") ? wrap(parser, NODE_NOT, parse_factor(parser), 0)
                                     : parse_named(parser, name);
    }
    parser->depth--;
    return node;
}

static uint32_t parse_series(struct parser *parser, enum node_kind kind, const char *keyword,
                             uint32_t (*parse_part)(struct parser *))
{
    uint32_t first = NONE;

    do
        first = chain(parser, parse_part(parser), first);
    while (first != NONE && scan_keyword(parser->scanner, keyword));
    return join(parser, kind, first);
}

static uint32_t parse_all_of(struct parser *parser)
{
    return parse_series(parser, NODE_AND, "and", parse_factor);
}

static uint32_t parse_filter(struct parser *parser)
{
    return parse_series(parser, NODE_OR, "or", parse_all_of);
}

bool filter_parse(struct filter *filter, struct scanner *scanner, const struct filters *earlier,
                  uint32_t node_limit, struct error *error)
{
    struct parser parser = {filter, scanner, earlier, error, .node_limit = node_limit};

    filter->root = parse_filter(&parser);
    if (filter->root != NONE && *scanner->at && !scan_starts_line(scanner))
        filter->root = expected(&parser, "'and' or 'or'");
    return filter->root != NONE;
}
