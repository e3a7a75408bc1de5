/* A signal handler that jumps out of a loop, from a function that makes no call. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static sigjmp_buf landing;

static void escape(int number)
{
    siglongjmp(landing, number);
}

static int peek(const int *address)
{
    return *address;
}

int main(void)
{
    static int readable;
    const int *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    signal(SIGSEGV, escape);
    for (volatile int i = 0; i < 100; i++)
        if (!sigsetjmp(landing, 1) && !peek(i % 4 ? &readable : forbidden))
            readable = !getppid();
    return 0;
}
