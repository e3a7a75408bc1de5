/*
 * Hides the differences between versions of QEMU's plugin interface. Up to version 6 a callback's first
 * argument is the plugin's id. Version 7 drops that, and adds a last argument, which we leave NULL.
 */
#include "jit-hooks/adapters/qemu/qemu_plugin.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

typedef void callback(void);

/* Before version 7 only the one for `atexit` takes `data`. The others ignore it. */
void qemu_plugin_register_vcpu_tb_trans_cb(qemu_id id, callback *call, void *data);
void qemu_plugin_register_vcpu_init_cb(qemu_id id, callback *call, void *data);
void qemu_plugin_register_vcpu_exit_cb(qemu_id id, callback *call, void *data);
void qemu_plugin_register_vcpu_syscall_cb(qemu_id id, callback *call, void *data);
void qemu_plugin_register_vcpu_syscall_ret_cb(qemu_id id, callback *call, void *data);
void qemu_plugin_register_atexit_cb(qemu_id id, callback *call, void *data);

/* Before this vCPU runs on, drops all translations and callbacks, and then calls `call`. */
void qemu_plugin_reset(qemu_id id, callback *call, void *data);

/* These came with versions 2, 3 and 6. We only ask whether they exist. */
QEMU_OPTIONAL callback qemu_plugin_scoreboard_new, qemu_plugin_register_vcpu_tb_exec_cond_cb,
    qemu_plugin_set_pc;

int qemu_plugin_version;

static qemu_id plugin_id;
static struct qemu_events events;

/* ---- Which version to declare ---- */

/* The release in what `qemu --version` prints, as 110100 for 11.1.0; or 0 if that text is not here. */
static long release_in(const char *bytes, size_t size)
{
    static const char before[] = " version ", after[] = "\nCopyright (c) 2003-";
    const char *end = memmem(bytes, size, after, strlen(after));
    const char *start = end ? memrchr(bytes, 0, (size_t)(end - bytes)) : NULL;
    char *at = start ? memmem(start, (size_t)(end - start), before, strlen(before)) : NULL;
    long release = 0;

    if (!at)
        return 0;
    at += strlen(before) - 1;
    for (int part = 0; part < 3; part++)
        release = 100 * release + strtol(at + 1, &at, 10);
    return release;
}

/* The first object is the program, so this stops there. */
static int find_release(struct dl_phdr_info *program, size_t size, void *result)
{
    long *release = result;

    (void)size;
    for (const ElfW(Phdr) *at = program->dlpi_phdr;
         !*release && at < program->dlpi_phdr + program->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD && (at->p_flags & (PF_R | PF_W)) == PF_R)
            *release = release_in((const char *)(program->dlpi_addr + at->p_vaddr), at->p_filesz);
    return 1;
}

/* Version 7 added no function to ask for. It came in the work towards 11.1, which is numbered from 11.0.50.
 */
static bool has_version_7(void)
{
    long release = 0;

    if (qemu_plugin_set_pc)
        dl_iterate_phdr(find_release, &release);
    return release >= 110050;
}

/* QEMU refuses versions too old or too new for it, before it calls anything. Up to 6 it accepts 3. */
__attribute__((constructor)) static void choose_version(void)
{
    if (has_version_7())
        qemu_plugin_version = 7;
    else if (qemu_plugin_register_vcpu_tb_exec_cond_cb)
        qemu_plugin_version = 3;
    else
        qemu_plugin_version = qemu_plugin_scoreboard_new ? 2 : 1;
}

/* ---- Callbacks in each form. They leave out the last arguments where we do not need them. ---- */

static void syscall_enter_7(unsigned vcpu, int64_t number, uint64_t a1, uint64_t a2, uint64_t a3, uint64_t a4,
                            uint64_t a5, uint64_t a6)
{
    events.syscall_enter(vcpu, number, (const uint64_t[]){a1, a2, a3, a4, a5, a6});
}

static void syscall_leave_7(unsigned vcpu, int64_t number, int64_t result)
{
    (void)number;
    events.syscall_leave(vcpu, result);
}

static void translate_1(qemu_id id, struct qemu_tb *tb)
{
    (void)id;
    events.translate(tb);
}

static void vcpu_start_1(qemu_id id, unsigned vcpu)
{
    (void)id;
    events.vcpu_start(vcpu);
}

static void vcpu_end_1(qemu_id id, unsigned vcpu)
{
    (void)id;
    events.vcpu_end(vcpu);
}

static void syscall_enter_1(qemu_id id, unsigned vcpu, int64_t number, uint64_t a1, uint64_t a2, uint64_t a3,
                            uint64_t a4, uint64_t a5, uint64_t a6)
{
    (void)id;
    syscall_enter_7(vcpu, number, a1, a2, a3, a4, a5, a6);
}

static void syscall_leave_1(qemu_id id, unsigned vcpu, int64_t number, int64_t result)
{
    (void)id;
    syscall_leave_7(vcpu, number, result);
}

#define BY_VERSION(since_1, since_7) (qemu_plugin_version < 7 ? (callback *)(since_1) : (callback *)(since_7))

static void register_callbacks(void)
{
    if (events.translate)
        qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, BY_VERSION(translate_1, events.translate), NULL);
    if (events.vcpu_start)
        qemu_plugin_register_vcpu_init_cb(plugin_id, BY_VERSION(vcpu_start_1, events.vcpu_start), NULL);
    if (events.vcpu_end)
        qemu_plugin_register_vcpu_exit_cb(plugin_id, BY_VERSION(vcpu_end_1, events.vcpu_end), NULL);
    if (events.syscall_enter)
        qemu_plugin_register_vcpu_syscall_cb(plugin_id, BY_VERSION(syscall_enter_1, syscall_enter_7), NULL);
    if (events.syscall_leave)
        qemu_plugin_register_vcpu_syscall_ret_cb(plugin_id, BY_VERSION(syscall_leave_1, syscall_leave_7),
                                                 NULL);
    if (events.exit)
        qemu_plugin_register_atexit_cb(plugin_id, events.exit, NULL);
}

void qemu_subscribe(qemu_id id, const struct qemu_events *wanted)
{
    plugin_id = id;
    events = *wanted;
    register_callbacks();
}

static void after_reset(void)
{
    register_callbacks();
    if (events.retranslated)
        events.retranslated();
}

void qemu_retranslate(void)
{
    qemu_plugin_reset(plugin_id, after_reset, NULL);
}
