/* iprof_configure() changes a copy of the settings and then switches to it, so that no reader has to wait. */
#include "runtime/host/options.h"

#include "runtime/host/guard.h"
#include "runtime/host/messages.h"
#include "runtime/registry/log.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum state_bit {
    SECOND_COPY = 1, /* Is the current one. */
    LOADED = 2,
    FROZEN = 4
};

static struct settings copies[2];
static _Atomic unsigned state;
static char program[sizeof host.store->header->program],
    unit[sizeof host.store->header->unit] = "instruction";

/* Once code has been registered under a declared unit, a new one applies only to later code. */
static _Atomic bool unit_is_declared;
static char later_unit[sizeof unit];

/* Callers that change something take turns. The holder is named by PID, so a forked child finds the turn
 * free. */
static _Atomic pid_t changer;

static void report(const char *line)
{
    host_say("%s", line);
}

/* Usually as a constructor; but a host's own constructor, in a static link, may call the library first. */
__attribute__((constructor(101))) static void load(void)
{
    if (state & LOADED)
        return;

    GUARD(guard, 0);

    settings_from_environment(&copies[0], report);
    snprintf(program, sizeof program, "%s", program_invocation_short_name);
    if (copies[0].enabled)
        host_prepare();
    state |= LOADED;
}

const struct settings *options_current(void)
{
    load();
    return &copies[state & SECOND_COPY];
}

const struct settings *options_freeze(void)
{
    load();
    return &copies[atomic_fetch_or(&state, FROZEN) & SECOND_COPY];
}

bool options_enabled(void)
{
    return host.stage == HOST_UNDECIDED ? options_current()->enabled : host.stage >= HOST_RUNNING;
}

void options_describe(struct store_header *header)
{
    memcpy(header->program, program, sizeof program);
    memcpy(header->unit, unit, sizeof unit);
}

bool iprof_enabled(void)
{
    return options_enabled();
}

static void take_turn(void)
{
    load();
    while (atomic_exchange(&changer, getpid()) == getpid())
        sched_yield();
}

static iprof_status change(const char *variable, const char *value)
{
    unsigned before = state;
    struct settings *next = &copies[!(before & SECOND_COPY)];
    struct error error;

    if (before & FROZEN)
        return IPROF_TOO_LATE;
    *next = copies[before & SECOND_COPY];
    if (!settings_set(next, variable, value, &error)) {
        report(error.text);
        return IPROF_INVALID;
    }
    if (next->enabled)
        host_prepare();
    return atomic_compare_exchange_strong(&state, &before, before ^ SECOND_COPY) ? IPROF_OK : IPROF_TOO_LATE;
}

iprof_status iprof_configure(const char *variable, const char *value)
{
    GUARD(guard, GUARD_NO_SIGNALS);

    if (!variable || !value)
        return IPROF_INVALID;
    take_turn();

    iprof_status status = change(variable, value);

    changer = 0;
    return status;
}

static void set_text(char *field, size_t size, const char *text)
{
    if (!text || !*text || host.stage == HOST_OFF)
        return;

    GUARD(guard, GUARD_NO_SIGNALS);

    take_turn();
    snprintf(field, size, "%s", text);
    if (host.stage == HOST_RUNNING && !host_is_foreign_child())
        options_describe(host.store->header);
    changer = 0;
}

const char *options_later_unit(void)
{
    return *later_unit && strcmp(later_unit, unit) != 0 ? later_unit : NULL;
}

void iprof_set_unit(const char *name)
{
    if (!name || !*name)
        return;
    if (!atomic_exchange(&unit_is_declared, true) || host.stage != HOST_RUNNING || !log_current()->size) {
        set_text(unit, sizeof unit, name);
        return;
    }

    GUARD(guard, LOCK_REGISTRY);

    if (guard.status == IPROF_OK)
        snprintf(later_unit, sizeof later_unit, "%s", name);
}

void iprof_set_program(const char *name)
{
    const char *slash = name ? strrchr(name, '/') : NULL;

    set_text(program, sizeof program, slash ? slash + 1 : name);
}
