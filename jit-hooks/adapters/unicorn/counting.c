/*
 * Counts each run (one of Unicorn's translation blocks) once it is over, because a hook, a fault or a stop
 * may cut it short. A run that was cut short is counted as a shorter block.
 */
#include "jit-hooks/adapters/unicorn/engine.h"

/* The index of the instruction at that address, or run->count if none starts there. */
static uint32_t index_at(const struct translation_block *run, uint64_t address)
{
    uint32_t index = 0;

    while (index < run->count && run->instructions[index].address != address)
        index++;
    return index;
}

static void mark_stop_inexact(void)
{
    iprof_mark_inexact(
        "Emulation stopped in mid-block, and Unicorn does not say where, so part of that block "
        "is not counted.");
}

static uint32_t halfword(const struct guest_instruction *instruction)
{
    return instruction->bytes[0] | (uint32_t)instruction->bytes[1] << 8;
}

/*
 * Unicorn checks for a stop after each code hook and memory access, but not within a Thumb IT block or after
 * port I/O. In those places this returns the first instruction at which it checks again, and elsewhere 0.
 */
static uint32_t stop_deferred_until(const struct translation_block *run, uint32_t index, bool during)
{
    const struct guest_instruction *at = &run->instructions[index];

    if (during && (run->isa == IPROF_ISA_X86 || run->isa == IPROF_ISA_X86_64))
        return (at->bytes[at->bytes[0] == 0x66 && at->size > 1] & 0xf4) == 0xe4 ? index + 1 : 0;
    for (uint32_t it = index > 4 ? index - 4 : 0; run->isa == IPROF_ISA_THUMB && it < index; it++) {
        uint32_t half = halfword(&run->instructions[it]);
        uint32_t end = half >> 8 == 0xbf && half % 16 ? it + 5 - (uint32_t)__builtin_ctz(half) : 0;

        if (end > index)
            return MIN(end, run->count);
    }
    return 0;
}

static bool is_thumb_transfer(const struct guest_instruction *instruction)
{
    uint32_t half = halfword(instruction);

    return (half >= 0x4800 && half < 0xa000) || (half & 0xf600) == 0xb400 || half >> 12 == 0xc ||
           (half & 0xee00) == 0xe800 || half >> 8 == 0xed;
}

/* How many instructions ran, given that a stop was waiting from instruction `next` on. */
static uint32_t run_on(const struct engine *engine, const struct translation_block *run, uint32_t next)
{
    if (next < run->count && machine_pc(engine) == run->instructions[next].address)
        return next; /* A code hook saw the stop, and left the PC there. */
    while (next + 1 < run->count &&
           stop_deferred_until(run, next, false) +
               (decode_control(run->isa, &run->instructions[next]).hazard == HAZARD_NONE))
        next++;
    if (next + 1 >= run->count)
        return run->count;
    if (run->isa != IPROF_ISA_THUMB || !is_thumb_transfer(&run->instructions[next]))
        mark_stop_inexact();
    return next + 1;
}

/* Counts the pending run up to the point. An instruction that began counts, as it does for a code hook. */
static void count_pending(struct engine *engine, struct stop_point point)
{
    const struct translation_block *run = engine->now.pending;
    bool within = point.kind == STOP_BEFORE || point.kind == STOP_DURING;
    uint32_t executed = within ? index_at(run, point.address) : run->count;

    engine->now.doubtful = false;
    if (executed < run->count) {
        uint32_t next = stop_deferred_until(run, executed, point.kind == STOP_DURING);

        executed = next ? run_on(engine, run, next) : executed + (point.kind == STOP_DURING);
        engine->now.doubtful = next && executed == run->count;
    } else if (point.kind == STOP_UNKNOWN && run->count) {
        mark_stop_inexact();
        executed = 0;
    }
    engine->now.pending = &no_run;
    engine->now.stop.kind = STOP_NONE;
    runs_count(engine, run, executed);
}

static void count_until(struct engine *engine, uint32_t executed)
{
    const struct translation_block *run = engine->now.pending;

    engine->now.pending = &no_run;
    runs_count(engine, run, MIN(executed, run->count));
}

