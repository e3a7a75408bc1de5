/* Native functions that programs can call. */
#include "vm.h"

#include <inttypes.h>
#include <stdio.h>

#define CELLS 65536

static _Thread_local value cells[CELLS];

static value print(const value *arguments)
{
    printf("%" PRIu64 "\n", arguments[0]);
    return arguments[0];
}

/* Rounded down, a bit at a time. */
static value square_root(const value *arguments)
{
    value root = 0;

    for (value bit = UINT64_C(1) << 31; bit; bit /= 2)
        if ((root | bit) * (root | bit) <= arguments[0])
            root |= bit;
    return root;
}

static value get(const value *arguments)
{
    return cells[arguments[0] % CELLS];
}

static value set(const value *arguments)
{
    return cells[arguments[0] % CELLS] = arguments[1];
}

const struct helper helpers[HELPER_COUNT] = {
    [HELPER_SPAWN] = {"spawn", 2, thread_spawn},
    [HELPER_WAIT] = {"wait", 0, thread_wait},
    [HELPER_PRINT] = {"print", 1, print},
    [HELPER_SQRT] = {"sqrt", 1, square_root},
    [HELPER_GET] = {"get", 1, get},
    [HELPER_SET] = {"set", 2, set},
};
