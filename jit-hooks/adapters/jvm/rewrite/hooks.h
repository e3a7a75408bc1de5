/* The class that rewritten code calls, and the field that it needs in java.lang.Thread. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_REWRITE_HOOKS_H
#define JIT_HOOKS_ADAPTERS_JVM_REWRITE_HOOKS_H

#include "jit-hooks/adapters/jvm/classfile/class.h"

/* In java.lang, which every class loader and every module can see. */
#define HOOKS_CLASS "java/lang/IprofHooks"
#define UNSAFE "jdk/internal/misc/Unsafe"
#define THREAD_CLASS "java/lang/Thread"

enum jvm_hook {
    /* In bytecode, which the JIT compilers inline. */
    HOOK_COUNT,        /* (counter) */
    HOOK_COUNT_EARLY,  /* The same for the JDK's core, which also runs before a thread's start or mount is
                          reported. */
    HOOK_ADD_TO_CLOCK, /* (instructions), under IPROF_CALLS=1 */

    /* Native. `depth` orders a thread's activations under IPROF_CALLS=1, and is otherwise 0. */
    HOOK_REGISTER_NATIVES,
    HOOK_ATTACH, /* (thread) */
    HOOK_THROWN, /* (exception, site, depth), as an exception leaves a method */
    HOOK_CAUGHT, /* (exception, site, depth, the handler's counter) */
    HOOK_ENTER,  /* (method), giving the depth */
    HOOK_RETURN, /* (depth) */

    /*
     * Fields. Where the stack is too full to call one of the hooks for exceptions, the code notes the site,
     * and any counter negated, in a ring, which takes no call.
     */
    HOOK_MISSED,
    HOOK_MISSED_COUNT,
    HOOK_MISSED_BY, /* These two show whether two threads have written to it at once. */
    HOOK_MISSED_CLASHED,
    HOOK_TOTAL
};

enum {
    MISSED_RING_SIZE = 1 << 16 /* So that `i2c` wraps an index. */
};

extern const struct member_reference jvm_hooks[HOOK_TOTAL];

/*
 * The field of each thread that says how far its shard is from the spare one. So 0, as at first, is safe to
 * count through. Adding one costs the JVM its archive of shared classes. Up to Java 18, Thread has one that
 * is not read once it has started.
 */
extern const struct member_reference added_shift_field, borrowed_shift_field;

struct hooks_options {
    uint64_t shift_offset; /* Of that field, for Unsafe, since it may be private. */
    uint64_t spare_address;
    bool has_virtual_threads;
};

/* Writes the class. False if memory ran out. */
bool hooks_write_class(struct sink *out, const struct hooks_options *options);

void hooks_add_thread_field(struct class_file *thread_class);

#endif
