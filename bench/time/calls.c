/*
 * calls-bench SHAPE prints nanoseconds per call. It is built plain, with gcc -pg, and with either form of
 * the hooks by which each function tells iprof that it begins and returns.
 */
#include "bench/timing.h"
#include "tests/support/random.h"

#include <iprof/calls_inline.h>

#include <stdio.h>
#include <string.h>

#if defined(INLINE_HOOKS)
#define ENTER(index) iprof_method_enter_inline(methods[index], (uintptr_t)__builtin_dwarf_cfa())
#define LEAVE() iprof_method_leave_inline((uintptr_t)__builtin_dwarf_cfa())
#elif defined(CALLED_HOOKS)
#define ENTER(index) iprof_method_enter(methods[index], (uintptr_t)__builtin_dwarf_cfa())
#define LEAVE() iprof_method_leave((uintptr_t)__builtin_dwarf_cfa())
#else
#define ENTER(index) (void)(index)
#define LEAVE() __asm__ volatile("")
#endif

#define FUNCTION __attribute__((noinline)) static

enum {
    LEAVES = 32,
    METHODS = LEAVES + 2,
    CALLS = 2000000,
    ORDER = 256
};

static iprof_method_id methods[METHODS];

FUNCTION unsigned recurse(unsigned n) // NOLINT(misc-no-recursion)
{
    ENTER(LEAVES);

    unsigned calls = n < 2 ? 1 : 1 + recurse(n - 1) + recurse(n - 2);

    LEAVE();
    return calls;
}

#define LEAF(name, index)                       \
    FUNCTION unsigned leaf_##name(unsigned sum) \
    {                                           \
        ENTER(index);                           \
        sum += (index);                         \
        LEAVE();                                \
        return sum;                             \
    }
#define NAME(name, index) leaf_##name,
#define TWO(each, name, index) each(name##0, 2 * (index)) each(name##1, 2 * (index) + 1)
#define EIGHT(each, name, index)        \
    TWO(each, name##0, 4 * (index))     \
    TWO(each, name##1, 4 * (index) + 1) \
    TWO(each, name##2, 4 * (index) + 2) TWO(each, name##3, 4 * (index) + 3)
#define ALL(each) EIGHT(each, a, 0) EIGHT(each, b, 1) EIGHT(each, c, 2) EIGHT(each, d, 3)

ALL(LEAF)

static unsigned (*order[ORDER])(unsigned);

FUNCTION unsigned dispatch(void)
{
    unsigned sum = 0;

    ENTER(LEAVES + 1);
    for (unsigned i = 0; i < CALLS; i++)
        sum = order[i % ORDER](sum);
    LEAVE();
    return CALLS;
}

int main(int argc, char **argv)
{
    unsigned (*const leaves[])(unsigned) = {ALL(NAME)};
    const char *shape = argc == 2 ? argv[1] : "";
    uint64_t seed = 1;
    double best = 1;

    for (int i = 0; i < METHODS; i++) { /* Methods of one name would share their stacks. */
        char name[16];

        snprintf(name, sizeof name, "method%d", i);
        methods[i] = iprof_method_register(name);
    }
    for (int i = 0; i < ORDER; i++)
        order[i] = leaves[random_below(&seed, strcmp(shape, "one") == 0 ? 1 : LEAVES)];
    for (int repeat = 0; repeat < 15; repeat++) {
        double started = seconds_now();
        unsigned calls = strcmp(shape, "recursive") == 0 ? recurse(29) : dispatch();
        double each = (seconds_now() - started) / calls;

        best = each < best ? each : best;
    }
    printf("%.3f\n", best * 1e9);
    return 0;
}
