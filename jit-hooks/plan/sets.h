/* Union-find on indexes. Each item holds its parent's index, and the root of a set holds its own. */
#ifndef JIT_HOOKS_PLAN_SETS_H
#define JIT_HOOKS_PLAN_SETS_H

#include "export/base/array.h"

static inline void sets_reset(uint32_t *sets, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        sets[i] = i;
}

static inline uint32_t set_find(uint32_t *sets, uint32_t item)
{
    for (; sets[item] != item; item = sets[item])
        sets[item] = sets[sets[item]];
    return item;
}

/* False if they were in one set already. */
static inline bool sets_join(uint32_t *sets, uint32_t a, uint32_t b)
{
    a = set_find(sets, a);
    b = set_find(sets, b);
    sets[MAX(a, b)] = MIN(a, b);
    return a != b;
}

#endif