/* When x86 code writes to its own block, Unicorn abandons the block and runs that one instruction again. */
static bool is_replay(const struct engine *engine, const struct translation_block *run)
{
    const struct translation_block *before = engine->now.pending;

    return engine->machine->arch == UC_ARCH_X86 && run->count == 1 &&
           index_at(before, run->address) + 1 < before->count &&
           decode_control(run->isa, run->instructions).branch == BRANCH_NONE;
}

__attribute__((noinline)) static void begin_slowly(struct engine *engine, uint64_t address, uint32_t size)
{
    if (!engine->hears_translations && engine->now.pending == &no_run)
        runs_forget(engine, address, size);

    struct translation_block *run = runs_find(engine, address, size);

    engine->attention = false;
    if (engine->now.stop.kind == STOP_NONE && is_replay(engine, run))
        count_until(engine, index_at(engine->now.pending, address));
    count_pending(engine, engine->now.stop);
    engine->now.fault.kind = STOP_NONE;
    engine->now.pending = run;
    if (engine->now.doubtful)
        engine->attention = true;
    if (atomic_exchange(&engine->stop_wanted, false)) {
        engine->now =
            (struct emulation){&no_run, .stopped_for_other_thread = true, address, engine->now.caller};
        unicorn.emu_stop(engine->uc);
    }
}

void counting_on_block(uc_engine *uc, uint64_t address, uint32_t size, void *data)
{
    struct engine *engine = data;
    struct translation_block *run = *runs_recent(engine, address);
    struct block *finished = engine->now.pending->block;

    (void)uc;
    if (__builtin_expect(run->address != address || run->size != size || !finished ||
                             atomic_load_explicit(&engine->attention, memory_order_relaxed),
                         0)) {
        begin_slowly(engine, address, size);
        return;
    }
    engine->now.pending = run;
    guest_count(&engine->cpu, finished);
}

void counting_on_translation(uc_engine *uc, uc_tb *translated, uc_tb *previous, void *data)
{
    struct engine *engine = data;

    (void)uc, (void)previous;
    engine->hears_translations = true;
    runs_forget(engine, translated->pc, translated->size);
}

/* A later hook may yet map the memory, so only uc_emu_start() can say whether the run ended here. */
bool counting_on_fault(uc_engine *uc, uc_mem_type type, uint64_t address, int size, int64_t value, void *data)
{
    struct engine *engine = data;

    (void)uc, (void)type, (void)address, (void)size, (void)value;
    engine->now.fault = locate(engine);
    engine->attention = true;
    return false;
}

/* Unicorn has set the PC to the instruction that trapped, or else the trap ended the run anyway. */
void counting_after_exception(struct engine *engine)
{
    count_until(engine, index_at(engine->now.pending, machine_pc(engine)) + 1);
}

void counting_after_emulation(struct engine *engine, uc_err result)
{
    struct emulation *now = &engine->now;
    bool bad_read = result == UC_ERR_READ_UNMAPPED || result == UC_ERR_READ_PROT;
    bool bad_write = result == UC_ERR_WRITE_UNMAPPED || result == UC_ERR_WRITE_PROT;

    if (now->stopped_for_other_thread)
        machine_set_pc(engine, now->resume_at); /* Chained blocks do not keep it current. */
    else if ((now->doubtful || bad_write) && !now->stop.kind && !now->fault.kind)
        now->pending = &no_run; /* Its hook ran, and then Unicorn saw the stop. */
    else if (result == UC_ERR_EXCEPTION)
        counting_after_exception(engine);
    else if (bad_read && now->fault.kind == STOP_DURING) /* This kind of stop is never deferred. */
        count_until(engine, index_at(now->pending, now->fault.address) + 1);
    else
        count_pending(engine, (bad_read || bad_write) && now->fault.kind ? now->fault : now->stop);
}

void counting_at_exit(struct engine *engine)
{
    struct stop_point point = locate(engine);

    if (point.kind == STOP_BEFORE || point.kind == STOP_DURING)
        count_until(engine, index_at(engine->now.pending, point.address) + (point.kind == STOP_DURING));
    else
        count_pending(engine, point);
}
