/* A tiny register machine. Each function is a list of blocks, and each block a run of instructions. */
#ifndef VM_H
#define VM_H

#include <iprof/iprof.h>

enum {
    MAX_FUNCTIONS = 1000,
    MAX_SLOTS = 250,
    MAX_DEPTH = 10000
};

typedef uint64_t value;
typedef void native_code(const value *arguments, uint64_t depth_left, value *result);

/* `to`, `left` and `right` are slots in the function's frame, and `target` is a block. */
enum op {
    OP_ENTER, /* Copy the arguments to the first slots; go to `target` if the recursion is too deep. */
    OP_CONST, /* to = constant */
    OP_MOVE,  /* to = left */
    OP_ADD,   /* to = left + right, and so on */
    OP_SUB,
    OP_MUL,
    OP_DIV, /* These two go to `target` if `right` is 0. */
    OP_MOD,
    OP_LESS,
    OP_AT_MOST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_HELPER, /* to = helper number `constant`, with arguments from slot `left` up */
    /* The rest end their blocks. */
    OP_CALL,   /* As OP_HELPER, but a function. */
    OP_BRANCH, /* Go to `target` if `left` is 0. */
    OP_JUMP,
    OP_RETURN,
    OP_TRAP, /* End the thread with an error. `constant` is the op that failed. */
    OP_COUNT
};

struct instruction {
    enum op op;
    uint32_t to, left, right;
    uint32_t target; /* 0 for none: nothing jumps to the entry block. */
    uint32_t line;
    value constant;
};

struct block {
    uint32_t first, end; /* Instructions. */
    iprof_block_id id;
    iprof_exit_id exit; /* Of a trap's block: the early exit that leads here. */
};

struct function {
    char *name;
    uint32_t parameters, slots, instruction_count, block_count;
    struct instruction *instructions;
    struct block *blocks;
    iprof_method_id id;
    bool hot;            /* It is for the JIT to compile. */
    native_code *native; /* NULL until then. */
};

struct helper {
    const char *name;
    uint32_t parameters;
    value (*run)(const value *arguments);
};

struct program {
    const char *path;
    struct function functions[MAX_FUNCTIONS]; /* The first is main. */
    uint32_t function_count;
};

enum {
    HELPER_SPAWN,
    HELPER_WAIT,
    HELPER_PRINT,
    HELPER_SQRT,
    HELPER_GET,
    HELPER_SET,
    HELPER_COUNT
};

extern bool tracking_calls; /* IPROF_CALLS=1. */
extern iprof_stat_id native_calls;
extern struct program program;
extern const struct helper helpers[HELPER_COUNT];

static inline bool can_trap(enum op op)
{
    return op == OP_ENTER || op == OP_DIV || op == OP_MOD;
}

static inline const char *trap_reason(enum op op)
{
    return op == OP_ENTER ? "the recursion is too deep" : "division by zero";
}

/* errors.c. Line 0 means the whole file. */
_Noreturn void fail(uint32_t line, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *checked(void *allocation);

/* compile.c */
void compile(const char *path);

/* describe.c */
void describe(void);

/* interpret.c. The first runs a function in whichever tier it has. */
value run_function(const struct function *function, const value *arguments, uint64_t depth_left);
value interpret(const struct function *function, const value *arguments, uint64_t depth_left);

/* jit.c */
void choose_hot_functions(void);
void jit(void);

/* threads.c */
value thread_spawn(const value *function_and_argument);
value thread_wait(const value *unused);
_Noreturn void thread_trap(const struct instruction *trap);
bool any_thread_trapped(void);

#endif
