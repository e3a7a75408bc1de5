/* The functions of <iprof/unicorn.h> under IPROF_DISABLE. `make format` writes this file. */
#pragma GCC system_header
// clang-format off
IPROF_API iprof_status iprof_unicorn_attach(uc_engine *uc, const char *elf_path) { return IPROF_OFF; }
IPROF_API iprof_status iprof_unicorn_add_elf(uc_engine *uc, const char *elf_path, uint64_t bias) { return IPROF_OFF; }
