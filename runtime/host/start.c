/* Starts the profile. A thread may get here by attaching in a signal handler, so only host_prepare()
 * allocates. */
#include "runtime/host/host.h"

#include "runtime/host/guard.h"
#include "runtime/host/memfd.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/keeper/keeper.h"
#include "runtime/registry/ids.h"
#include "runtime/sampler/blame.h"
#include "runtime/threads/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

struct host host;

/* Threads that end after dlclose() still run our destructor, whichever file we were linked into. */
static void stay_loaded(const Dl_info *library)
{
    if (!dlopen(library->dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror(); /* The main program needs no such care, and the host should not find our error. */
}

void host_prepare(void)
{
    static bool prepared;
    Dl_info library;

    if (prepared)
        return;
    prepared = true;
    messages_prepare();
    memfd_prepare();
    if (dladdr(&host, &library)) {
        stay_loaded(&library);
        keeper_prepare(library.dli_fname);
    }
    blame_prepare();
    threads_prepare();
    fork_prepare();
}

bool host_offer_mapping(_Atomic(void *) *pointer, void *mapping, size_t size)
{
    void *none = NULL;

    if (mapping && !atomic_compare_exchange_strong(pointer, &none, mapping))
        munmap(mapping, size);
    return *pointer;
}

static bool open_store(const struct settings *settings, struct error *error)
{
    struct store *none = NULL, *store = host.store ? NULL : memfd_make_store(settings, NULL, error);

    if (store && !atomic_compare_exchange_strong(&host.store, &none, store))
        memfd_close_store(store);
    return host.store;
}

static bool open_everything(const struct settings *settings, struct error *error)
{
    host.calls = settings->calls;
    host.time = settings->time;
    /* Call tracking needs each thread's own clock, so it counts apart even when it reports one row. */
    host.atomic = settings->atomic && !settings->calls;
    if (!open_store(settings, error))
        return false;
    return (ids_open() && fork_open() && shards_open()) || fail_errno(error, errno, "cannot map counters");
}

/* True for the one thread that makes the change. */
static bool decide(enum host_stage stage)
{
    enum host_stage undecided = HOST_UNDECIDED;

    return atomic_compare_exchange_strong(&host.stage, &undecided, stage);
}

void host_decide(void)
{
    const struct settings *settings = options_freeze();
    struct error error;

    if (!settings->enabled) {
        decide(HOST_OFF);
        return;
    }

    GUARD(guard, GUARD_NO_SIGNALS);

    if (!open_everything(settings, &error)) {
        if (decide(HOST_OFF))
            host_say("profiling is off: %s", error.text);
    } else if (decide(HOST_RUNNING)) {
        options_describe(host.store->header); /* Again, in case another thread has just changed them. */
        host_note_root();
        keeper_start();
    }
}
