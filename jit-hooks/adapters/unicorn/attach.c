/* The public functions, and the life of an attached engine. */
#include "jit-hooks/adapters/unicorn/engine.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* The list of attached engines. Slots are reused and never freed, so that finding one takes no lock. */
static struct engine_slot {
    _Atomic(uc_engine *) uc;
    struct engine *engine;
    struct engine_slot *next;
    unsigned number;
} *_Atomic slots;

static struct engine_slot *slot_of(const uc_engine *uc)
{
    struct engine_slot *slot = slots;

    while (slot && slot->uc != uc)
        slot = slot->next;
    return slot;
}

static struct engine_slot *claim_slot(uc_engine *uc)
{
    for (struct engine_slot *slot; (slot = slot_of(NULL));)
        if (atomic_compare_exchange_strong(&slot->uc, &(uc_engine *){NULL}, uc))
            return slot;

    struct engine_slot *slot = calloc(1, sizeof *slot);

    if (!slot)
        return NULL;
    slot->uc = uc;
    do
        slot->number = slot->next ? slot->next->number + 1 : 0;
    while (!atomic_compare_exchange_weak(&slots, &slot->next, slot));
    return slot;
}

struct engine *engine_of(uc_engine *uc)
{
    const struct engine_slot *slot = uc ? slot_of(uc) : NULL;

    return slot ? slot->engine : NULL;
}

void engine_detach(struct engine *engine)
{
    struct engine_slot *slot = slot_of(engine->uc);

    if (slot)
        slot->engine = NULL, slot->uc = NULL;
    iprof_context_free(engine->context);
    guest_free(&engine->guest);
    array_each (loaded, &engine->images)
        image_free(loaded->image);
    array_each (run, &engine->runs)
        free(*run);
    array_each (hook, &engine->interrupt_hooks)
        free(*hook);
    array_free(&engine->images);
    array_free(&engine->runs);
    array_free(&engine->interrupt_hooks);
    lookup_free(&engine->index);
    if (engine->capstone)
        cs_close(&engine->capstone);
    if (engine->saved)
        uc_context_free(engine->saved);
    free(engine);
}

static iprof_status add_elf(struct engine *engine, const char *path, uint64_t bias)
{
    char *whole = path ? realpath(path, NULL) : NULL;

    if (!whole)
        return IPROF_INVALID;

    struct image *image = image_open(whole);
    iprof_status status = image && !image->machine ? IPROF_INVALID : IPROF_NO_MEMORY;

    free(whole);
    if (image && image->machine && array_push(&engine->images, (struct loaded_image){image, bias}))
        return IPROF_OK;
    image_free(image);
    return status;
}

static struct engine *new_engine(uc_engine *uc)
{
    struct engine *engine = calloc(1, sizeof *engine);

    if (!engine)
        return NULL;
    engine->uc = uc;
    engine->machine = machine_of(uc);
    engine->guest = (struct guest){.lock = PTHREAD_MUTEX_INITIALIZER, .arcs = true};
    engine->anonymous = image_anonymous;
    engine->now.pending = &no_run;
    for (size_t i = 0; i < RECENT_RUNS; i++)
        engine->recent[i] = &no_run;
    return engine;
}

static bool add_hooks(struct engine *engine)
{
    const struct {
        int type;
        void *call;
    } wanted[] = {{UC_HOOK_BLOCK, counting_on_block},
                  {UC_HOOK_EDGE_GENERATED, counting_on_translation},
                  {UC_HOOK_MEM_READ_INVALID | UC_HOOK_MEM_WRITE_INVALID, counting_on_fault}};
    uc_hook hooks[COUNT_OF(wanted)];

    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (unicorn.hook_add(engine->uc, &hooks[i], wanted[i].type, wanted[i].call, engine, 1, 0) !=
            UC_ERR_OK) {
            while (i--)
                uc_hook_del(engine->uc, hooks[i]);
            return false;
        }
    return true;
}

/* After iprof has started, so that ours runs before the profile is written. */
static void watch_for_exit(void)
{
    atexit(engine_count_before_exit);
}

static iprof_status start(struct engine *engine)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct engine_slot *slot = claim_slot(engine->uc);
    char name[32];

    if (!slot || uc_context_alloc(engine->uc, &engine->saved))
        return IPROF_NO_MEMORY;
    snprintf(name, sizeof name, "engine %u", slot->number);
    if (engine->images.count && !slot->number)
        iprof_set_program(basename(engine->images.at[0].image->path));
    engine->context = iprof_context_new(name);
    if (!engine->context || !add_hooks(engine))
        return IPROF_NO_MEMORY;
    engine->cpu = (struct guest_cpu){iprof_context_base(engine->context), &no_block, .guest = &engine->guest};
    locate_start(engine);
    pthread_once(&once, watch_for_exit);
    slot->engine = engine;
    return IPROF_OK;
}

static const char *why_unsupported(uc_engine *uc)
{
    if (!unicorn.emu_start || (void *)uc_emu_start == (void *)unicorn.emu_start)
        return "libiprof-unicorn must be linked before libunicorn";
    return machine_of(uc)
               ? NULL
               : "Unicorn is supported for little-endian ARM, AArch64, RISC-V, and 32- or 64-bit x86";
}

static iprof_status attach(uc_engine *uc, const char *elf_path)
{
    if (!uc || engine_of(uc))
        return IPROF_INVALID;
    if (why_unsupported(uc)) {
        dprintf(STDERR_FILENO, "iprof: %s\n", why_unsupported(uc));
        return IPROF_UNSUPPORTED;
    }

    struct engine *engine = new_engine(uc);

    if (!engine)
        return IPROF_NO_MEMORY;

    iprof_status status = elf_path ? add_elf(engine, elf_path, 0) : IPROF_OK;

    status = status == IPROF_OK ? start(engine) : status;
    if (status != IPROF_OK)
        engine_detach(engine);
    return status;
}

iprof_status iprof_unicorn_attach(uc_engine *uc, const char *elf_path)
{
    int saved_errno = errno;
    iprof_status status = iprof_enabled() ? attach(uc, elf_path) : IPROF_OFF;

    errno = saved_errno;
    return status;
}

iprof_status iprof_unicorn_add_elf(uc_engine *uc, const char *elf_path, uint64_t bias)
{
    int saved_errno = errno;
    struct engine *engine = engine_of(uc);
    iprof_status status = engine            ? add_elf(engine, elf_path, bias)
                          : iprof_enabled() ? IPROF_INVALID
                                            : IPROF_OFF;

    errno = saved_errno;
    return status;
}
