/* The part of QEMU's plugin interface that we use, in versions 1 to 3. No package ships QEMU's own header. */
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
typedef void qemu_on_syscall(qemu_id id, unsigned vcpu, int64_t number, uint64_t a1, uint64_t a2, uint64_t a3,
                             uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8);

/* What a plugin defines. */
QEMU_EXPORT extern int qemu_plugin_version;
QEMU_EXPORT int qemu_plugin_install(qemu_id id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(qemu_id id, void (*call)(qemu_id, struct qemu_tb *));
void qemu_plugin_register_vcpu_init_cb(qemu_id id, void (*call)(qemu_id, unsigned vcpu));
void qemu_plugin_register_vcpu_exit_cb(qemu_id id, void (*call)(qemu_id, unsigned vcpu));
void qemu_plugin_register_vcpu_syscall_cb(qemu_id id, qemu_on_syscall *call);
void qemu_plugin_register_vcpu_syscall_ret_cb(qemu_id id, void (*call)(qemu_id, unsigned vcpu, int64_t number,
                                                                       int64_t result));
void qemu_plugin_register_atexit_cb(qemu_id id, void (*call)(qemu_id, void *data), void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_insn *insn, qemu_on_run *call, int flags, void *data);

/* Version 1 only. The add is not atomic. */
QEMU_OPTIONAL void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_insn *insn, int operation,
                                                              void *counter, uint64_t amount);

/* Before this vCPU runs on, drops all translations and callbacks, and then calls `call`. */
void qemu_plugin_reset(qemu_id id, void (*call)(qemu_id));

size_t qemu_plugin_tb_n_insns(const struct qemu_tb *tb);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_insn *insn);
char *qemu_plugin_insn_disas(const struct qemu_insn *insn);
QEMU_OPTIONAL char *qemu_plugin_path_to_binary(void);

/* Version 3 copies the bytes. Earlier ones ignore the last two arguments and return a pointer. */
uintptr_t qemu_plugin_insn_data(const struct qemu_insn *insn, void *bytes, size_t room);

/* These came with versions 2 and 3. We only ask whether they exist. */
QEMU_OPTIONAL void qemu_plugin_scoreboard_new(void);
QEMU_OPTIONAL void qemu_plugin_register_vcpu_tb_exec_cond_cb(void);

/* Each QEMU refuses versions too old or too new for it, so set qemu_plugin_version from a constructor. */
static inline int qemu_version_of_host(void)
{
    return qemu_plugin_register_vcpu_tb_exec_cond_cb ? 3 : qemu_plugin_scoreboard_new ? 2 : 1;
}

#endif
