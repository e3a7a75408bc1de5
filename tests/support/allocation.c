/* Makes allocations fail on request, for the tests of running out of memory. */
#include "tests/support/allocation.h"

#include <errno.h>
#include <stddef.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_reallocarray(void *memory, size_t count, size_t size);

static long countdown = -1;

void allocation_fail_after(long count)
{
    countdown = count;
}

bool allocation_failed(void)
{
    bool failed = countdown < 0;

    countdown = -1;
    return failed;
}

static bool fails(void)
{
    if (countdown < 0 || countdown--)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return fails() ? NULL : __real_realloc(memory, size);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    return fails() ? NULL : __real_reallocarray(memory, count, size);
}
