/* A signal arrives in a loop, at a bad load or in raise(), and its handler leaves in the way that is named.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

__attribute__((weak)) void iprof_shutdown(void); /* The oracle runs without it. */

static const char *place, *way;
static volatile sig_atomic_t handled;
static int *volatile nowhere;

#ifdef JUMPS
static sigjmp_buf landing;
#endif

static void handle(int number)
{
    handled = number;
    if (!strcmp(way, "exit"))
        exit(0); // NOLINT(bugprone-signal-handler): programs do this.
    if (!strcmp(way, "_exit"))
        _exit(0);
    if (!strcmp(way, "kill"))
        raise(SIGKILL);
    if (!strcmp(way, "shutdown")) {
        if (iprof_shutdown)
            iprof_shutdown(); // NOLINT(bugprone-signal-handler)
        _exit(0);
    }
#ifdef JUMPS
    sigjmp_buf inner;

    if (!strcmp(way, "jump"))
        siglongjmp(landing, 1);
    if (!sigsetjmp(inner, 0)) /* This one stays within the handler. */
        siglongjmp(inner, 1);
#endif
}

static void *work(void *unused)
{
#ifdef JUMPS
    if (sigsetjmp(landing, 1))
        return unused;
#endif
    if (!strcmp(place, "raise"))
        raise(SIGSEGV);
    else if (!strcmp(place, "load"))
        handled = *nowhere;
    else
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL);
    while (!handled)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    place = argv[1];
    way = argv[2];
    signal(SIGSEGV, handle);
    signal(SIGVTALRM, handle);
    if (argc == 3)
        return work(NULL) != NULL;
    pthread_create(&thread, NULL, work, NULL);
    return pthread_join(thread, NULL);
}
