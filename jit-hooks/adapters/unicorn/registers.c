/*
 * A hook that sets the PC ends the current run. Unicorn 2.0 calls uc_emu_stop() for that, and later versions
 * tell nobody, so this overrides the functions that write registers.
 *
 * Their prototypes differ in `const` between versions, so each is defined under another name in C.
 */
#include "jit-hooks/adapters/unicorn/engine.h"

IPROF_API uc_err write_one(uc_engine *uc, int name, const void *value) __asm__("uc_reg_write");
IPROF_API uc_err write_sized(uc_engine *uc, int name, const void *value,
                             size_t *size) __asm__("uc_reg_write2");
IPROF_API uc_err write_several(uc_engine *uc, int *names, void **values,
                               int count) __asm__("uc_reg_write_batch");
IPROF_API uc_err write_several_sized(uc_engine *uc, int *names, void **values, size_t *sizes,
                                     int count) __asm__("uc_reg_write_batch2");

static uc_err after_writing(uc_engine *uc, const int *names, int count, uc_err result)
{
    struct engine *engine = emulating;

    if (result != UC_ERR_OK || !unicorn.sets_pc_silently || !engine || engine->uc != uc)
        return result;
    for (int i = 0; i < count && engine->now.pending != &no_run; i++) {
        if (machine_is_pc(engine->machine, names[i])) {
            engine->now.stop = locate(engine);
            engine->attention = true;
            break;
        }
    }
    return result;
}

uc_err write_one(uc_engine *uc, int name, const void *value)
{
    return after_writing(uc, &name, 1, unicorn.reg_write(uc, name, value));
}

uc_err write_sized(uc_engine *uc, int name, const void *value, size_t *size)
{
    return after_writing(uc, &name, 1, unicorn.reg_write2(uc, name, value, size));
}

uc_err write_several(uc_engine *uc, int *names, void **values, int count)
{
    return after_writing(uc, names, count, unicorn.reg_write_batch(uc, names, values, count));
}

uc_err write_several_sized(uc_engine *uc, int *names, void **values, size_t *sizes, int count)
{
    return after_writing(uc, names, count, unicorn.reg_write_batch2(uc, names, values, sizes, count));
}
