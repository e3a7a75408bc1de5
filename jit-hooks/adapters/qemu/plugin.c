/* The plugin's entry point: it reads the options, subscribes to QEMU's events, and ends the run. */
#include "jit-hooks/adapters/qemu/plugin.h"

#include <iprof/calls.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct plugin plugin = {
    .guest = {.lock = PTHREAD_MUTEX_INITIALIZER, .arcs = true},
    .code_lock = PTHREAD_MUTEX_INITIALIZER,
    .vcpu_lock = PTHREAD_MUTEX_INITIALIZER,
};

static const char *program_name;

/*
 * The guest is the first of QEMU's arguments that names a program. qemu_plugin_path_to_binary() would say,
 * but it always returns NULL in QEMU 10.0. The C library passes main()'s arguments to constructors.
 */
__attribute__((constructor)) static void find_program(int argc, char **argv)
{
    struct stat status;

    for (int i = 1; i < argc && !plugin.program; i++) {
        const char *option = argv[i] + strspn(argv[i], "-");

        if (*argv[i] == '-')
            i += strcmp(option, "plugin") == 0 || strcmp(option, "0") == 0;
        else if (stat(argv[i], &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & 0111)
            plugin.program = realpath(argv[i], NULL), program_name = basename(argv[i]);
    }
}

static iprof_isa isa_of(const char *target)
{
    static const char *const targets[] = {[IPROF_ISA_X86] = "i386",
                                          [IPROF_ISA_X86_64] = "x86_64",
                                          [IPROF_ISA_ARM] = "arm",
                                          [IPROF_ISA_AARCH64] = "aarch64"};

    for (size_t isa = 0; isa < COUNT_OF(targets); isa++)
        if (targets[isa] && strcmp(target, targets[isa]) == 0)
            return (iprof_isa)isa;
    return ISA_OTHER;
}

static bool apply_option(const char *option)
{
    static const char *const faults[] = {"faults=auto", "faults=on", "faults=off"};

    if (strncasecmp(option, "elf=", 4) == 0) {
        if (mappings_add_image(option + 4))
            return true;
        dprintf(STDERR_FILENO, "iprof: cannot read %s as an ELF file\n", option + 4);
        return false;
    }
    if (strncmp(option, "follow=", 7) == 0)
        return exec_add_follower_argument(option + 7);
    if (strcasecmp(option, "arcs=on") == 0 || strcasecmp(option, "arcs=off") == 0) {
        plugin.guest.arcs = strcasecmp(option, "arcs=on") == 0;
        return true;
    }
    if (strcasecmp(option, "lines=on") == 0 || strcasecmp(option, "lines=off") == 0) {
        plugin.guest.skips_lines = strcasecmp(option, "lines=off") == 0;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (strcasecmp(option, faults[i]) == 0) {
            plugin.faults = (enum faults)i;
            return true;
        }
    dprintf(STDERR_FILENO,
            "iprof: the plugin takes arcs=on|off, lines=on|off, faults=auto|on|off and elf=FILE, not '%s'\n",
            option);
    return false;
}

/*
 * In user mode QEMU leaves by _exit(). Newer versions also call this when a signal kills the guest, and then
 * the profile is the keeper's to write, so that it records an abnormal end.
 */
static void finish(void)
{
    generated_finish();
    if (!syscalls_in_progress())
        return;
    mappings_finish();
    iprof_shutdown();
}

static const struct qemu_events system_events = {.translate = translate};
static const struct qemu_events user_events = {
    translate, inline_note_vcpu, vcpu_end, syscalls_enter, syscalls_leave, finish, inline_note_retranslation};

static void lock_for_fork(void)
{
    pthread_mutex_lock(&plugin.code_lock);
    pthread_mutex_lock(&plugin.vcpu_lock);
    pthread_mutex_lock(&plugin.guest.lock);
}

static void unlock_after_fork(void)
{
    pthread_mutex_unlock(&plugin.guest.lock);
    pthread_mutex_unlock(&plugin.vcpu_lock);
    pthread_mutex_unlock(&plugin.code_lock);
}

static void switch_off(const char *variable, const char *reason)
{
    const char *value = getenv(variable);

    if (value && *value && strcmp(value, "0") != 0)
        dprintf(STDERR_FILENO, "iprof: %s is ignored: %s\n", variable, reason);
    iprof_configure(variable, "0");
}

static void configure(void)
{
    if (!getenv("IPROF"))
        iprof_configure("IPROF", "1");
    switch_off("IPROF_TIME",
               "under QEMU the time would be the emulator's"); /* And the guest would get the signal. */
    if (plugin.system || plugin.isa == ISA_OTHER)
        switch_off("IPROF_CALLS", "call stacks need a user-mode guest for x86, Arm or AArch64");
}

int qemu_plugin_install(qemu_id id, const struct qemu_info *info, int argc, char **argv)
{
    plugin.system = info->system;
    plugin.guest.signals = !info->system;
    plugin.isa = isa_of(info->target);
    configure();
    for (int i = 0; i < argc; i++)
        if (!apply_option(argv[i]))
            return 1;
    if (!iprof_enabled())
        return 0;
    iprof_set_unit("machine");
    vcpus_start();
    inline_start(info);
    syscalls_start(info->target);
    mappings_start();
    plugin.stacks = iprof_calls_enabled();
    if (program_name && !plugin.system)
        iprof_set_program(program_name);

    /* After iprof's own handlers are in place, because we call it with these locks held. */
    if (pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork) != 0)
        return 1;
    qemu_subscribe(id, plugin.system ? &system_events : &user_events);
    return 0;
}
