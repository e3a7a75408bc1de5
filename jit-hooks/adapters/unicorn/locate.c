/*
 * Which guest instruction made this callback? Without a code hook, which would cost more than all our
 * counting, Unicorn leaves the PC at the start of a block. But the host's stack holds a return address in
 * the translated code, and libunicorn exports the function that it maps those back with.
 */
#include "jit-hooks/adapters/unicorn/engine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unwind.h>

#if defined(__x86_64__)
#define HOST_IS_KNOWN true
#else
#define HOST_IS_KNOWN false
#endif

struct stack_walk {
    uintptr_t caller;
    enum {
        WALK_ENDED,
        WALK_MET_CALLER,
        WALK_MET_SIGNAL
    } outcome;
    uintptr_t address, function, callee; /* Of the outermost frame, and the function that it called. */
};

/* Translated code has no unwind tables, so the walk ends there. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *data)
{
    struct stack_walk *walk = data;
    int interrupted = 0;

    walk->callee = walk->function;
    walk->address = _Unwind_GetIPInfo(frame, &interrupted);
    walk->function = _Unwind_GetRegionStart(frame);
    walk->outcome = interrupted                     ? WALK_MET_SIGNAL
                    : walk->address == walk->caller ? WALK_MET_CALLER
                                                    : WALK_ENDED;
    return walk->outcome == WALK_ENDED ? _URC_NO_REASON : _URC_NORMAL_STOP;
}

static void *internal(const char *name, const char *suffix)
{
    char whole[64];

    snprintf(whole, sizeof whole, "%s%s", name, suffix);
    return dlsym(RTLD_NEXT, whole);
}

void locate_start(struct engine *engine)
{
    void *(*cpu_of)(uc_engine *, int) = internal("qemu_get_cpu_", engine->machine->suffix);
    unsigned major, minor;

    uc_version(&major, &minor);
    if (!HOST_IS_KNOWN || major != 2 || minor > 1 || !cpu_of)
        return;
    engine->internals.cpu = cpu_of(engine->uc, -1); /* Most architectures never number theirs. */
    if (!engine->internals.cpu)
        engine->internals.cpu = cpu_of(engine->uc, 0);
    engine->internals.restore_state = internal("cpu_restore_state_", engine->machine->suffix);
    engine->internals.call_code_hooks = (uintptr_t)internal("helper_uc_tracecode", "");
}

static void use_context_mode(const struct engine *engine, int mode)
{
    if (engine->context_mode)
        unicorn.ctl(engine->uc, SET_CONTEXT_MODE, mode);
}

/* False if no instruction's code holds `host_address`. The engine is left as it was. */
static bool guest_address_of(struct engine *engine, uintptr_t host_address, uint64_t *address)
{
    bool found = false;

    use_context_mode(engine, CONTEXT_OF_CPU);
    if (uc_context_save(engine->uc, engine->saved) == UC_ERR_OK) {
        found = engine->internals.restore_state(engine->internals.cpu, host_address, false);
        *address = machine_pc(engine);
        uc_context_restore(engine->uc, engine->saved);
    }
    use_context_mode(engine, engine->context_mode);
    return found;
}

/*
 * A slow load is called from a stub after the block:
 *     lea back(%rip), %rcx;  call load;  mov %eax, result;  jmp back
 * Gives `back` for the return address of such a call, and otherwise 0.
 */
static uintptr_t behind_load_stub(const uint8_t *code)
{
    const uint8_t *call = code - (code[-5] == 0xe8 ? 5 : 6), *jump = code;
    int32_t back, distance;

    while (jump < code + 4 && *jump != 0xe9 && *jump != 0xeb)
        jump++;
    memcpy(&back, call - 4, sizeof back);
    memcpy(&distance, jump + 1, sizeof distance);
    jump += *jump == 0xe9 ? 5 + distance : 2 + (int8_t)jump[1];
    return memcmp(call - 7, "\x48\x8d\x0d", 3) == 0 && jump == call + back ? (uintptr_t)jump : 0;
}

/* Translated code calls a lone code hook directly, several through one helper, and all else in libunicorn. */
static bool is_code_hook(const struct engine *engine, uintptr_t function)
{
    Dl_info owner, library;

    if (function == engine->internals.call_code_hooks || function == (uintptr_t)uc_emu_stop)
        return true;
    if (!dladdr((void *)function, &owner) || !dladdr(unicorn.emu_stop, &library))
        return true;
    return owner.dli_fbase != library.dli_fbase;
}

static struct stop_point locate_in_block(struct engine *engine, const struct stack_walk *walk)
{
    uintptr_t load = behind_load_stub((const uint8_t *)walk->address);
    struct stop_point point = {.kind = STOP_UNKNOWN};

    if (guest_address_of(engine, load ? load : walk->address, &point.address))
        point.kind = is_code_hook(engine, walk->callee) ? STOP_BEFORE : STOP_DURING;
    return point;
}

struct stop_point locate(struct engine *engine)
{
    struct stack_walk walk = {.caller = (uintptr_t)engine->now.caller};
    struct stop_point point = {0};

    _Unwind_Backtrace(visit, &walk);
    if (walk.outcome != WALK_ENDED)
        point.kind = walk.outcome == WALK_MET_SIGNAL ? STOP_IN_SIGNAL_HANDLER : STOP_BETWEEN_RUNS;
    else if (!engine->internals.cpu || !engine->internals.restore_state || !walk.address)
        point.kind = STOP_UNKNOWN;
    else
        point = locate_in_block(engine, &walk);
    return point;
}
