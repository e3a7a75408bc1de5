/* What Java 21 added to JVMTI, by number, so that an agent built with Java 17's headers serves later JVMs. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_VIRTUAL_THREADS_H
#define JIT_HOOKS_ADAPTERS_JVM_VIRTUAL_THREADS_H

#include <jvmti.h>
#include <stdint.h>
#include <string.h>

enum {
    CAPABILITY_VIRTUAL_THREADS = 44,
    EVENT_VIRTUAL_THREAD_START = 87,
    EVENT_VIRTUAL_THREAD_END = 88,
    FUNCTION_SUSPEND_ALL_VIRTUAL_THREADS = 118,
    FUNCTION_RESUME_ALL_VIRTUAL_THREADS = 119
};

union event_callbacks {
    jvmtiEventCallbacks named;
    jvmtiEventThreadStart numbered[EVENT_VIRTUAL_THREAD_END + 1 - JVMTI_MIN_EVENT_TYPE_VAL];
};

static inline void want_virtual_threads(jvmtiCapabilities *capabilities)
{
    int bit = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? CAPABILITY_VIRTUAL_THREADS % 8
                                                        : 7 - CAPABILITY_VIRTUAL_THREADS % 8;

    ((uint8_t *)capabilities)[CAPABILITY_VIRTUAL_THREADS / 8] |= (uint8_t)(1 << bit);
}

/* Calls one of the two functions above, for all but `except`, if that is a virtual thread. They are numbered
 * from 1. */
static inline jvmtiError call_for_virtual_threads(jvmtiEnv *jvmti, size_t number, jthread except)
{
    jvmtiError (*function)(jvmtiEnv *, jint, const jthread *);

    memcpy(&function, (const char *)*jvmti + (number - 1) * sizeof function, sizeof function);

    jvmtiError error = function(jvmti, except != NULL, &except);

    return error == JVMTI_ERROR_INVALID_THREAD ? function(jvmti, 0, &except) : error;
}

#endif
