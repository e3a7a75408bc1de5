/* The functions in an ELF symbol table. */
#ifndef JIT_HOOKS_ADAPTERS_GUEST_SYMBOLS_H
#define JIT_HOOKS_ADAPTERS_GUEST_SYMBOLS_H

#include "jit-hooks/adapters/guest/image.h"

/* Gives `image` one uniquely named function and one range for each address. False if memory ran out. */
bool symbols_read(struct image *image, struct elf_file *elf);

#endif
