/* A mapping of the start of one area. It grows without the descriptor, which a host may have closed. */
#ifndef EXPORT_STORE_AREA_H
#define EXPORT_STORE_AREA_H

#include "export/store/layout.h"

struct area {
    char *bytes;
    size_t mapped, limit;
};

/* Maps part of a store, left out of core dumps. `at` is NULL, or an address to replace. NULL on failure. */
void *store_map(void *at, size_t size, int protection, int fd, uint64_t offset);

bool area_open(struct area *area, int fd, const struct store_geometry *geometry, unsigned name);

/* The area's first `size` bytes, which may have moved; NULL past its limit or if memory ran out. */
void *area_reach(struct area *area, size_t size);

/* Gives the memory back, unless it is locked. */
void area_clear(struct area *area);

void area_close(struct area *area);

#endif
