/* Zeroed memory that may run to many megabytes, where page faults would otherwise cost more than the work. */
#ifndef EXPORT_BASE_BULK_H
#define EXPORT_BASE_BULK_H

#include <stddef.h>

/* NULL if memory ran out. Never NULL merely because `count` is 0. */
void *bulk_allocate(size_t count, size_t size);
void bulk_free(void *memory);

#endif
