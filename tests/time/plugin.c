/* A library for the tests to load and unload. */
#include "tests/time/generated.h"

__attribute__((visibility("default"))) void plugin_work(uint64_t count, void (*unused)(void))
{
    (void)unused;
    spin(count);
}
