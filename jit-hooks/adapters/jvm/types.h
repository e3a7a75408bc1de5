/*
 * Every class that has been loaded, by name, with what is needed later of each method. Nothing is ever freed.
 * Hold `types_lock` to use any of it.
 */
#ifndef JIT_HOOKS_ADAPTERS_JVM_TYPES_H
#define JIT_HOOKS_ADAPTERS_JVM_TYPES_H

#include "jit-hooks/adapters/jvm/agent.h"

#include <pthread.h>

struct mapped_instruction {
    uint16_t offset; /* In the rewritten code. */
    uint16_t line;
};

/* Leads from a frame's position in rewritten code to its stopping place. */
struct method_map {
    uint32_t size_bytes;
    ARRAY(struct mapped_instruction) instructions;
    ARRAY(struct mapped_block {
        uint32_t end; /* The index after its last instruction. */
        struct stopping_place last;
    })
    blocks;
};

struct java_method {
    uint64_t signature; /* From types_signature(). */
    uint16_t access;
    bool overridden;
    struct call_group *virtual_calls; /* Those that are taken to reach it, until it is overridden. */
    iprof_method_id id;               /* 0 if it is not counted. */
    struct method_map *map;
    char *name; /* If it is counted, and an override could take its place. */
};

/* One class file. A name has several if loaders differ, or if a class is redefined. */
struct class_definition {
    struct class_definition *older;
    struct class_definition *next_waiting;
    struct java_type *super; /* NULL for Object. */
    jweak loader;            /* Of a counted class; NULL for the JVM's own loader. */
    uint16_t access;
    bool counted;
    uint32_t method_count;
    struct java_method methods[];
};

struct java_type {
    struct class_definition *newest;             /* NULL until it is loaded. */
    struct call_group *waiting;                  /* Calls that cannot be linked before it is. */
    struct class_definition *waiting_subclasses; /* Whose overrides cannot be found before it is. */
    char name[];
};

typedef ARRAY(struct java_type *) java_type_list;

extern pthread_mutex_t types_lock;
extern java_type_list all_types;

/* Adds the name if it is new. NULL if memory ran out. */
struct java_type *types_find(const char *name);

/* A definition with none of its methods counted, and not yet that of any type. NULL if memory ran out. */
struct class_definition *types_new_definition(const struct class_file *class);

uint64_t types_signature(const char *name, const char *descriptor);
struct java_method *types_find_method(struct class_definition *definition, uint64_t signature);

/* NULL if memory ran out. */
struct method_map *types_map_method(const struct method_graph *graph, const uint32_t *offsets);

/* False if no original instruction is at that offset. */
bool types_find_place(const struct method_map *map, jlocation offset, struct stopping_place *place);

#endif
