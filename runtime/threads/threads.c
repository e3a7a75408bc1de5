/*
 * Attaches threads, and switches them between contexts. A thread keeps its shard until the kernel says that
 * the thread is gone, so code in any of its destructors still counts there.
 */
#include "runtime/threads/threads.h"

#include "runtime/calls/stack.h"
#include "runtime/compaction/compaction.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/threads/census.h"
#include "runtime/threads/shared_sets.h"

#include <errno.h>
#include <iprof/emit.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    KERNEL_NAME_BYTES = 16,
    KEYS_WITHOUT_MALLOC = 32, /* glibc allocates when a later key is first set on a thread. */
    SWEPT_PER_ATTACH = 2,
    ARCH_SET_GS_CODE = 0x1001 /* From <asm/prctl.h>, which musl's compiler does not see. */
};

__thread struct iprof_thread_state iprof_this_thread;
__thread struct thread this_thread;

_Static_assert(offsetof(struct iprof_thread_state, shift) == 8 &&
                   offsetof(struct iprof_thread_state, limit) == 16 &&
                   offsetof(struct iprof_thread_state, block) == 20 &&
                   offsetof(struct iprof_thread_state, attached) == 24,
               "compiled hosts read these offsets");

static pthread_key_t exit_key;
static bool has_exit_key;

static bool set_gs(uintptr_t shift)
{
#ifdef __x86_64__
    int saved_errno = errno;
    bool done = syscall(SYS_arch_prctl, ARCH_SET_GS_CODE, shift) == 0; /* Valgrind lacks wrgsbase. */

    errno = saved_errno;
    return done;
#else
    (void)shift;
    return false;
#endif
}

static bool shares_counters(const struct iprof_context *context)
{
    return !context || (context->thread && host.atomic);
}

static uint64_t *counters_of(const struct iprof_context *context)
{
    return !context ? host.spare : shares_counters(context) ? context->shared_set : context->shard.counters;
}

static void point_at_context(void)
{
    volatile struct iprof_thread_state *state = &iprof_this_thread;

    this_thread.current = this_thread.entered ? this_thread.entered : this_thread.own;

    uint64_t *counters = counters_of(this_thread.current);

    iprof_this_stack[IPROF_STACK_LAYOUT] = NULL;
    state->shared = true; /* For a signal handler that comes in between. */
    state->counters = counters;
    state->shift = (uintptr_t)counters - (uintptr_t)host.spare;
    state->limit = 0; /* The next hook works out whether plain adds will do. */
    state->shared = shares_counters(this_thread.current);
    if (atomic_load_explicit(&host.gs, memory_order_relaxed) && !set_gs(state->shift))
        host_lose(LOSS_INHERITED_GS);
}

/* ---- A thread's life ---- */

bool threads_context_is_over(const struct iprof_context *context)
{
    pid_t thread = context->thread;

    if (!thread)
        return context->freed && !context->being_sampled;
    return syscall(SYS_tgkill, host.store->header->pid, thread, 0) != 0 && errno == ESRCH;
}

/* A thread that attached in its last destructor, or left by a bare system call, has not said that it is
 * ending. */
static void sweep_for_gone_threads(void)
{
    static _Atomic uint32_t next_slot;

    for (int i = 0; i < SWEPT_PER_ATTACH; i++) {
        struct iprof_context *context = shards_context(next_slot++ % shards_count());

        if (context && context->state == CONTEXT_IN_USE && context->thread &&
            threads_context_is_over(context))
            compaction_end_context(context);
    }
}

static void claim_own_context(sigset_t *host_mask)
{
    char name[KERNEL_NAME_BYTES] = "";

    sweep_for_gone_threads();
    if (!has_exit_key)
        compaction_help_from_hook();
    prctl(PR_GET_NAME, name);
    this_thread.own = shards_claim(name, gettid(), options_current()->atomic);
    if (this_thread.own && host.atomic)
        this_thread.own->shared_set = shared_sets_next();
    if (this_thread.own && has_exit_key)
        pthread_setspecific(exit_key, this_thread.own);
    if (!this_thread.own && !host.atomic)
        host_lose(LOSS_CONTEXTS);
    sampler_attach(host_mask);
}

