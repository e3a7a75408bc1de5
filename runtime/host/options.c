#include "runtime/host/options.h"

#include <errno.h>
#include <stdio.h>

static char program[sizeof host.store.header->program], unit[sizeof host.store.header->unit] = "instruction";

static void report(const char *line)
{
    host_say("%s", line);
}

void options_load(void)
{
    static bool loaded;

    if (!loaded) {
        loaded = true;
        settings_from_environment(&host.settings, report);
        snprintf(program, sizeof program, "%s", program_invocation_short_name);
    }
}

bool options_enabled(void)
{
    if (host.stage != HOST_UNDECIDED || !host_lock(LOCK_WRITER))
        return host.stage >= HOST_RUNNING;
    options_load();

    bool enabled = host.settings.enabled;

    host_leave();
    return enabled;
}

void options_describe(struct store_header *header)
{
    header->settings = host.settings;
    memcpy(header->program, program, sizeof program);
    memcpy(header->unit, unit, sizeof unit);
}

bool iprof_enabled(void)
{
    return options_enabled();
}

iprof_status iprof_configure(const char *variable, const char *value)
{
    iprof_status status = IPROF_TOO_LATE;
    struct error error;

    if (!variable || !value)
        return IPROF_INVALID;
    if (!host_lock(LOCK_WRITER))
        return status;
    options_load();
    if (host.stage == HOST_UNDECIDED)
        status = settings_set(&host.settings, variable, value, &error) ? IPROF_OK : IPROF_INVALID;
    if (status == IPROF_INVALID)
        report(error.text);
    host_leave();
    return status;
}

static void set_text(char *ours, size_t header_offset, size_t size, const char *text)
{
    if (!text || !*text || !host_lock(LOCK_READER | LOCK_WRITER))
        return;
    options_load();
    snprintf(ours, size, "%s", text);
    if (host.stage == HOST_RUNNING)
        memcpy((char *)host.store.header + header_offset, ours, size);
    host_leave();
}

void iprof_set_unit(const char *name)
{
    set_text(unit, offsetof(struct store_header, unit), sizeof unit, name);
}

void iprof_set_program(const char *name)
{
    set_text(program, offsetof(struct store_header, program), sizeof program, name ? basename(name) : NULL);
}
