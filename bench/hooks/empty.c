/* The least that a hook in a shared library could cost. */
#include <iprof/iprof.h>

IPROF_API __attribute__((aligned(64))) void empty_hook(uint32_t id)
{
    (void)id;
}
