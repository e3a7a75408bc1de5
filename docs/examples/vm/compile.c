/* Parses a program straight into instructions and blocks. Nothing here concerns iprof. */
#include "scan.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NESTING 200
#define NOT_FOUND UINT32_MAX

struct program program;

static struct function *function;         /* The one being compiled. */
static struct token variables[MAX_SLOTS]; /* They have the first slots; temporaries follow. */
static uint32_t first_use[MAX_FUNCTIONS]; /* Lines. */
static uint32_t variable_count, next_slot, nesting;
static bool block_is_open;

/* Makes room for one more item, by doubling whenever the count is a power of two. */
static void *grown(void *items, uint32_t count, size_t item_size)
{
    return count & (count - 1) ? items : checked(realloc(items, (count ? 2 * count : 1) * item_size));
}

/* Makes the next instruction start a block, and returns that block. */
static uint32_t label(void)
{
    block_is_open = false;
    return function->block_count;
}

static uint32_t add(struct instruction instruction)
{
    uint32_t at = function->instruction_count++;

    if (!block_is_open) {
        function->blocks = grown(function->blocks, function->block_count, sizeof *function->blocks);
        function->blocks[function->block_count++] = (struct block){.first = at};
    }
    block_is_open = instruction.op < OP_CALL;
    instruction.line = instruction.line ? instruction.line : previous.line;
    function->blocks[function->block_count - 1].end = at + 1;
    function->instructions = grown(function->instructions, at, sizeof instruction);
    function->instructions[at] = instruction;
    return at;
}

static uint32_t new_slot(void)
{
    if (next_slot == MAX_SLOTS)
        fail(previous.line, "more than %d variables and temporaries", MAX_SLOTS);
    if (next_slot == function->slots)
        function->slots++;
    return next_slot++;
}

static uint32_t find_variable(const char *name)
{
    for (uint32_t i = 0; i < variable_count; i++)
        if (strcmp(variables[i].text, name) == 0)
            return i;
    return NOT_FOUND;
}

static uint32_t find_helper(const char *name)
{
    for (uint32_t i = 0; i < HELPER_COUNT; i++)
        if (strcmp(helpers[i].name, name) == 0)
            return i;
    return NOT_FOUND;
}

static void check_arguments(const struct token *name, uint32_t here, uint32_t elsewhere)
{
    if (here != elsewhere)
        fail(name->line, "'%s' has %u argument(s) here and %u elsewhere", name->text, here, elsewhere);
}

/* Finds or adds a function, so that it may be called before it is defined. */
static uint32_t declare(const struct token *name, uint32_t parameters)
{
    uint32_t i = 0;

    if (find_helper(name->text) != NOT_FOUND)
        fail(name->line, "'%s' is a helper, not a function", name->text);
    while (i < program.function_count && strcmp(program.functions[i].name, name->text) != 0)
        i++;
    if (i == MAX_FUNCTIONS)
        fail(name->line, "more than %d functions", MAX_FUNCTIONS);
    if (i == program.function_count) {
        program.functions[i] =
            (struct function){.name = checked(strdup(name->text)), .parameters = parameters};
        first_use[program.function_count++] = name->line;
    }
    check_arguments(name, parameters, program.functions[i].parameters);
    return i;
}

static void nest(void)
{
    if (++nesting > MAX_NESTING)
        fail(token.line, "nested more than %d deep", MAX_NESTING);
}

/* ---- Expressions. Each returns the slot that holds its value. ---- */

static uint32_t expression(int precedence);

static uint32_t constant(value number)
{
    add((struct instruction){OP_CONST, .to = new_slot(), .constant = number});
    return next_slot - 1;
}

/* Leaves the value in the next free slot. */
static void argument(void)
{
    uint32_t slot = expression(0);

    if (slot < variable_count)
        add((struct instruction){OP_MOVE, .to = new_slot(), .left = slot});
}

/* The arguments start at `first`, where the result goes too. */
static uint32_t finish_call(enum op op, uint32_t callee, uint32_t first)
{
    next_slot = first;
    add((struct instruction){op, .to = new_slot(), .left = first, .constant = callee});
    return first;
}

static uint32_t call(const struct token *name)
{
    uint32_t first = next_slot, helper = find_helper(name->text);

    while (!take(")")) {
        if (next_slot > first && !take(","))
            expected("',' or ')'");
        argument();
    }
    if (helper == NOT_FOUND)
        return finish_call(OP_CALL, declare(name, next_slot - first), first);
    check_arguments(name, next_slot - first, helpers[helper].parameters);
    return finish_call(OP_HELPER, helper, first);
}

static uint32_t spawn(void)
{
    struct token name = expect_name("a function's name");
    uint32_t first = constant(declare(&name, 1));

    expect("(");
    argument();
    expect(")");
    return finish_call(OP_HELPER, HELPER_SPAWN, first);
}

static uint32_t operand(void)
{
    if (token.kind == TOKEN_NUMBER) {
        advance();
        return constant(previous.number);
    }
    if (take("(")) {
        uint32_t slot = expression(0);

        expect(")");
        return slot;
    }

    struct token name = expect_name("a value");
    uint32_t slot = take("(") ? call(&name) : find_variable(name.text);

    if (slot == NOT_FOUND)
        fail(name.line, "'%s' has no value here", name.text);
    return slot;
}

