/*
 * Overrides some of Unicorn's functions, to see emulation start and stop. For an engine that is not attached,
 * they only call the originals.
 */
#include "jit-hooks/adapters/unicorn/engine.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>

struct unicorn_functions unicorn;

__thread struct engine *emulating;

__attribute__((constructor)) static void find_unicorn(void)
{
    unsigned major, minor;

    uc_version(&major, &minor);
    unicorn = (struct unicorn_functions){
        .emu_start = dlsym(RTLD_NEXT, "uc_emu_start"),
        .emu_stop = dlsym(RTLD_NEXT, "uc_emu_stop"),
        .hook_add = dlsym(RTLD_NEXT, "uc_hook_add"),
        .close = dlsym(RTLD_NEXT, "uc_close"),
        .ctl = dlsym(RTLD_NEXT, "uc_ctl"),
        .reg_write = dlsym(RTLD_NEXT, "uc_reg_write"),
        .reg_write_batch = dlsym(RTLD_NEXT, "uc_reg_write_batch"),
        .reg_write2 = dlsym(RTLD_NEXT, "uc_reg_write2"),
        .reg_write_batch2 = dlsym(RTLD_NEXT, "uc_reg_write_batch2"),
        .sets_pc_silently = major > 2 || minor > 0,
    };
}

void engine_count_before_exit(void)
{
    if (emulating)
        counting_at_exit(emulating);
}

IPROF_API uc_err uc_emu_start(uc_engine *uc, uint64_t begin, uint64_t until, uint64_t timeout, size_t count)
{
    struct engine *engine = engine_of(uc);

    if (!engine)
        return unicorn.emu_start(uc, begin, until, timeout, count);

    struct engine *outer_engine = emulating;
    struct emulation outer = engine->now;
    struct block *outer_block = engine->cpu.last;
    iprof_context *outer_context = iprof_context_switch(engine->context);
    unsigned depth = engine->depth++;

    emulating = engine;
    engine->now = (struct emulation){.pending = &no_run, .caller = __builtin_return_address(0)};
    if (!depth)
        engine->stop_wanted = false;

    uc_err result = unicorn.emu_start(uc, begin, until, timeout, count);
    int saved_errno = errno;

    counting_after_emulation(engine, result);
    engine->now = outer;
    engine->attention = true;
    if (depth)
        engine->cpu.last = outer_block;
    engine->depth = depth;
    emulating = outer_engine;
    iprof_context_switch(outer_context);
    errno = saved_errno;
    return result;
}

/*
 * Unicorn calls this too: for a count, a timeout, or in 2.0 a hook that sets the PC. A stop from another
 * thread or a signal handler could land anywhere, so it waits for the next block.
 */
IPROF_API uc_err uc_emu_stop(uc_engine *uc)
{
    struct engine *engine = engine_of(uc);

    if (!engine || !engine->depth)
        return unicorn.emu_stop(uc);

    struct stop_point point =
        emulating == engine ? locate(engine) : (struct stop_point){.kind = STOP_IN_SIGNAL_HANDLER};

    if (point.kind == STOP_IN_SIGNAL_HANDLER)
        engine->stop_wanted = true;
    else
        engine->now.stop = point;
    engine->attention = true;
    return point.kind == STOP_IN_SIGNAL_HANDLER ? UC_ERR_OK : unicorn.emu_stop(uc);
}

static void on_interrupt(uc_engine *uc, uint32_t number, void *data)
{
    const struct interrupt_hook *hook = data;

    counting_after_exception(hook->engine);
    hook->call(uc, number, hook->data);
}

/* An interrupt hook of our own would make Unicorn take every exception as handled, so we wrap the host's. */
IPROF_API uc_err uc_hook_add(uc_engine *uc, uc_hook *handle, int type, void *callback, void *data,
                             uint64_t begin, uint64_t end, ...)
{
    struct engine *engine = type == UC_HOOK_INTR ? engine_of(uc) : NULL;
    va_list more;

    va_start(more, end);

    int which = type & (UC_HOOK_INSN | UC_HOOK_TCG_OPCODE) ? va_arg(more, int) : 0;
    int flags = type & UC_HOOK_TCG_OPCODE ? va_arg(more, int) : 0;

    va_end(more);
    if (!engine)
        return unicorn.hook_add(uc, handle, type, callback, data, begin, end, which, flags);

    struct interrupt_hook *hook = array_reserve(&engine->interrupt_hooks, 1) ? malloc(sizeof *hook) : NULL;

    if (!hook)
        return UC_ERR_NOMEM;
    *hook = (struct interrupt_hook){callback, data, engine};
    engine->interrupt_hooks.at[engine->interrupt_hooks.count++] = hook;
    return unicorn.hook_add(uc, handle, type, on_interrupt, hook, begin, end);
}

/* No control takes more than two arguments, and each is passed as a word. */
IPROF_API uc_err uc_ctl(uc_engine *uc, uc_control_type control, ...)
{
    struct engine *engine = engine_of(uc);
    va_list more;

    va_start(more, control);

    uintptr_t first = va_arg(more, uintptr_t), second = va_arg(more, uintptr_t);
    uc_err result = unicorn.ctl(uc, control, first, second);

    va_end(more);
    if (!engine || result != UC_ERR_OK)
        return result;
    if ((uint16_t)control == UC_CTL_TB_REQUEST_CACHE && second) /* It translates, and calls no hook. */
        runs_forget(engine, first, ((const uc_tb *)second)->size);
    else if (control == SET_CONTEXT_MODE)
        engine->context_mode = (int)first;
    return result;
}

IPROF_API uc_err uc_close(uc_engine *uc)
{
    struct engine *engine = engine_of(uc);

    if (engine)
        engine_detach(engine);
    return unicorn.close(uc);
}
