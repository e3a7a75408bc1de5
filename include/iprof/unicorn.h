/**
 * Profile the code that a Unicorn engine runs. Link with `pkg-config --libs iprof-unicorn`.
 *
 *     uc_open(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS, &uc);
 *     iprof_unicorn_attach(uc, "firmware.elf");
 *
 * Unicorn has no hook for the start or end of emulation, so this library stands in front of uc_emu_start(),
 * uc_emu_stop() and a few others, and passes each call on. It must come before libunicorn on the link line,
 * as pkg-config puts it.
 */
#ifndef IPROF_UNICORN_H
#define IPROF_UNICORN_H

#include <iprof/iprof.h>
#include <unicorn/unicorn.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Count what `uc` runs, in a context of its own, until uc_close(). Call this right after uc_open(), and
 * any uc_ctl_set_cpu_model(). Functions are named from the ELF file at `elf_path`, which may be NULL; loading
 * it is up to you.
 *
 * IPROF_OFF: profiling is off, and the engine is untouched. IPROF_INVALID: the engine is attached already, or
 * the file is not ELF. IPROF_UNSUPPORTED: the architecture, or the order of linking; a line on stderr says
 * which.
 */
IPROF_API iprof_status iprof_unicorn_attach(uc_engine *uc, const char *elf_path);

/** Name code from another file, before it runs. It is loaded `bias` bytes above its own addresses. */
IPROF_API iprof_status iprof_unicorn_add_elf(uc_engine *uc, const char *elf_path, uint64_t bias);

#ifdef IPROF_DISABLE
#include <iprof/disabled/unicorn.h>
#endif

#ifdef __cplusplus
}
#endif

#endif
