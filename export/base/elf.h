/* Names addresses in an ELF file of this machine's kind. It may run in a host, so it does without libelf. */
#ifndef EXPORT_BASE_ELF_H
#define EXPORT_BASE_ELF_H

#include "export/profile/model/profile.h"

struct named_address {
    uint32_t address; /* As the file was linked. */
    text_id name;     /* Of the function that holds it. */
};

/* The addresses are in order. Those that the file does not name, or cannot be read for, keep name 0. */
void symbols_name(struct profile *profile, const char *path, struct named_address *addresses, uint32_t count);

#endif
