/*
 * Works out what each call instruction calls, which costs nothing as it runs. A call is to a method where the
 * loaded classes leave no choice, and otherwise to a helper with the name that the bytecode gives.
 * Hold `types_lock` for each of these.
 */
#ifndef JIT_HOOKS_ADAPTERS_JVM_CALLS_H
#define JIT_HOOKS_ADAPTERS_JVM_CALLS_H

#include "jit-hooks/adapters/jvm/types.h"

/* One class's calls, by twice the constant that they name, plus one for those that dispatch. */
typedef ARRAY(struct call_group *) call_table;

void calls_collect(call_table *table, const struct method_graph *graph);

/* Frees the table. Its calls are linked as soon as they can be, or with `keep` false never. */
void calls_submit(call_table *table, bool keep);

/* For a type's newest definition: links the calls that were waiting for it, and unlinks those that it
 * overrides. */
void calls_on_definition(struct java_type *type);

#endif
