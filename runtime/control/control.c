#include "export/output/control.h"
#include "runtime/control/snapshot.h"
#include "runtime/host/options.h"

#include <errno.h>

enum {
    LARGE_CATALOG_ITEMS = 250000
};

iprof_status control_enter(void)
{
    if (!options_enabled() || !host_is_on())
        return IPROF_OFF;
    if (!host_lock(LOCK_READER))
        return IPROF_UNSUPPORTED;
    if (host.stage == HOST_RUNNING)
        return IPROF_OK;
    host_leave();
    return IPROF_TOO_LATE;
}

void control_drop_large_catalog(void)
{
    if (host.store.catalog.items.count > LARGE_CATALOG_ITEMS)
        store_forget(&host.store);
}

static iprof_status control(enum control_action action, const char *label)
{
    static char path[PATH_MAX]; /* Not on the stack, which may be a fiber's. */
    iprof_status status = control_enter();
    struct io_guard guard;
    struct error error;

    if (status != IPROF_OK)
        return status;
    io_guard_begin(&guard);
    if (!store_control(&host.store, action, label, path, &error))
        status = error.code == ENOMEM ? IPROF_NO_MEMORY : IPROF_IO_ERROR;
    if (status == IPROF_IO_ERROR)
        host_say("%s", error.text);
    io_guard_end(&guard);
    host_leave();
    return status;
}

iprof_status iprof_pause(void)
{
    return control(CONTROL_PAUSE, NULL);
}

iprof_status iprof_resume(void)
{
    return control(CONTROL_RESUME, NULL);
}

iprof_status iprof_zero(void)
{
    return control(CONTROL_ZERO, NULL);
}

iprof_status iprof_dump(const char *label)
{
    return control(CONTROL_DUMP, label);
}
