/* An order for a profile's texts and rows that depends only on its content. */
#ifndef EXPORT_PROFILE_NATIVE_ORDER_H
#define EXPORT_PROFILE_NATIVE_ORDER_H

#include "export/profile/model/schema.h"

struct order {
    struct renumbering rows;    /* By place in the order: the row or text. */
    struct renumbering numbers; /* The reverse. */
    uint32_t text_count;        /* Texts that nothing refers to are left out. */
};

/* False if memory ran out; free it either way. */
bool order_compute(struct order *order, const struct profile *profile);
void order_free(struct order *order);

#endif
