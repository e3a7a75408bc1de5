/* example-vm: runs a program. There is no iprof set-up or shutdown to do. */
#include "vm.h"

#include <iprof/calls.h>

#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#define HAS_JIT true
#else
#define HAS_JIT false
#endif

int main(int argc, char **argv)
{
    bool interpret_only = argc == 3 && strcmp(argv[1], "--interpret") == 0;
    bool use_jit = HAS_JIT && !interpret_only;

    if (argc != 2 + interpret_only || argv[argc - 1][0] == '-') {
        fputs("usage: example-vm [--interpret] PROGRAM\n", stderr);
        return 2;
    }
    compile(argv[argc - 1]);
    if (use_jit)
        choose_hot_functions();
    describe();
    tracking_calls = iprof_calls_enabled();
    if (use_jit)
        jit();
    thread_spawn((value[]){0, 0}); /* Function 0 is main. */
    thread_wait(NULL);
    return any_thread_trapped();
}
