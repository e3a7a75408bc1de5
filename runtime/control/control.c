/* Pause, resume, zero and dump, as the host calls them. */
#include "export/store/control.h"
#include "export/output/publish.h"
#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/host/options.h"
#include "runtime/threads/census.h"

#include <errno.h>
#include <iprof/control.h>

static iprof_status control(enum control_action action, const char *label)
{
    static char path[PATH_MAX]; /* Not on the stack, which may be a fiber's. */
    struct error error;

    if (!options_enabled())
        return IPROF_OFF;

    GUARD(guard, LOCK_READER | GUARD_WRITES);

    if (guard.status != IPROF_OK)
        return guard.status;
    census_check_gs();
    if (action == CONTROL_DUMP ? publish_dump(host.store, label, path, &error)
                               : store_control(host.store, action, NULL, NULL, &error))
        return IPROF_OK;
    if (error.code == ENOMEM)
        return IPROF_NO_MEMORY;
    host_say("%s", error.text);
    return IPROF_IO_ERROR;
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