void iprof_thread_attach(void)
{
    if (iprof_this_thread.attached || !options_enabled() || !host_start() || host_is_foreign_child())
        return;

    GUARD(guard, GUARD_NO_SIGNALS);

    if (!iprof_this_thread.attached && host.stage == HOST_RUNNING) /* A handler may have got here first. */
        claim_own_context(&guard.mask);
    point_at_context();
    iprof_this_thread.attached = 1;
}

static bool may_change_contexts(void)
{
    return host.stage == HOST_RUNNING && !host_is_foreign_child();
}

static void begin_exit(void *unused)
{
    struct iprof_context *context = this_thread.own;
    char name[KERNEL_NAME_BYTES] = "";
    GUARD(guard, 0);

    (void)unused;
    if (!context || !may_change_contexts())
        return;
    if (!context->named && prctl(PR_GET_NAME, name) == 0)
        shards_rename(context, name);
    sampler_detach();
    compaction_help(GUARD_NO_WAIT); /* For the threads that ended before this one. */
    census_note_exit();
    compaction_end_context(context);
}

void threads_prepare(void)
{
    shared_sets_prepare();
    has_exit_key = pthread_key_create(&exit_key, begin_exit) == 0;
#ifdef __GLIBC__
    if (has_exit_key && exit_key >= KEYS_WITHOUT_MALLOC)
        has_exit_key = pthread_key_delete(exit_key) != 0;
#endif
}

void threads_after_fork(void)
{
    iprof_this_stack[IPROF_STACK_LAYOUT] = NULL;
    if (this_thread.own)
        this_thread.own->thread = gettid();
    if (this_thread.entered && !this_thread.entered->shard.counters) /* The VM had freed it. */
        iprof_context_switch(NULL);
    if (this_thread.current && this_thread.current->stack)
        stack_of(this_thread.current);
    census_after_fork();
    sampler_after_fork();
}

void iprof_thread_set_name(const char *name)
{
    iprof_thread_attach();
    if (name && this_thread.own && may_change_contexts()) {
        shards_rename(this_thread.own, name);
        this_thread.own->named = true;
    }
}

/* ---- Contexts ---- */

iprof_context *iprof_context_new(const char *name)
{
    if (!options_enabled() || !host_start() || host.stage != HOST_RUNNING)
        return NULL;

    GUARD(guard, 0);
    struct iprof_context *context =
        may_change_contexts() ? shards_claim(name ? name : "context", 0, false) : NULL;

    if (!context)
        host_lose(LOSS_CONTEXTS);
    return context;
}

void iprof_context_free(iprof_context *context)
{
    if (context && context == this_thread.entered)
        iprof_context_switch(NULL);
    if (!context || !may_change_contexts())
        return;
    if (atomic_exchange(&context->freed, true)) {
        host_reject(__func__);
        return;
    }
    compaction_end_context(context);
    compaction_help(0);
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

uint64_t *iprof_spare_base(void)
{
    return options_enabled() && host_start() ? host.spare : NULL;
}

/* ---- Addressing ---- */

iprof_status iprof_use_gs(void)
{
    iprof_thread_attach();
    if (host.stage < HOST_RUNNING)
        return IPROF_OFF;
    host.gs = (uintptr_t)(host.spare + host.store->geometry.capacity) <= INT32_MAX &&
              set_gs(iprof_this_thread.shift);
    return host.gs ? IPROF_OK : IPROF_UNSUPPORTED;
}

iprof_status iprof_layout_get(iprof_layout *layout)
{
    const char *thread_pointer = __builtin_thread_pointer();

    if (!layout || layout->size < sizeof *layout)
        return IPROF_INVALID;
    if (!options_enabled() || !host_start())
        return IPROF_OFF;
    layout->shift_offset = (int32_t)((char *)&iprof_this_thread.shift - thread_pointer);
    layout->attached_offset = (int32_t)((char *)&iprof_this_thread.attached - thread_pointer);
    layout->bias = (int64_t)(uintptr_t)host.spare;
    layout->atomic = host.atomic;
    layout->clock = host.calls;
    layout->gs = host.gs;
    return IPROF_OK;
}
