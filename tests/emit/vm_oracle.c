/*
 * vm_oracle PROGRAM
 *
 * Runs a program of the example VM with the VM's compiler and a machine of its own, which counts one
 * instruction at a time and never calls iprof. Prints lines of: table, row, column, count.
 */
#include "docs/examples/vm/vm.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_LINES 1000

/* Threads run one at a time, each to its end as soon as it is spawned. */
struct thread {
    value function, argument, result, children_results;
    uint64_t instructions;
    uint32_t activations[MAX_FUNCTIONS];
};

static _Thread_local struct thread *thread;
static uint64_t opcodes[OP_COUNT], helper_calls[HELPER_COUNT];
static uint64_t traps[2]; /* In calls, and in divisions. */
static struct {
    uint64_t instructions, traps;
} lines[MOST_LINES];
static struct {
    uint64_t entries, block_runs, instructions, instructions_inclusive, helper_calls;
} methods[MAX_FUNCTIONS];

static bool call(value callee, const value *arguments, uint32_t depth, value *result);

static value arithmetic(enum op op, value a, value b)
{
    value results[] = {a + b, a - b, a * b, b ? a / b : 0, b ? a % b : 0, a < b, a <= b, a == b, a != b};

    return results[op - OP_ADD];
}

static void count_instruction(const struct function *function, uint32_t at)
{
    size_t method = (size_t)(function - program.functions);
    const struct instruction *in = &function->instructions[at];

    for (uint32_t i = 0; i < function->block_count; i++)
        methods[method].block_runs += function->blocks[i].first == at;
    methods[method].entries += at == 0;
    methods[method].instructions++;
    thread->instructions++;
    opcodes[in->op]++;
    lines[in->line % MOST_LINES].instructions++;
    if (in->op == OP_TRAP) {
        lines[in->line % MOST_LINES].traps++;
        traps[in->constant != OP_ENTER]++;
    }
    if (in->op == OP_HELPER) {
        methods[method].helper_calls++;
        helper_calls[in->constant]++;
    }
}

/* False after a trap. */
static bool execute(const struct function *function, value *slots, uint32_t depth, value *result)
{
    for (uint32_t at = 0;;) {
        const struct instruction *in = &function->instructions[at];

        count_instruction(function, at++);
        if (in->op == OP_JUMP || (in->op == OP_BRANCH && !slots[in->left]) ||
            (in->op == OP_ENTER && depth == MAX_DEPTH) ||
            ((in->op == OP_DIV || in->op == OP_MOD) && !slots[in->right]))
            at = function->blocks[in->target].first;
        else if (in->op == OP_CONST || in->op == OP_MOVE)
            slots[in->to] = in->op == OP_CONST ? in->constant : slots[in->left];
        else if (in->op >= OP_ADD && in->op <= OP_UNEQUAL)
            slots[in->to] = arithmetic(in->op, slots[in->left], slots[in->right]);
        else if (in->op == OP_HELPER)
            slots[in->to] = helpers[in->constant].run(&slots[in->left]);
        else if (in->op == OP_TRAP ||
                 (in->op == OP_CALL && !call(in->constant, &slots[in->left], depth + 1, &slots[in->to])))
            return false;
        else if (in->op == OP_RETURN)
            return *result = slots[in->left], true;
    }
}

static bool call(value callee, const value *arguments, uint32_t depth, value *result)
{
    value slots[MAX_SLOTS] = {0};
    uint64_t before = thread->instructions;

    for (uint32_t i = 0; i < program.functions[callee].parameters; i++)
        slots[i] = arguments[i];
    thread->activations[callee]++;

    bool returned = execute(&program.functions[callee], slots, depth, result);

    if (--thread->activations[callee] == 0)
        methods[callee].instructions_inclusive += thread->instructions - before;
    return returned;
}

static void print(const char *table, const char *row, const char *column, uint64_t count)
{
    if (count)
        printf("%s\t%s\t%s\t%" PRIu64 "\n", table, row, column, count);
}

static void *run(void *data)
{
    char name[100];

    thread = data;
    call(thread->function, &thread->argument, 1, &thread->result);
    snprintf(name, sizeof name, thread->function ? "%s(%" PRIu64 ")" : "%s",
             program.functions[thread->function].name, thread->argument);
    print("thread", name, "instructions", thread->instructions);
    return NULL;
}

value thread_spawn(const value *function_and_argument)
{
    struct thread child = {.function = function_and_argument[0], .argument = function_and_argument[1]};
    pthread_attr_t attributes;
    pthread_t handle;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 20);
    if (pthread_create(&handle, &attributes, run, &child) != 0 || pthread_join(handle, NULL) != 0)
        abort();
    if (thread)
        thread->children_results += child.result;
    return 0;
}

value thread_wait(const value *unused)
{
    value sum = thread->children_results;

    (void)unused;
    thread->children_results = 0;
    return sum;
}

int main(int argc, char **argv)
{
    static const char *const names[OP_COUNT] = {
        [OP_ENTER] = "enter",   [OP_CONST] = "const",     [OP_MOVE] = "move",     [OP_ADD] = "add",
        [OP_SUB] = "sub",       [OP_MUL] = "mul",         [OP_DIV] = "div",       [OP_MOD] = "mod",
        [OP_LESS] = "less",     [OP_AT_MOST] = "at_most", [OP_EQUAL] = "equal",   [OP_UNEQUAL] = "unequal",
        [OP_HELPER] = "helper", [OP_CALL] = "call",       [OP_BRANCH] = "branch", [OP_JUMP] = "jump",
        [OP_RETURN] = "return", [OP_TRAP] = "trap",
    };

    compile(argv[argc - 1]);
    thread_spawn((value[]){0, 0});
    for (uint32_t i = 0; i < program.function_count; i++) {
        const char *name = program.functions[i].name;

        print("method", name, "entries", methods[i].entries);
        print("method", name, "block_runs", methods[i].block_runs);
        print("method", name, "instructions", methods[i].instructions);
        print("method", name, "instructions_inclusive", methods[i].instructions_inclusive);
        print("method", name, "helper_calls", methods[i].helper_calls);
    }
    for (uint32_t i = 0; i < OP_COUNT; i++)
        print("opcode", names[i], "instructions", opcodes[i]);
    for (uint32_t i = 0; i < HELPER_COUNT; i++)
        print("helper", helpers[i].name, "calls", helper_calls[i]);
    print("reason", "the recursion is too deep", "taken", traps[0]);
    print("reason", "division by zero", "taken", traps[1]);
    for (uint32_t i = 0; i < MOST_LINES; i++) {
        char line[16];

        snprintf(line, sizeof line, "%u", i);
        print("line", line, "instructions", lines[i].instructions);
        print("line", line, "taken", lines[i].traps);
    }
    return 0;
}
