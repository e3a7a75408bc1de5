/*
 * A VM in the subset that C99 and C++ share, which counts through each form of hook. The tests compile it in
 * many ways. It prints its loop's count, and a profile of it has 20,010 instructions in each of two threads.
 */
#ifdef LINKED
#include <iprof/calls_inline.h>
#include <iprof/control.h>
#include <iprof/emit.h>
#else
#define IPROF_IMPLEMENTATION
#include <iprof_embed.h>
#endif

#include <pthread.h>
#include <stdio.h>

static iprof_method_id caller, callee;
static iprof_block_id entry, loop;
static iprof_stat_id stat;

static void *run(void *unused)
{
    iprof_hook *hook = iprof_preserving_hook();

    iprof_method_enter_inline(caller, 200);
    iprof_block_enter(entry);
    for (int i = 0; i < 5000; i++) {
        iprof_method_enter_inline(callee, 100);
        if (i % 100 == 1)
            hook(loop);
        else
            iprof_block_enter_inline(loop);
        iprof_stat_add_inline(stat, 3);
        iprof_method_leave_inline(100);
    }
    iprof_method_leave_inline(200);
    return unused;
}

int main(void)
{
    pthread_t other;

    caller = iprof_method_register("caller");
    callee = iprof_method_register("callee");
    entry = iprof_block_register(caller, 10);
    loop = iprof_block_register(callee, 4);
    stat = iprof_stat_register("steps");
    if (pthread_create(&other, NULL, run, NULL) != 0)
        return 1;
    run(NULL);
    pthread_join(other, NULL);
    printf("%d\n", (int)iprof_counter_read(loop));
    return 0;
}
