/* Faults three times. The handler that jumps back is in a library, which is this file with -DLIBRARY. */
#include <setjmp.h>
#include <signal.h>

void catch_faults(sigjmp_buf *landing);

#ifdef LIBRARY
static sigjmp_buf *back;

static void handle(int number)
{
    siglongjmp(*back, number);
}

void catch_faults(sigjmp_buf *landing)
{
    back = landing;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle}, 0);
}
#else
int main(void)
{
    static sigjmp_buf landing;
    static volatile int faults, *volatile nowhere;

    catch_faults(&landing);
    if (sigsetjmp(landing, 1))
        faults++;
    return faults < 3 ? *nowhere : 0; /* NOLINT(clang-analyzer-core.NullDereference) */
}
#endif
