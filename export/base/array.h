/* Growable arrays. A zeroed one is empty. Growth moves the items, so hold indexes across it. */
#ifndef EXPORT_BASE_ARRAY_H
#define EXPORT_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN() and MAX(), which evaluate an argument twice. */

#define NONE UINT32_MAX /* No such index. Arrays hold fewer items than this. */
#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)     \
    struct {            \
        type *at;       \
        uint32_t count; \
        uint32_t room;  \
    }

/* Makes room for `more` further items. False if memory ran out, with the array as it was. */
#define array_reserve(array, more)                       \
    ((size_t)(more) <= (array)->room - (array)->count || \
     array_grow(&(array)->at, &(array)->room, (size_t)(array)->count + (more), sizeof *(array)->at))

/* Appends a value. False if memory ran out. */
#define array_push(array, ...) \
    (array_reserve(array, 1) && ((array)->at[(array)->count] = (__VA_ARGS__), (array)->count++, true))

/* Appends `more` items copied from `items`, or zeroed if that is NULL. False if memory ran out. */
#define array_append(array, items, more) \
    (array_reserve(array, more) && array_fill((array)->at, &(array)->count, items, more, sizeof *(array)->at))

#define array_sort(array, compare) \
    ((array)->count > 1 ? qsort((array)->at, (array)->count, sizeof *(array)->at, compare) : (void)0)

#define array_free(array) (free((array)->at), (array)->at = NULL, (array)->count = (array)->room = 0)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names being declared.
#define array_each(item, array) \
    for (__typeof__(*(array)->at) *item = (array)->at; item && item < (array)->at + (array)->count; item++)

/* Whether `condition` holds for any `item`, as in array_any(block, &blocks, block->line). */
#define array_any(item, array, condition) \
    ({                                    \
        bool found_ = false;              \
        array_each (item, array)          \
            if ((found_ = (condition)))   \
                break;                    \
        found_;                           \
    })

/* A run of items within an array. */
struct span {
    uint32_t first, count;
};

#define span_each(index, span) \
    for (uint32_t index = (span).first; index < (span).first + (span).count; index++)
// NOLINTEND(bugprone-macro-parentheses)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

bool array_grow(void *at_pointer, uint32_t *room, size_t needed, size_t item_size);

static inline bool array_fill(void *at, uint32_t *count, const void *items, size_t more, size_t item_size)
{
    if (more && items)
        memcpy((char *)at + *count * item_size, items, more * item_size);
    else if (more)
        memset((char *)at + *count * item_size, 0, more * item_size);
    *count += (uint32_t)more;
    return true;
}

#endif
