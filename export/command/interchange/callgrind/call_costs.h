/*
 * The format needs a cost on every call, and viewers add up the calls to a function to get its inclusive
 * cost. Where costs are only bounded, each method's lower bound is shared among the calls to it, so that
 * viewers show that bound.
 */
#ifndef EXPORT_COMMAND_INTERCHANGE_CALLGRIND_CALL_COSTS_H
#define EXPORT_COMMAND_INTERCHANGE_CALLGRIND_CALL_COSTS_H

#include "export/command/interchange/export_data.h"

/* A root's entries that no arc accounts for. */
struct host_calls {
    uint64_t calls;
    cost costs[BLOCK_MEASURES];
};

struct call_costs {
    cost (*arcs)[BLOCK_MEASURES];
    struct host_calls *hosts; /* By method; only if `guessed`. */
    bool guessed;
};

/* For a profile that has blocks. False if memory ran out; free it either way. */
bool call_costs_find(struct call_costs *costs, const struct export_data *data);
void call_costs_free(struct call_costs *costs);

#endif
