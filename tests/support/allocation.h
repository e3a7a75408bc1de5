/* Allocations that fail on request. Link the test with $(FAILING_ALLOCATOR). */
#ifndef TESTS_SUPPORT_ALLOCATION_H
#define TESTS_SUPPORT_ALLOCATION_H

#include <stdbool.h>

/* Lets this many allocations succeed, and fails the one after them. */
void allocation_fail_after(long count);

/* Cancels that, and gives whether the failure happened. */
bool allocation_failed(void);

#endif
