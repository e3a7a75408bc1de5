/* Retires methods and ends contexts, so that counters are folded and used again. "kill" ends it by SIGKILL.
 */
#include <iprof/context.h>

#include <signal.h>
#include <string.h>

static void run_and_retire(void)
{
    iprof_method_id method = iprof_method_register("retired");

    for (int i = 0; i < 200; i++)
        iprof_block_enter(iprof_block_register(method, 2));
    iprof_method_retire(method);
}

int main(int argc, char **argv)
{
    iprof_block_id kept = iprof_block_register(iprof_method_register("kept"), 5);

    for (int i = 0; i < 3000; i++) {
        iprof_context *context = i % 10 ? NULL : iprof_context_new("request");

        iprof_context_switch(context);
        iprof_block_enter(kept);
        run_and_retire();
        iprof_context_free(context);
    }
    return argc > 1 && strcmp(argv[1], "kill") == 0 ? raise(SIGKILL) : 0;
}
