/* What the plugin's files share. */
#ifndef JIT_HOOKS_ADAPTERS_QEMU_PLUGIN_H
#define JIT_HOOKS_ADAPTERS_QEMU_PLUGIN_H

#include "jit-hooks/adapters/guest/blocks.h"
#include "jit-hooks/adapters/qemu/qemu_plugin.h"

enum faults {
    FAULTS_AUTO,
    FAULTS_ON,
    FAULTS_OFF
};

struct plugin {
    bool system;
    iprof_isa isa;
    enum faults faults;
    struct guest guest;
    pthread_mutex_t lock; /* For the tables of vCPUs, mappings and system calls. */
};

extern struct plugin plugin;

/* ---- translate.c ---- */

void translate(struct qemu_tb *tb);

/* ---- vcpus.c ---- */

/* This starts iprof, which must happen before QEMU reserves the low addresses for a 32-bit guest. */
void vcpus_start(void);

/* Also puts this thread in the vCPU's context. NULL if it has none. */
struct guest_cpu *vcpu_enter(unsigned index);
void vcpu_end(unsigned index);

/*
 * The callbacks that run as a block starts. The first takes the block's id, and those that the second returns
 * take the block.
 */
qemu_on_run vcpu_count_only;
qemu_on_run *vcpu_callback_for(const struct block *block);

/* ---- inline.c ---- */

void inline_start(const struct qemu_info *info);
void inline_note_vcpu(unsigned index);
void inline_note_shared_memory(void);

/* Has QEMU add to the block's counter, and do nothing else. False if it cannot. */
bool inline_add_count(struct qemu_insn *insn, const struct block *block);

/* ---- mappings.c ---- */

struct code_origin {
    struct image *image;
    uint64_t bias; /* The guest's address, less the file's. */
    bool writable; /* The guest may be able to change this code. */
};

void mappings_start(void);

/* For code that no mapping names: an image that is loaded at its own addresses. */
bool mappings_add_image(const char *path);

/* In user mode, what to add to a guest's address to get ours. */
extern _Atomic uintptr_t mappings_guest_base;

struct code_origin mappings_find(uint64_t address);
void mappings_forget(uint64_t address, uint64_t size);

/* ---- syscalls.c ---- */

void syscalls_start(const char *target);
void syscalls_enter(unsigned vcpu, int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS]);
void syscalls_leave(unsigned vcpu, int64_t result);

/* Whether this thread has entered a system call and not yet left it. */
bool syscalls_in_progress(void);

bool syscalls_is_handler(uint64_t address);

/* ---- faults.c ---- */

/* Whether a block must end after each instruction that may fault. */
bool faults_expected(void);

void faults_watch(void);
void faults_note_handler(uint64_t signal);
void faults_note_writable_code(uint64_t address);

#endif
