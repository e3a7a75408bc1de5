/* Leaves functions in every way there is. Each spin() runs on a stack that can be read off this file. */
#include <csetjmp>
#include <csignal>
#include <pthread.h>

#define FUNCTION extern "C" __attribute__((noipa)) void

extern "C" void spin(long times);

static std::jmp_buf escape;
static sigjmp_buf signal_escape;
static volatile int not_a_tail_call;

// clang-format off
FUNCTION tail_2() { spin(1); }
FUNCTION tail_1() { tail_2(); }

FUNCTION jumper() { std::longjmp(escape, 1); }
FUNCTION thrower() { throw 1; }
// clang-format on

/* The exception passes an inner activation of the function that catches it. */
FUNCTION catcher(bool outer);

FUNCTION between()
{
    catcher(false);
    not_a_tail_call = 1;
}

FUNCTION after(long times)
{
    spin(times);
    not_a_tail_call = 1;
}

FUNCTION catcher(bool outer)
{
    if (!outer)
        thrower();
    try {
        between();
    } catch (int) {
    }
    after(2);
    not_a_tail_call = 1;
}

FUNCTION setter()
{
    if (!setjmp(escape))
        jumper();
    after(3);
    not_a_tail_call = 1;
}

FUNCTION handler(int signal)
{
    spin(4);
    if (signal == SIGUSR2)
        siglongjmp(signal_escape, 1);
}

FUNCTION signalled()
{
    char memory[65536]; /* Above the frames that the handler interrupts. */
    stack_t other = {memory, 0, sizeof memory};
    struct sigaction action = {};

    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&other, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGUSR2, &action, nullptr);
    raise(SIGUSR1);
    after(5);
    if (!sigsetjmp(signal_escape, 1))
        raise(SIGUSR2);
    after(6);
    not_a_tail_call = 1;
}

extern "C" void *worker(void *)
{
    after(7);
    return nullptr;
}

int main()
{
    pthread_t thread;

    tail_1();
    catcher(true);
    setter();
    signalled();
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
    after(8);
}
