#include "export/store/steer.h"
#include "runtime/options.h"
#include "runtime/snapshot.h"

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

static iprof_status steer(enum steering steering, const char *label)
{
    static char path[PATH_MAX]; /* Not on the stack, which may be a fiber's. */
    iprof_status status = control_enter();
    struct shield shield;
    struct error error;

    if (status != IPROF_OK)
        return status;
    shield_raise(&shield);
    if (!store_steer(&host.store, steering, label, path, &error))
        status = error.code == ENOMEM ? IPROF_NO_MEMORY : IPROF_IO_ERROR;
    if (status == IPROF_IO_ERROR)
        host_say("%s", error.text);
    shield_lower(&shield);
    host_leave();
    return status;
}

iprof_status iprof_pause(void)
{
    return steer(STEER_OFF, NULL);
}

iprof_status iprof_resume(void)
{
    return steer(STEER_ON, NULL);
}

iprof_status iprof_zero(void)
{
    return steer(STEER_ZERO, NULL);
}

iprof_status iprof_dump(const char *label)
{
    return steer(STEER_DUMP, label);
}
