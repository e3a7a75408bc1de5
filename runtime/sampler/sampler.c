/*
 * A CPU timer fires at a kernel tick, so a sample weighs whatever the thread's clock has gained since the
 * last. It never interrupts a thread that is asleep. Each is set for one shot, by the handler of the one
 * before: so a host that takes over the signal, or waits for it, sees it at most once on each thread.
 */
#include "runtime/sampler/sampler.h"

#include "export/base/clock.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/sampler/blame.h"
#include "runtime/sampler/code_map.h"
#include "runtime/sampler/unwinder.h"
#include "runtime/threads/threads.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef sigev_notify_thread_id /* glibc has the field but, until 2.41, not its name. */
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum {
    FIRST_PERIOD_NS = 100000, /* So that a brief thread has its chance. */
    PERIOD_NS = 2000000,
    LONGEST_TAIL_NS = 100000000, /* Past this, samples had stopped coming, and the last says nothing. */
    SIGNAL_STACK_BYTES = 256 << 10
};

static _Atomic int sample_signal; /* 0 until it is chosen, and -1 if none is free. */
static _Atomic uint64_t charged_ns;
static _Atomic bool stopped;

static bool set_timer(const struct sampling *sampling, long ns)
{
    return syscall(SYS_timer_settime, sampling->timer, 0, &(struct itimerspec){.it_value.tv_nsec = ns},
                   NULL) == 0;
}

static uint64_t take_time(struct sampling *sampling)
{
    uint64_t before = sampling->charged_ns;

    sampling->charged_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    charged_ns += sampling->charged_ns - before;
    return sampling->charged_ns - before;
}

static void charge(struct iprof_context *context, struct blame blame, uint64_t ns, uint64_t samples)
{
    struct keyed_counter *counter =
        keyed_get(context, WRITER_SAMPLER, TAG(KEYED_CPU_NS, blame.from), blame.callee);

    if (counter) {
        iprof_plain_add(&counter->head.counts[0], ns);
        iprof_plain_add(&counter->head.counts[1], samples);
    }
}

/*
 * A scheduler may leave its thread in the context of a fiber that another thread then resumes or frees, even
 * while we are here. So a sample goes to such a context only under its flag, which keeps out other threads'
 * samples and compaction, and otherwise to the thread's own.
 */
static struct iprof_context *claim_sampled_context(void)
{
    struct iprof_context *entered = this_thread.entered;

    if (!entered || atomic_exchange(&entered->being_sampled, true))
        return this_thread.own;
    if (!entered->freed && entered->occupant == &this_thread)
        return entered;
    entered->being_sampled = false;
    return this_thread.own;
}

static void take_sample(int number, siginfo_t *info, void *interrupted)
{
    struct sampling *sampling = this_thread.own ? &this_thread.own->sampling : NULL;
    int saved_errno = errno;

    (void)number;
    if (info->si_code != SI_TIMER || !sampling || !sampling->has_timer || stopped)
        return;

    struct iprof_context *context = claim_sampled_context();

    sampling->last = blame_sample(context, interrupted);
    charge(context, sampling->last, take_time(sampling), 1);
    if (context != this_thread.own)
        context->being_sampled = false;
    set_timer(sampling, PERIOD_NS);
    errno = saved_errno;
}

/*
 * A signal that is blocked on its own is being waited for, while a thread that blocks everything says nothing
 * by that. Another thread that is attaching may have installed our handler just now.
 */
static bool is_free(int number, const sigset_t *blocked)
{
    struct sigaction action;

    if (sigaction(number, NULL, &action) != 0)
        return false;
    return action.sa_sigaction == take_sample ||
           (action.sa_handler == SIG_DFL &&
            (!sigismember(blocked, number) || sigismember(blocked, SIGRTMIN + 1)));
}

/* SIGURG does nothing by default, so it is harmless even to a host that resets every handler. */
static int claim_signal(const sigset_t *blocked)
{
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};

    sigfillset(&action.sa_mask);
    if (is_free(SIGURG, blocked) && sigaction(SIGURG, &action, NULL) == 0)
        return SIGURG;
    for (int number = SIGRTMAX - 3; number > SIGRTMIN; number--) /* Tools and emulators take the very last. */
        if (is_free(number, blocked) && sigaction(number, &action, NULL) == 0)
            return number;
    host_say("time will not be sampled: no signal is free");
    return -1;
}

