#include "jit-hooks/adapters/jvm/threads.h"

#include <iprof/calls.h>
#include <iprof/context.h>

/* Only under IPROF_CALLS=1. It is the thread's local storage in JVMTI. */
struct java_stack {
    iprof_context *context;
    jint depth;
};

struct native_thread {
    struct java_stack *own, *current; /* The two differ while a virtual thread is mounted. */
    jthread carrier;                  /* A global reference to the owner of `own`. */
    bool has_ended; /* The thread of `main` comes back as DestroyJavaVM, and keeps its name. */
};

pthread_mutex_t threads_gate = PTHREAD_MUTEX_INITIALIZER;
static __thread struct native_thread self;
static _Atomic(jfieldID) shift_field, name_field;

static bool find_fields(JNIEnv *jni)
{
    if (!shift_field) {
        name_field =
            agent_find_field(jni, (struct member_reference){THREAD_CLASS, "name", "Ljava/lang/String;"});
        shift_field = name_field ? agent_find_field(jni, *agent.shift_field) : NULL;
    }
    return shift_field;
}

static char *name_of(JNIEnv *jni, jthread thread)
{
    return agent_copy_string(jni, (*jni)->GetObjectField(jni, thread, name_field));
}

static void point_at_shard(JNIEnv *jni, jthread thread)
{
    uint64_t *base = iprof_context_base(self.current ? self.current->context : NULL);

    (*jni)->SetLongField(jni, thread, shift_field,
                         base ? (jlong)((uintptr_t)base - (uintptr_t)agent.spare) : 0);
}

static void switch_stack(struct java_stack *stack)
{
    self.current = stack;
    iprof_context_switch(stack ? stack->context : NULL);
}

static struct java_stack *new_stack(JNIEnv *jni, jthread thread, const char *default_name)
{
    struct java_stack *stack = calloc(1, sizeof *stack);
    char *name = name_of(jni, thread);

    if (agent_need(stack))
        stack->context = iprof_context_new(name && *name ? name : default_name);
    free(name);
    return stack;
}

static void free_stack(jthread thread, struct java_stack *stack)
{
    (*agent.jvmti)->SetThreadLocalStorage(agent.jvmti, thread, NULL);
    iprof_context_free(stack ? stack->context : NULL);
    free(stack);
}

static struct java_stack *stack_of(jthread thread)
{
    void *stack = NULL;

    (*agent.jvmti)->GetThreadLocalStorage(agent.jvmti, thread, &stack);
    return stack;
}

void JNICALL threads_on_attach(JNIEnv *jni, jclass hooks, jthread thread)
{
    (void)hooks;
    if (agent.tracks_calls && !self.own) {
        self.own = new_stack(jni, thread, "attached thread");
        self.carrier = (*jni)->NewGlobalRef(jni, thread);
        switch_stack(self.own);
    }
    point_at_shard(jni, thread);
}

static void name_row(JNIEnv *jni, jthread thread)
{
    char *name = self.has_ended || agent.tracks_calls ? NULL : name_of(jni, thread);

    if (name)
        iprof_thread_set_name(name);
    free(name);
}

void JNICALL threads_on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    pthread_mutex_lock(&threads_gate);
    pthread_mutex_unlock(&threads_gate);
    if (!find_fields(jni))
        return;
    name_row(jni, thread);
    threads_on_attach(jni, NULL, thread);
    if (self.own)
        (*jvmti)->SetThreadLocalStorage(jvmti, thread, self.own);
}

/* Another agent may run Java code before the main thread's start is reported. */
bool threads_on_vm_init(JNIEnv *jni, jthread thread)
{
    threads_on_start(agent.jvmti, jni, thread);
    return shift_field;
}

void JNICALL threads_on_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    jint frames = 0;

    if (!shift_field)
        return;
    exits_take_missed(jni);
    name_row(jni, thread);
    (*jvmti)->GetFrameCount(jvmti, thread, &frames);
    if (frames) /* It is in System.exit(), and its activations have yet to be ended. */
        return;
    if (self.own) {
        switch_stack(NULL);
        point_at_shard(jni, thread);
        free_stack(thread, self.own);
        (*jni)->DeleteGlobalRef(jni, self.carrier);
    }
    self = (struct native_thread){.has_ended = true};
}

