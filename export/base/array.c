#include "export/base/array.h"

bool array_grow(void *at_pointer, uint32_t *room, size_t needed, size_t item_size)
{
    if (needed >= NONE)
        return false;

    size_t doubled = (size_t)*room * 2 < NONE ? (size_t)*room * 2 : NONE - 1;
    size_t wanted = needed > doubled ? needed : doubled;
    void *items;

    memcpy(&items, at_pointer, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(at_pointer, &items, sizeof items);
    *room = (uint32_t)wanted;
    return true;
}