static bool signal_is_ours(void)
{
    static _Atomic bool said;
    struct sigaction action;

    if (sample_signal <= 0)
        return false;
    if (sigaction(sample_signal, NULL, &action) == 0 && action.sa_sigaction == take_sample)
        return true;
    if (!said)
        host_say("time is no longer sampled: the program took over signal %d", sample_signal);
    said = true;
    return false;
}

/* Generated code may run on a fiber's small stack, or use the stack pointer as it likes. */
static void provide_signal_stack(struct sampling *sampling)
{
    stack_t stack;

    if (sampling->signal_stack || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;

    char *guard = mmap(NULL, STORE_GRAIN + SIGNAL_STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (guard == MAP_FAILED)
        return;
    sampling->signal_stack = guard;
    if (mprotect(guard + STORE_GRAIN, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE) == 0)
        sigaltstack(&(stack_t){.ss_sp = guard + STORE_GRAIN, .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

static bool is_sampling(void)
{
    return host.stage == HOST_RUNNING && host.time && !stopped;
}

static void start_timer(struct sampling *sampling)
{
    static _Atomic bool said;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sample_signal};

    event.sigev_notify_thread_id = gettid();
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampling->timer) != 0 ||
        !set_timer(sampling, 0)) {
        if (!said)
            host_say("some threads' time will not be sampled: no timer could be made (error %d)", errno);
        said = true;
        return;
    }
    sampling->charged_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    atomic_signal_fence(memory_order_release); /* For take_sample(). */
    sampling->has_timer = true;
    set_timer(sampling, FIRST_PERIOD_NS);
}

void sampler_attach(sigset_t *mask)
{
    int unchosen = 0;

    if (!is_sampling() || !this_thread.own)
        return;
    if (!sample_signal)
        atomic_compare_exchange_strong(&sample_signal, &unchosen, claim_signal(mask));
    if (!signal_is_ours())
        return;
    provide_signal_stack(&this_thread.own->sampling);
    sigdelset(mask, sample_signal);
    start_timer(&this_thread.own->sampling);
}

static void delete_timer(struct sampling *sampling)
{
    if (!sampling->has_timer)
        return;
    sampling->has_timer = false;
    syscall(SYS_timer_delete, sampling->timer);
}

/* What ran since the last sample is taken to be more of the same, if that sample can be named here. */
void sampler_detach(void)
{
    struct iprof_context *own = this_thread.own;

    if (!own || !own->sampling.has_timer)
        return;
    delete_timer(&own->sampling);
    if (stopped)
        return;

    struct blame last = own->sampling.last;
    uint64_t tail_ns = take_time(&own->sampling);
    bool same = tail_ns < LONGEST_TAIL_NS &&
                keyed_find(&own->keyed[WRITER_SAMPLER], TAG(KEYED_CPU_NS, last.from), last.callee);

    charge(own, same ? last : (struct blame){0}, tail_ns, 0);
}

void sampler_release(struct sampling *sampling)
{
    delete_timer(sampling);
    if (sampling->signal_stack)
        munmap(sampling->signal_stack, STORE_GRAIN + SIGNAL_STACK_BYTES);
    sampling->signal_stack = NULL;
}

void sampler_forget_timer(struct sampling *sampling)
{
    sampling->has_timer = false;
    sampling->last = (struct blame){0};
}

void sampler_after_fork(void)
{
    charged_ns = 0;
    code_map_after_fork();
    unwinder_after_fork();
    if (is_sampling() && this_thread.own && signal_is_ours())
        start_timer(&this_thread.own->sampling);
}

void sampler_stop(void)
{
    if (!is_sampling())
        return;
    iprof_thread_attach();

    GUARD(guard, GUARD_NO_SIGNALS);

    signal_is_ours();
    sampler_detach();
    if (!atomic_exchange(&stopped, true) && this_thread.own) {
        uint64_t charged = charged_ns, used = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

        charge(this_thread.own, (struct blame){.callee = NO_THREAD_KEY}, used > charged ? used - charged : 0,
               0);
    }
}
