/* Where functions end, by the symbol tables of the files that they were loaded from. */
#ifndef RUNTIME_SAMPLER_SYMBOLS_H
#define RUNTIME_SAMPLER_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

/* The loaded file that holds `address`, or NULL. Safe in a signal handler. */
const struct link_map *symbols_object_at(uintptr_t address);

/*
 * The size of the function that starts at `address`, or `most` if that is less or no symbol says. One unwind
 * entry may cover many functions that were written in assembly. The caller holds LOCK_REGISTRY.
 */
size_t symbols_function_size(uintptr_t address, size_t most);

#endif