static const struct infix {
    const char *text;
    int precedence;
    enum op op;
    bool swapped;
} infixes[] = {
    {"==", 1, OP_EQUAL, false}, {"!=", 1, OP_UNEQUAL, false}, {"<", 1, OP_LESS, false},
    {">", 1, OP_LESS, true},    {"<=", 1, OP_AT_MOST, false}, {">=", 1, OP_AT_MOST, true},
    {"+", 2, OP_ADD, false},    {"-", 2, OP_SUB, false},      {"*", 3, OP_MUL, false},
    {"/", 3, OP_DIV, false},    {"%", 3, OP_MOD, false},
};

static const struct infix *take_infix(int above)
{
    for (size_t i = 0; i < sizeof infixes / sizeof *infixes; i++)
        if (infixes[i].precedence > above && take(infixes[i].text))
            return &infixes[i];
    return NULL;
}

static uint32_t expression(int precedence)
{
    nest();

    uint32_t first = next_slot, left = operand();

    for (const struct infix *infix; (infix = take_infix(precedence)); left = first) {
        uint32_t right = expression(infix->precedence);

        next_slot = first;
        add((struct instruction){infix->op, .to = new_slot(), .left = infix->swapped ? right : left,
                                 .right = infix->swapped ? left : right});
    }
    nesting--;
    return left;
}

/* ---- Statements ---- */

static void body(void);

/* Returns the branch that skips the body. */
static uint32_t guarded_body(void)
{
    uint32_t branch = add((struct instruction){OP_BRANCH, .left = expression(0)});

    body();
    return branch;
}

static void if_statement(void)
{
    uint32_t skip = guarded_body();

    if (take("else")) {
        uint32_t jump = add((struct instruction){.op = OP_JUMP});

        function->instructions[skip].target = label();
        nest();
        if (take("if"))
            if_statement();
        else
            body();
        nesting--;
        skip = jump;
    }
    function->instructions[skip].target = label();
}

static void while_statement(void)
{
    uint32_t top = label(), skip = guarded_body();

    add((struct instruction){OP_JUMP, .target = top});
    function->instructions[skip].target = label();
}

static uint32_t new_variable(const struct token *name)
{
    next_slot = variable_count;
    variables[new_slot()] = *name;
    return variable_count++;
}

static void assignment_or_call(void)
{
    struct token name = expect_name("a statement or '}'");

    if (take("(")) {
        call(&name);
        return;
    }
    expect("=");

    uint32_t from = expression(0), to = find_variable(name.text);
    bool temporary = from >= variable_count;

    if (to == NOT_FOUND)
        to = new_variable(&name);
    if (temporary) /* The last instruction can just as well put its result there. */
        function->instructions[function->instruction_count - 1].to = to;
    else
        add((struct instruction){OP_MOVE, .to = to, .left = from});
}

/* A variable lives from its first assignment to the end of the braces around it. */
static void body(void)
{
    uint32_t outer_variables = variable_count;

    nest();
    expect("{");
    while (!take("}")) {
        next_slot = variable_count;
        if (take("if"))
            if_statement();
        else if (take("while"))
            while_statement();
        else if (take("return"))
            add((struct instruction){OP_RETURN, .left = expression(0)});
        else if (take("spawn"))
            spawn();
        else
            assignment_or_call();
    }
    next_slot = variable_count = outer_variables;
    nesting--;
}

/* Each instruction that can fail gets a block of its own to fail in. */
static void add_traps(void)
{
    for (uint32_t i = 0, count = function->instruction_count; i < count; i++) {
        struct instruction failing = function->instructions[i];

        if (can_trap(failing.op)) {
            function->instructions[i].target = label();
            add((struct instruction){OP_TRAP, .line = failing.line, .constant = failing.op});
        }
    }
}

/* Whether control can reach the closing brace. */
static bool reaches_end(void)
{
    for (uint32_t i = 0; i < function->instruction_count; i++)
        if (function->instructions[i].target == function->block_count)
            return true;
    return function->instructions[function->instruction_count - 1].op != OP_RETURN;
}

static void definition(void)
{
    struct token name = expect_name("a function's name");

    expect("(");
    for (variable_count = 0; !take(")"); variable_count++) {
        if (variable_count && !take(","))
            expected("',' or ')'");
        if (variable_count == MAX_SLOTS || find_variable(token.text) != NOT_FOUND)
            fail(token.line, "parameter '%s' is repeated, or one too many", token.text);
        variables[variable_count] = expect_name("a parameter's name");
    }
    function = &program.functions[declare(&name, variable_count)];
    if (function->block_count)
        fail(name.line, "'%s' is defined twice", name.text);
    function->slots = variable_count;
    label();
    add((struct instruction){OP_ENTER, .line = name.line});
    body();
    if (reaches_end())
        add((struct instruction){OP_RETURN, .left = constant(0)});
    add_traps();
}

void compile(const char *path)
{
    program.path = path;
    declare(&(struct token){.text = "main"}, 0);
    scan_file(path);
    while (token.kind != TOKEN_END) {
        expect("fn");
        definition();
    }
    for (uint32_t i = 0; i < program.function_count; i++)
        if (!program.functions[i].block_count)
            fail(first_use[i], "there is no function '%s'", program.functions[i].name);
}
