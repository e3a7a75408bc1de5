/* What the adapter keeps for one uc_engine. */
#ifndef JIT_HOOKS_ADAPTERS_UNICORN_ENGINE_H
#define JIT_HOOKS_ADAPTERS_UNICORN_ENGINE_H

#include "jit-hooks/adapters/guest/blocks.h"

#include <iprof/context.h>
#include <iprof/unicorn.h>

/* From Unicorn 2.1, which a build for 2.0 may run with: uc_ctl_context_mode(), and its default. */
#define SET_CONTEXT_MODE UC_CTL_WRITE(14, 1)
#define CONTEXT_OF_CPU 1

struct machine {
    uc_arch arch;
    uc_mode mask, mode;
    iprof_isa isa;
    int pc_register;
    const char *suffix; /* Of Unicorn's internal functions for this architecture. */
};

/* One of Unicorn's translation blocks: a straight run of instructions, called a run in these files. */
struct translation_block {
    uint64_t address;
    uint32_t size, count;
    struct block *block; /* NULL if it reaches into a second function, and so is several blocks. */
    iprof_isa isa;
    bool stale;                              /* Unicorn has translated its address again. */
    struct guest_instruction instructions[]; /* And after them their bytes. */
};

struct loaded_image {
    struct image *image;
    uint64_t bias;
};

/* Where in a run a callback was made, and so where the run ends if the callback stops it. */
struct stop_point {
    enum {
        STOP_NONE,
        STOP_BEFORE, /* In a code or block hook, so the instruction has not begun. */
        STOP_DURING,
        STOP_BETWEEN_RUNS,
        STOP_IN_SIGNAL_HANDLER,
        STOP_UNKNOWN
    } kind;
    uint64_t address;
};

/* One call of uc_emu_start(). A hook may make another. */
struct emulation {
    struct translation_block *pending; /* The run in progress. It is counted once we know how far it got. */
    struct stop_point stop, fault;
    bool doubtful; /* A stop was already requested when `pending` began, so it may not have run. */
    bool stopped_for_other_thread;
    uint64_t resume_at; /* If so, the run that we kept from starting. */
    void *caller;       /* The return address of uc_emu_start(). */
};

struct interrupt_hook {
    uc_cb_hookintr_t call;
    void *data;
    struct engine *engine;
};

enum {
    RECENT_RUNS = 1 << 14
};

struct engine {
    struct emulation now;
    atomic_bool attention; /* The next block hook has more to do than count. */
    atomic_bool stop_wanted;
    struct guest_cpu cpu;
    atomic_uint depth; /* Of calls to uc_emu_start(). */
    uc_engine *uc;
    const struct machine *machine;
    iprof_context *context;
    struct guest guest;
    ARRAY(struct loaded_image) images;
    struct image anonymous;
    ARRAY(struct interrupt_hook *) interrupt_hooks;
    ARRAY(struct translation_block *) runs;
    struct lookup index;
    size_t capstone;
    uc_context *saved;
    int context_mode;        /* What the host has told uc_context_save() to save, or 0. */
    bool hears_translations; /* Unicorn reports none until some run has ended without an exception. */
    struct {
        void *cpu;
        bool (*restore_state)(void *cpu, uintptr_t host_address, bool will_exit);
        uintptr_t call_code_hooks;
    } internals;                                   /* Of libunicorn, for locate(). */
    struct translation_block *recent[RECENT_RUNS]; /* A cache by address. Empty entries point to no_run. */
};

/* The functions of libunicorn that wrappers.c and registers.c override. */
extern struct unicorn_functions {
    __typeof__(uc_emu_start) *emu_start;
    __typeof__(uc_emu_stop) *emu_stop;
    __typeof__(uc_hook_add) *hook_add;
    __typeof__(uc_close) *close;
    __typeof__(uc_ctl) *ctl;
    __typeof__(uc_reg_write) *reg_write;
    __typeof__(uc_reg_write_batch) *reg_write_batch;
    uc_err (*reg_write2)(uc_engine *, int, const void *, size_t *); /* These two came with 2.1. */
    uc_err (*reg_write_batch2)(uc_engine *, int *, void **, size_t *, int);
    bool sets_pc_silently; /* Without calling uc_emu_stop(). */
} unicorn;

/* The engine of this thread's innermost uc_emu_start(), or NULL. */
extern __thread struct engine *emulating;

/* ---- attach.c ---- */

/* NULL if it is not attached. Safe in a signal handler. */
struct engine *engine_of(uc_engine *uc);
void engine_detach(struct engine *engine);

/* ---- wrappers.c ---- */

/* Counts the run in progress when one of the host's hooks calls exit(). */
void engine_count_before_exit(void);

/* ---- machine.c ---- */

const struct machine *machine_of(uc_engine *uc);
bool machine_is_pc(const struct machine *machine, int name);
uint64_t machine_pc(const struct engine *engine);
void machine_set_pc(const struct engine *engine, uint64_t address);
iprof_isa machine_isa(const struct engine *engine);

/* The size of the instruction at `bytes`, or 0 if it is not a known one within `room`. */
uint32_t machine_instruction_size(struct engine *engine, iprof_isa isa, const uint8_t *bytes, uint32_t room);

/* ---- runs.c ---- */

extern struct translation_block no_run;

static inline struct translation_block **runs_recent(struct engine *engine, uint64_t address)
{
    return &engine->recent[(address / 2) % RECENT_RUNS];
}

/*
 * Finds or decodes the run that is starting. If that fails, it marks the profile as inexact and returns
 * &no_run.
 */
struct translation_block *runs_find(struct engine *engine, uint64_t address, uint32_t size);
void runs_forget(struct engine *engine, uint64_t address, uint32_t size);

/* Counts its first `executed` instructions. */
void runs_count(struct engine *engine, const struct translation_block *run, uint32_t executed);

/* ---- counting.c ---- */

void counting_on_block(uc_engine *uc, uint64_t address, uint32_t size, void *engine);
void counting_on_translation(uc_engine *uc, uc_tb *translated, uc_tb *previous, void *engine);
bool counting_on_fault(uc_engine *uc, uc_mem_type type, uint64_t address, int size, int64_t value,
                       void *engine);

/* Each counts the pending run, as far as it got. */
void counting_after_exception(struct engine *engine);
void counting_after_emulation(struct engine *engine, uc_err result);
void counting_at_exit(struct engine *engine);

/* ---- locate.c ---- */

void locate_start(struct engine *engine);

/* Finds the guest instruction that made the current callback. Call it on the emulating thread. */
struct stop_point locate(struct engine *engine);

#endif
