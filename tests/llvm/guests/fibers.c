/* Switches to a fiber and back, three times. */
#include <ucontext.h>

static ucontext_t resumer, suspended;

static void fiber(void)
{
    for (;;)
        swapcontext(&suspended, &resumer);
}

int main(void)
{
    static char memory[65536];

    getcontext(&suspended);
    suspended.uc_stack = (stack_t){.ss_sp = memory, .ss_size = sizeof memory};
    makecontext(&suspended, fiber, 0);
    for (int i = 0; i < 3; i++)
        swapcontext(&resumer, &suspended);
    return 0;
}
