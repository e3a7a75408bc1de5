/*
 * A thread's shard is released only once the kernel says that the thread is gone, by a later thread that
 * attaches. So code in any destructor still counts in its own thread's shard.
 */
#include "runtime/threads/threads.h"

#include "runtime/host/options.h"
#include "runtime/registry/compact.h"

#include <errno.h>
#include <iprof/emit.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

enum {
    REAPED_PER_ATTACH = 4,
    KERNEL_NAME_BYTES = 16
};

__thread struct iprof_thread_state iprof_this_thread;
__thread struct iprof_call_stack *iprof_this_stack;
__thread struct thread this_thread;

_Static_assert(offsetof(struct iprof_thread_state, shift) == 8 &&
                   offsetof(struct iprof_thread_state, limit) == 16 &&
                   offsetof(struct iprof_thread_state, block) == 20 &&
                   offsetof(struct iprof_thread_state, attached) == 24,
               "compiled hosts read these offsets");

static pthread_key_t exit_key;
static struct iprof_context *ending;

static bool set_gs(uintptr_t shift)
{
#ifdef __x86_64__
    return syscall(SYS_arch_prctl, ARCH_SET_GS, shift) == 0; /* Valgrind lacks wrgsbase. */
#else
    (void)shift;
    return false;
#endif
}

static uint64_t *counters_of(const struct iprof_context *context)
{
    return !context || (context->thread && host.atomic) ? host.spare : context->counters;
}

static void point_at_context(void)
{
    volatile struct iprof_thread_state *state = &iprof_this_thread;
    uint64_t *counters = counters_of(thread_context());

    iprof_this_stack = NULL;
    state->counters = counters;
    state->shift = (uintptr_t)counters - (uintptr_t)host.spare;
    state->limit = 0; /* The next hook works out whether plain adds will do. */
    if (atomic_load_explicit(&host.gs, memory_order_relaxed))
        set_gs(state->shift);
}

static bool release_if_gone(struct iprof_context *context)
{
    if (syscall(SYS_tgkill, getpid(), context->thread, 0) == 0 || errno != ESRCH)
        return false;
    shards_release(context);
    return true;
}

static void reap(void)
{
    static uint32_t next_slot;
    int reaped = 0;

    for (struct iprof_context **link = &ending; *link && reaped < REAPED_PER_ATTACH;) {
        struct iprof_context *next = (*link)->next;

        if (release_if_gone(*link)) {
            *link = next;
            reaped++;
        } else {
            link = &(*link)->next;
        }
    }

    /* A thread that attached in its last destructor, or left by a bare system call, is on no list. */
    struct iprof_context *context = shards_context(next_slot++);

    if (!context)
        next_slot = 0;
    else if (context->thread && !context->ending)
        release_if_gone(context);
}

void iprof_thread_attach(void)
{
    char name[KERNEL_NAME_BYTES] = "";

    if (iprof_this_thread.attached || !options_enabled() || !host_enter(LOCK_WRITER))
        return;
    if (!iprof_this_thread.attached && host.stage == HOST_RUNNING) {
        reap();
        prctl(PR_GET_NAME, name);
        this_thread.own = shards_claim(name, gettid(), host.settings.atomic);
        if (this_thread.own)
            pthread_setspecific(exit_key, this_thread.own);
        else if (!host.atomic)
            host_lose(LOSS_CONTEXTS);
        sampler_attach();
    }
    point_at_context();
    iprof_this_thread.attached = 1;
    host_leave();
}

static void begin_exit(void *unused)
{
    struct iprof_context *context = this_thread.own;
    char name[KERNEL_NAME_BYTES] = "";

    (void)unused;
    if (!context || host.stage != HOST_RUNNING || !host_lock(LOCK_WRITER))
        return;
    if (!context->named && prctl(PR_GET_NAME, name) == 0)
        shards_rename(context, name);
    sampler_detach();
    context->ending = true;
    context->next = ending;
    ending = context;
    host_leave();
    compact_if_due();
}

bool threads_open(struct error *error)
{
    int problem = pthread_key_create(&exit_key, begin_exit);

    return !problem || fail_errno(error, problem, "cannot make a thread key");
}

void threads_after_fork(void)
{
    ending = NULL;
    if (this_thread.own) {
        this_thread.own->thread = gettid();
        this_thread.own->ending = false;
    }
    sampler_after_fork();
}

void iprof_thread_set_name(const char *name)
{
    iprof_thread_attach();
    if (!name || !this_thread.own || host.stage != HOST_RUNNING || !host_lock(LOCK_WRITER))
        return;
    shards_rename(this_thread.own, name);
    this_thread.own->named = true;
    host_leave();
}

iprof_context *iprof_context_new(const char *name)
{
    struct iprof_context *context = NULL;

    if (!options_enabled() || !host_enter(LOCK_WRITER))
        return NULL;
    if (host.stage == HOST_RUNNING && !(context = shards_claim(name ? name : "context", 0, false)))
        host_lose(LOSS_CONTEXTS);
    host_leave();
    return context;
}

void iprof_context_free(iprof_context *context)
{
    if (context && context == this_thread.entered)
        iprof_context_switch(NULL);
    if (!context || host.stage != HOST_RUNNING || !host_lock(LOCK_WRITER))
        return;
    shards_release(context);
    host_leave();
    compact_if_due();
}

iprof_context *iprof_context_switch(iprof_context *context)
{
    struct iprof_context *previous = this_thread.entered;

    if (context)
        atomic_store_explicit(&context->occupant, &this_thread, memory_order_relaxed);
    if (context != previous) {
        iprof_thread_attach();
        iprof_this_thread.limit = 0;
        this_thread.entered = context;
        point_at_context();
    }
    return previous;
}

uint64_t *iprof_context_base(iprof_context *context)
{
    if (!context)
        iprof_thread_attach();
    return counters_of(context ? context : this_thread.own);
}

iprof_status iprof_use_gs(void)
{
    iprof_thread_attach();
    if (host.stage < HOST_RUNNING)
        return IPROF_OFF;

    int saved_errno = errno;
    bool works = (uintptr_t)host.spare <= INT32_MAX - shard_bytes(&host.store.geometry) &&
                 set_gs(iprof_this_thread.shift);

    errno = saved_errno;
    host.gs = works;
    return works ? IPROF_OK : IPROF_UNSUPPORTED;
}

iprof_status iprof_layout_get(iprof_layout *layout)
{
    const char *thread_pointer = __builtin_thread_pointer();

    if (!layout || layout->size < sizeof *layout)
        return IPROF_INVALID;
    if (!options_enabled() || !host_is_on())
        return IPROF_OFF;
    layout->shift_offset = (int32_t)((char *)&iprof_this_thread.shift - thread_pointer);
    layout->attached_offset = (int32_t)((char *)&iprof_this_thread.attached - thread_pointer);
    layout->bias = (int64_t)(uintptr_t)host.spare;
    layout->atomic = host.atomic;
    layout->clock = host.settings.calls;
    layout->gs = host.gs;
    return IPROF_OK;
}
