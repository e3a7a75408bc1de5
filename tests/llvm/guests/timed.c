/* Spends as much CPU time in one loop of its own as in memset. */
#include <string.h>
#include <time.h>

static char bytes[1 << 22];
static void *(*volatile fill)(void *, int, size_t) = memset;
static volatile unsigned sink;

__attribute__((noinline)) void spin(void)
{
    for (unsigned i = 0; i < 10000000; i++)
        sink = sink * 3 + i;
}

/* It reads the clock seldom: on a busy machine, each reading can give up the core before a tick samples it.
 */
int main(void)
{
    clock_t step = CLOCKS_PER_SEC / 4;

    for (clock_t end = clock() + step; clock() < end;)
        spin();
    for (clock_t end = clock() + step; clock() < end;)
        for (int i = 0; i < 200; i++)
            fill(bytes, 1, sizeof bytes);
    return 0;
}
