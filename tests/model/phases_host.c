/* Counts 1,030 instructions, with a dump on the way. It prints a line, and ends when stdin does. */
#include <iprof/control.h>
#include <stdio.h>

int main(void)
{
    iprof_block_id block = iprof_block_register(iprof_method_register("work"), 10);
    iprof_block_id trapping = iprof_block_register(iprof_method_register("trap"), 10);
    iprof_exit_id trap = iprof_exit_register(trapping, 4);

    for (int i = 0; i < 103; i++) {
        iprof_block_enter(block);
        if (i == 99)
            iprof_dump("warm-up");
    }

    /* An exit whose entry went uncounted must still leave a profile that can be read. */
    iprof_pause();
    iprof_block_enter(trapping);
    iprof_resume();
    iprof_exit_take(trap);

    puts("counted");
    fflush(stdout);
    return getchar() != EOF;
}
