/* Leaves functions in every way there is. Each spin() runs on a stack that can be read off this file. */
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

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

/* Generated code calls inner() by way of outer(), and is then the target of a tail call. */
static void (*copy_of_relay)(void (*)());

// clang-format off
FUNCTION relay(void (*callee)()) { callee(); __asm__ volatile(""); }
FUNCTION nothing() {}
FUNCTION forward() { copy_of_relay(nothing); }
FUNCTION inner() { forward(); after(9); not_a_tail_call = 1; }
FUNCTION outer() { inner(); not_a_tail_call = 1; }
// clang-format on

FUNCTION generator()
{
    char *page =
        (char *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t thumb = sizeof(void *) == 4 ? (uintptr_t)relay & 1 : 0;

    std::memcpy(page, (char *)relay - thumb, 64);
    __builtin___clear_cache(page, page + 64);
    copy_of_relay = (void (*)(void (*)()))(page + thumb);
    copy_of_relay(outer);
    not_a_tail_call = 1;
}

static ucontext_t resumer, suspended;

FUNCTION coroutine()
{
    for (;;)
        swapcontext(&suspended, &resumer);
}

FUNCTION switcher()
{
    static char memory[65536];

    getcontext(&suspended);
    suspended.uc_stack = {memory, 0, sizeof memory};
    makecontext(&suspended, coroutine, 0);
    for (int i = 0; i < 2; i++)
        swapcontext(&resumer, &suspended);
}

extern "C" void *worker(void *)
{
    after(7);
    return nullptr;
}

int main(int count, char **)
{
    pthread_t thread;

    if (count > 1)
        switcher();
    generator();
    tail_1();
    catcher(true);
    setter();
    signalled();
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
    after(8);
}
