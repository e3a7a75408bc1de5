/*
 * Points each Java thread at a shard. A virtual thread uses its carrier's, and is pointed anew whenever it is
 * mounted. Under IPROF_CALLS=1 every Java thread has a context instead, since each needs its own call stack.
 */
#ifndef JIT_HOOKS_ADAPTERS_JVM_THREADS_H
#define JIT_HOOKS_ADAPTERS_JVM_THREADS_H

#include "jit-hooks/adapters/jvm/agent.h"

#include <pthread.h>

/* The JVMTI tag of a virtual thread that has started and not ended. JVMTI has no list of them. */
#define VIRTUAL_THREAD_TAG 1

/* While this is held, no new platform thread begins to run Java code. */
extern pthread_mutex_t threads_gate;

/* Subscribes to virtual threads' mounts. False if the JVM does not report them. */
bool threads_follow_mounts(void);

/* False if Thread lacks our field. */
bool threads_on_vm_init(JNIEnv *jni, jthread thread);

void JNICALL threads_on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
void JNICALL threads_on_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
void JNICALL threads_on_virtual_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
void JNICALL threads_on_virtual_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);

void JNICALL threads_on_attach(JNIEnv *jni, jclass hooks, jthread thread);
jint JNICALL threads_on_enter(JNIEnv *jni, jclass hooks, jint method);
void JNICALL threads_on_return(JNIEnv *jni, jclass hooks, jint depth);

/* Under IPROF_CALLS=1, ends this thread's activations that are deeper than `depth`. The outermost is at 1. */
void threads_unwind_to(jint depth);

/* Counts the end of a stopped thread's activations, which are given innermost first. */
void threads_end_activations(JNIEnv *jni, jthread thread, const place_list *places, const char *reason);

#endif