void JNICALL threads_on_virtual_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    agent_need(!(*jvmti)->SetTag(jvmti, thread, VIRTUAL_THREAD_TAG));
    if (agent.tracks_calls)
        (*jvmti)->SetThreadLocalStorage(jvmti, thread, new_stack(jni, thread, "virtual thread"));
}

void JNICALL threads_on_virtual_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (*jvmti)->SetTag(jvmti, thread, 0);
    if (!agent.tracks_calls)
        return;
    switch_stack(self.own);
    point_at_shard(jni, self.carrier);
    point_at_shard(jni, thread);
    free_stack(thread, stack_of(thread));
}

/* HotSpot passes an extension event's arguments as to a variadic function. */
static void JNICALL on_mount(jvmtiEnv *jvmti, ...)
{
    va_list arguments;

    va_start(arguments, jvmti);

    JNIEnv *jni = va_arg(arguments, JNIEnv *);
    jthread thread = va_arg(arguments, jthread);

    va_end(arguments);
    if (!shift_field)
        return;
    if (agent.tracks_calls) {
        switch_stack(stack_of(thread));
        point_at_shard(jni, self.carrier);
    }
    point_at_shard(jni, thread);
}

static void JNICALL on_unmount(jvmtiEnv *jvmti, ...)
{
    va_list arguments;

    va_start(arguments, jvmti);
    switch_stack(self.own);
    point_at_shard(va_arg(arguments, JNIEnv *), self.carrier);
    va_end(arguments);
}

static bool subscribe(jvmtiEnv *jvmti, const char *name, jvmtiExtensionEvent callback)
{
    jvmtiExtensionEventInfo *events;
    jint count = 0, index = -1;

    (*jvmti)->GetExtensionEvents(jvmti, &count, &events); /* Its few strings are not worth freeing. */
    for (jint i = 0; i < count; i++)
        index = strcmp(events[i].id, name) == 0 ? events[i].extension_event_index : index;
    return !(*jvmti)->SetExtensionEventCallback(jvmti, index, callback) &&
           !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, (jvmtiEvent)index, NULL);
}

bool threads_follow_mounts(void)
{
    return subscribe(agent.jvmti, "com.sun.hotspot.events.VirtualThreadMount", on_mount) &&
           (!agent.tracks_calls ||
            subscribe(agent.jvmti, "com.sun.hotspot.events.VirtualThreadUnmount", on_unmount));
}

static uintptr_t frame_at(jint depth)
{
    return UINTPTR_MAX - 1 - (uintptr_t)depth;
}

jint JNICALL threads_on_enter(JNIEnv *jni, jclass hooks, jint method)
{
    (void)jni, (void)hooks;
    if (!self.current)
        return 0;
    iprof_method_enter((iprof_method_id)method, frame_at(++self.current->depth));
    return self.current->depth;
}

void threads_unwind_to(jint depth)
{
    if (depth < 0 || !self.current || depth >= self.current->depth)
        return;
    iprof_method_leave(frame_at(depth + 1));
    self.current->depth = depth;
}

void JNICALL threads_on_return(JNIEnv *jni, jclass hooks, jint depth)
{
    (void)jni, (void)hooks;
    threads_unwind_to(depth - 1);
}

void threads_end_activations(JNIEnv *jni, jthread thread, const place_list *places, const char *reason)
{
    struct java_stack *mine = self.current, *stack = stack_of(thread);
    uint64_t *base =
        (uint64_t *)((uintptr_t)agent.spare + (uintptr_t)(*jni)->GetLongField(jni, thread, shift_field));

    switch_stack(stack);
    array_each (place, places) {
        exits_take(*place, reason, stack ? NULL : base);
        threads_unwind_to(stack ? stack->depth - 1 : -1);
    }
    switch_stack(mine);
}
