/* The part of QEMU's plugin interface that we use, in versions 1 to 7. No package ships QEMU's own header. */
#ifndef JIT_HOOKS_ADAPTERS_QEMU_QEMU_PLUGIN_H
#define JIT_HOOKS_ADAPTERS_QEMU_QEMU_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_EXPORT __attribute__((visibility("default")))
#define QEMU_OPTIONAL __attribute__((weak))

typedef uint64_t qemu_id;
struct qemu_tb;
struct qemu_insn;

struct qemu_info {
    const char *target;
    int oldest_version, version;
    bool system;
    int vcpus, most_vcpus; /* In system emulation. */
};

enum {
    QEMU_NO_REGISTERS = 0,
    QEMU_ADD = 0
};

typedef void qemu_on_run(unsigned vcpu, void *data);

/* What a plugin defines. */
QEMU_EXPORT extern int qemu_plugin_version;
QEMU_EXPORT int qemu_plugin_install(qemu_id id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_insn *insn, qemu_on_run *call, int flags, void *data);

/* Version 1 only. The add is not atomic. */
QEMU_OPTIONAL void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_insn *insn, int operation,
                                                              void *counter, uint64_t amount);

size_t qemu_plugin_tb_n_insns(const struct qemu_tb *tb);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_insn *insn);
char *qemu_plugin_insn_disas(const struct qemu_insn *insn);

/* Version 3 copies the bytes. Earlier ones ignore the last two arguments and return a pointer. */
uintptr_t qemu_plugin_insn_data(const struct qemu_insn *insn, void *bytes, size_t room);

/* ---- qemu_plugin.c, which sets qemu_plugin_version and hides how the versions' callbacks differ ---- */

enum {
    QEMU_SYSCALL_ARGUMENTS = 6
};

/* Any of these may be NULL. */
struct qemu_events {
    void (*translate)(struct qemu_tb *tb);
    void (*vcpu_start)(unsigned vcpu); /* On the thread that creates it. */
    void (*vcpu_end)(unsigned vcpu);
    void (*syscall_enter)(unsigned vcpu, int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS]);
    void (*syscall_leave)(unsigned vcpu, int64_t result);
    void (*exit)(void);
    void (*retranslated)(void);
};

void qemu_subscribe(qemu_id id, const struct qemu_events *events);

/* Has QEMU translate all code again before this vCPU runs on. */
void qemu_retranslate(void);

#endif
