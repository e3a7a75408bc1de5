/* What the parts of the JVMTI agent share. docs/jvm.md says how it works. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_AGENT_H
#define JIT_HOOKS_ADAPTERS_JVM_AGENT_H

#include "jit-hooks/adapters/jvm/rewrite/rewrite.h"

#include <jvmti.h>
#include <stdatomic.h>

struct jvm_agent {
    jvmtiEnv *jvmti;
    uint64_t *spare; /* The shard that threads' shifts are measured from. */
    const struct member_reference *shift_field;
    bool has_virtual_threads, tracks_calls;
    _Atomic(jclass) hooks; /* NULL until the JVM is ready for rewritten code. */
};

extern struct jvm_agent agent;

/* One line on stderr. */
void agent_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Marks the profile as inexact if an allocation failed. Returns its argument. */
static inline bool agent_need(bool allocated)
{
    if (!allocated)
        iprof_mark_inexact("the JVM agent ran out of memory");
    return allocated;
}

static inline void agent_deallocate(void *memory)
{
    (*agent.jvmti)->Deallocate(agent.jvmti, memory);
}

/* A class's name as its file has it, to be given to agent_deallocate(); NULL for an array or on failure. */
char *agent_class_name(jclass class);

/* A field of the JDK's, which we read so as not to run Java code that may be counted. NULL if there is none.
 */
jfieldID agent_find_field(JNIEnv *jni, struct member_reference field);

/* Deletes the local reference. The caller frees the copy, which is NULL for null or without memory. */
char *agent_copy_string(JNIEnv *jni, jstring string);

/* Turns the slashes of a class's name into dots. */
static inline void write_dotted(struct sink *out, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sink_char(out, (char)(name[i] == '/' ? '.' : name[i]));
}

/* ---- selection.c: which classes are counted ---- */

/* Takes the agent's options. False, after a line on stderr, if one is bad. */
bool selection_parse(const char *options);
bool selection_on_vm_init(JNIEnv *jni);
bool selection_wants(JNIEnv *jni, jobject loader, const char *class_name);

/* ---- classes.c ---- */

void JNICALL classes_on_load(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                             jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                             unsigned char **new_bytes);

/* Rewrites the wanted classes that were loaded before the hooks were. */
void classes_catch_up(JNIEnv *jni);
bool classes_any_counted(void);

/* ---- describe.c ---- */

/* "java.util.Map.put(java.lang.Object, java.lang.Object)", with a NUL. */
void describe_name(struct sink *out, struct member_reference method);

/* Registers a method and its blocks, and plans it. For one thread at a time. */
iprof_method_id describe_method(struct method_graph *graph, const char *name);

/* ---- exits.c ---- */

/* Sites are numbered in the order that they are added. For one thread at a time. */
uint32_t exits_next_site(void);
bool exits_add_sites(const place_list *sites);

/* Counts an activation that ends at `place`: in the shard `base`, or with NULL in this thread's context. */
void exits_take(struct stopping_place place, const char *reason, uint64_t *base);

/* Counts the exits that were noted for want of stack. */
void exits_take_missed(JNIEnv *jni);

void JNICALL exits_on_thrown(JNIEnv *jni, jclass hooks, jthrowable exception, jint site, jint depth);
void JNICALL exits_on_caught(JNIEnv *jni, jclass hooks, jthrowable exception, jint site, jint depth,
                             jint counter);

/* ---- death.c ---- */

/* Ends every activation that is still open, and writes the profile. */
void JNICALL death_on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni);

#endif
