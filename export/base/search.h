/* Binary search. */
#ifndef EXPORT_BASE_SEARCH_H
#define EXPORT_BASE_SEARCH_H

#include <stdint.h>

/*
 * The first `index` below `count` for which `condition` holds, or `count` if there is none. The condition
 * must be false for some leading indexes and true for the rest:
 *
 *     uint32_t first_not_below = search_first(i, count, sorted[i] >= wanted);
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name being declared.
#define search_first(index, count, condition)           \
    ({                                                  \
        uint32_t low_ = 0, high_ = (count);             \
        while (low_ < high_) {                          \
            uint32_t index = low_ + (high_ - low_) / 2; \
            if (condition)                              \
                high_ = index;                          \
            else                                        \
                low_ = index + 1;                       \
        }                                               \
        low_;                                           \
    })
// NOLINTEND(bugprone-macro-parentheses)

#endif
