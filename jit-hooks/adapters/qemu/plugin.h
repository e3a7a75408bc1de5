/* What the plugin's files share. */
#ifndef JIT_HOOKS_ADAPTERS_QEMU_PLUGIN_H
#define JIT_HOOKS_ADAPTERS_QEMU_PLUGIN_H

#include "jit-hooks/adapters/guest/blocks.h"
#include "jit-hooks/adapters/qemu/qemu_plugin.h"

enum {
    SMALLEST_PAGE = 1024
};

enum faults {
    FAULTS_AUTO,
    FAULTS_ON,
    FAULTS_OFF
};

struct plugin {
    bool system;
    iprof_isa isa;
    size_t word_size;
    bool big_endian;
    char *program; /* In user mode, the guest's file; or NULL if that is not known. */
    enum faults faults;
    bool stacks; /* Call stacks are wanted. */
    struct guest guest;

    /* Take these in this order, and before the guest's. */
    pthread_mutex_t code_lock; /* For mappings, images and generated code's names. */
    pthread_mutex_t vcpu_lock;
};

extern struct plugin plugin;

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* ---- machine.c: user mode only ---- */

/* What to add to a guest's address to get ours. */
extern _Atomic uintptr_t machine_guest_base;

/* A number in the guest's byte order. */
uint64_t machine_number(const void *bytes, size_t size);

/* These fail where the guest has no memory. Free the string. */
bool machine_read_word(uint64_t address, uint64_t *word);
char *machine_read_string(uint64_t address);
bool machine_holds(uint64_t address, const void *bytes, size_t size);

/* Sets machine_has_registers. Call it from a callback on the guest's first instruction. */
void machine_check_registers(void);
extern bool machine_has_registers;

/* The rest needs machine_has_registers. The values are those at the start of the current translation block.
 */

extern THREAD_LOCAL const char *machine_stack_register;
void machine_find_registers(void);

static inline uint64_t machine_stack_pointer(void)
{
    if (__builtin_expect(!machine_stack_register, 0))
        machine_find_registers();
    return plugin.word_size == 8 ? *(const uint64_t *)machine_stack_register
                                 : *(const uint32_t *)machine_stack_register;
}

struct delivered_signal {
    int number;
    uint64_t pc; /* Of the code that it interrupted. */
};

/* The second needs the first, and is for the start of a signal handler. */
bool machine_has_signal_frames(void);
struct delivered_signal machine_delivered_signal(void);

/* ---- stacks.c ---- */

struct guest_stack {
    ARRAY(struct guest_activation) activations;
    unsigned stubs; /* How many PLT stubs have ended in a jump since the last other block. */
};

/* Call it before counting a block, other than a stub, that may be in another activation than the one before.
 */
void stacks_arrive(struct guest_stack *stack, const struct block *from, const struct block *to);
void stacks_leave_handler(struct guest_stack *stack);

/* ---- generated.c ---- */

/* Changes whenever the guest may have named code. */
extern _Atomic uint32_t generated_edition;

/* Brings the block's `renamed` and `names_seen` up to date. */
void generated_rename(struct block *block);

/* Call these three with code_lock held. The names are kept in image_anonymous. */
void generated_catch_up(void);
void generated_note_block(struct block *block);
void generated_forget(uint64_t address, uint64_t size, bool ran); /* `ran` if code may have run there. */

/* Reads the last names, before the profile is written. */
void generated_finish(void);

/* The guest has opened, written to or closed a descriptor. */
void generated_note_open(int fd);
void generated_note_use(int fd, bool closes);

/* ---- exec.c ---- */

bool exec_add_follower_argument(const char *argument);

/* Takes the arguments of the guest's execveat(). Returns only if QEMU is to handle the call. */
void exec_follow(int folder, uint64_t path, uint64_t arguments, uint64_t variables);

/* ---- instrument.c ---- */

void translate(struct qemu_tb *tb);

/* ---- vcpus.c ---- */

/* This starts iprof, which must happen before QEMU reserves the low addresses for a 32-bit guest. */
void vcpus_start(void);

/* Also puts this thread in the vCPU's context. NULL if it has none. */
struct guest_cpu *vcpu_enter(unsigned index);
void vcpu_end(unsigned index);

/* This thread's vCPU is back from a signal handler. */
void vcpu_leave_handler(void);

/* The latest block that this thread's vCPU has recorded. */
const struct block *vcpu_last_block(void);

/* The block that this thread began last stopped after starting the instruction at `address`, if it has one.
 */
void vcpu_take_back(uint64_t address);

/*
 * The callbacks that run as a block starts. The first takes the block's id, and those that the second returns
 * take the block.
 */
qemu_on_run vcpu_count_only;
qemu_on_run vcpu_count_nothing; /* For a block that could not be registered. */
qemu_on_run *vcpu_callback_for(const struct block *block, bool writable);

/* ---- inline.c ---- */

void inline_start(const struct qemu_info *info);

/* In order, as a second thread starts: on its creator, on itself, on any thread, and on its creator again. */
void inline_note_vcpu(unsigned index);
void inline_note_first_block(void);
void inline_note_retranslation(void);
void inline_leave_syscall(bool failed);

/* Whether a translation block at this address must have no inline adds. */
bool inline_may_start_thread(uint64_t address);

/* Has QEMU add to the block's counter, and do nothing else. False if it cannot. */
bool inline_add_count(struct qemu_insn *insn, const struct block *block);

/* The same for a block that must also record that it ran last, which works for returns and most calls. */
bool inline_add_record(struct qemu_insn *insn, struct block *block);

/* ---- mappings.c ---- */

struct code_origin {
    struct image *image;
    uint64_t bias; /* The guest's address, less the file's. */
    bool writable; /* The guest may be able to change this code. */
};

void mappings_start(void);

/* For code that no mapping names: an image that is loaded at its own addresses. */
bool mappings_add_image(const char *path);

/* Call it with code_lock held. */
struct code_origin mappings_find(uint64_t address);

/* Whether the code at this address may have been translated before it was known as a signal handler. */
bool mappings_needs_handler_mark(uint64_t address);

void mappings_forget(uint64_t address, uint64_t size);

/* At exit, when QEMU translates no more for us: makes room for writing the profile. */
void mappings_finish(void);

/* ---- syscalls.c ---- */

void syscalls_start(const char *target);
void syscalls_enter(unsigned vcpu, int64_t number, const uint64_t arguments[QEMU_SYSCALL_ARGUMENTS]);
void syscalls_leave(unsigned vcpu, int64_t result);

/* Whether this thread has entered a system call and not yet left it. */
bool syscalls_in_progress(void);

bool syscalls_is_handler(uint64_t address);
bool syscalls_has_handler(int signal);

/* ---- faults.c ---- */

/* Whether a block must end after each instruction that may fault. */
bool faults_expected(void);

/* Whether each block must instead record that it began, so that what it did not run can be taken back. */
bool faults_located(void);

void faults_watch(void);
void faults_note_handler(uint64_t signal);
void faults_note_writable_code(uint64_t address);

/* Call it as a signal handler begins, before its first block is counted. */
void faults_enter_handler(void);

/* Set if QEMU has abandoned a block that wrote to its own page. It then starts again from that write. */
extern THREAD_LOCAL volatile bool faults_abandoned_block;

#endif
