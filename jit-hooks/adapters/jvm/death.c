/*
 * When the JVM ends, threads may be in the middle of counted methods, whose flow then does not add up. So we
 * stop every thread, count an exit for each of its frames, and write the profile before they go on.
 */
#include "jit-hooks/adapters/jvm/threads.h"
#include "jit-hooks/adapters/jvm/types.h"
#include "jit-hooks/adapters/jvm/virtual_threads.h"

#include <unistd.h>

enum {
    MOST_STOPS = 10000, /* Of one thread that keeps stopping in our own code. */
    STEP_MICROSECONDS = 100,
    LOCAL_REFERENCES = 16
};

enum frame_state {
    FRAME_AT_REST,
    FRAME_IN_OUR_CODE, /* Which may or may not have counted yet. */
    FRAME_UNKNOWN      /* In code that has been replaced, or that another agent changed after us. */
};

struct seen_method {
    jmethodID id;
    const struct method_map *map; /* NULL if it is not counted. */
    bool is_unknown;
};

struct final_walk {
    JNIEnv *jni;
    jthread current;
    ARRAY(jthread) threads;
    ARRAY(struct seen_method) methods;
    struct lookup method_lookup;
    place_list places;
    bool can_suspend, at_rest;
};

/* If the loader's class was rewritten more than once, we cannot tell which of the results a frame is in. */
static void find_map(JNIEnv *jni, struct seen_method *seen, const char *class_name, jobject loader,
                     uint64_t signature)
{
    pthread_mutex_lock(&types_lock);

    struct java_type *type = types_find(class_name);
    struct class_definition *definition = type ? type->newest : NULL;

    pthread_mutex_unlock(&types_lock); /* A definition does not change once it is listed. */
    for (; definition; definition = definition->older) {
        const struct java_method *method = types_find_method(definition, signature);

        if (method && method->id && (*jni)->IsSameObject(jni, definition->loader, loader)) {
            seen->is_unknown |= seen->map != NULL;
            seen->map = method->map;
        }
    }
}

static struct seen_method look_up(JNIEnv *jni, jmethodID id)
{
    jvmtiEnv *jvmti = agent.jvmti;
    struct seen_method method = {.id = id};
    char *class_name = NULL, *name = NULL, *descriptor = NULL;
    jclass class;
    jobject loader = NULL;
    jboolean is_obsolete = false;
    jlocation first, last = 0;

    if (!(*jvmti)->GetMethodDeclaringClass(jvmti, id, &class) &&
        !(*jvmti)->GetClassLoader(jvmti, class, &loader))
        class_name = agent_class_name(class);
    (*jvmti)->IsMethodObsolete(jvmti, id, &is_obsolete);
    (*jvmti)->GetMethodLocation(jvmti, id, &first, &last);
    if (class_name && !(*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL))
        find_map(jni, &method, class_name, loader, types_signature(name, descriptor));
    if (is_obsolete) /* It began before its class was rewritten. */
        method.map = NULL;
    method.is_unknown |= method.map && method.map->size_bytes != last + 1;
    agent_deallocate(class_name);
    agent_deallocate(name);
    agent_deallocate(descriptor);
    return method;
}

static struct seen_method method_of(struct final_walk *walk, jmethodID id)
{
    uint64_t hash = (uintptr_t)id / sizeof id;
    uint32_t index = lookup_find(&walk->method_lookup, hash, i, walk->methods.at[i].id == id);

    if (index != NONE)
        return walk->methods.at[index];
    if ((*walk->jni)->PushLocalFrame(walk->jni, LOCAL_REFERENCES))
        return (struct seen_method){id, NULL, true};

    struct seen_method method = look_up(walk->jni, id);

    (*walk->jni)->PopLocalFrame(walk->jni, NULL);
    if (array_push(&walk->methods, method))
        lookup_add(&walk->method_lookup, hash, walk->methods.count - 1);
    return method;
}

/* A frame at offset 0 has counted nothing; it may be waiting for its method's monitor. */
static enum frame_state add_place(struct final_walk *walk, jvmtiFrameInfo frame)
{
    struct seen_method method = method_of(walk, frame.method);
    struct stopping_place place;

    if (method.is_unknown)
        return FRAME_UNKNOWN;
    if (!method.map || frame.location <= 0)
        return FRAME_AT_REST;
    if (!types_find_place(method.map, frame.location, &place))
        return FRAME_IN_OUR_CODE;
    return array_push(&walk->places, place) ? FRAME_AT_REST : FRAME_UNKNOWN;
}

/* Gives the worst state of the thread's frames. A thread that has just ended has none. */
static enum frame_state find_places(struct final_walk *walk, jthread thread)
{
    jvmtiEnv *jvmti = agent.jvmti;
    jint count = 0;

    walk->places.count = 0;
    if ((*jvmti)->GetFrameCount(jvmti, thread, &count) || !count)
        return FRAME_AT_REST;

    jvmtiFrameInfo *frames = calloc((size_t)count, sizeof *frames);
    bool ok = frames && !(*jvmti)->GetStackTrace(jvmti, thread, 0, count, frames, &count);
    enum frame_state worst = ok ? FRAME_AT_REST : FRAME_UNKNOWN;

    for (jint i = 0; ok && i < count; i++) {
        enum frame_state state = add_place(walk, frames[i]);

        worst = MAX(worst, state);
    }
    free(frames);
    return worst;
}

/* Leaves the thread stopped outside our code if it can, and counts its exits. */
static void settle(struct final_walk *walk, jthread thread)
{
    jvmtiEnv *jvmti = agent.jvmti;
    bool can_step = walk->can_suspend && !(*walk->jni)->IsSameObject(walk->jni, thread, walk->current);
    enum frame_state state = find_places(walk, thread);

    for (int stops = 0; can_step && state == FRAME_IN_OUR_CODE && stops < MOST_STOPS; stops++) {
        (*jvmti)->ResumeThread(jvmti, thread);
        usleep(STEP_MICROSECONDS);
        (*jvmti)->SuspendThread(jvmti, thread);
        state = find_places(walk, thread);
    }
    walk->at_rest &= state == FRAME_AT_REST;
    if (walk->places.count && walk->can_suspend)
        threads_end_activations(walk->jni, thread, &walk->places, "the JVM ended");
}

static void add_threads(struct final_walk *walk, jvmtiError error, const jint *count, jthread *const *threads)
{
    walk->at_rest &= !error && array_append(&walk->threads, *threads, (size_t)*count);
    if (!error)
        agent_deallocate(*threads);
}

static void for_other_threads(struct final_walk *walk, jvmtiError (*function)(jvmtiEnv *, jthread),
                              uint32_t count)
{
    for (uint32_t i = 0; walk->can_suspend && i < count; i++)
        if (!(*walk->jni)->IsSameObject(walk->jni, walk->threads.at[i], walk->current))
            function(agent.jvmti, walk->threads.at[i]);
}

/* Gives the number of platform threads, which come first in the list. */
static uint32_t stop_threads(struct final_walk *walk)
{
    jvmtiEnv *jvmti = agent.jvmti;
    jthread *threads = NULL;
    jint count = 0;

    add_threads(walk, (*jvmti)->GetAllThreads(jvmti, &count, &threads), &count, &threads);

    uint32_t platform_count = walk->threads.count;

    if (agent.has_virtual_threads && walk->can_suspend)
        walk->at_rest &=
            !call_for_virtual_threads(jvmti, FUNCTION_SUSPEND_ALL_VIRTUAL_THREADS, walk->current);
    for_other_threads(walk, (*jvmti)->SuspendThread, platform_count);
    if (agent.has_virtual_threads)
        add_threads(
            walk,
            (*jvmti)->GetObjectsWithTags(jvmti, 1, &(jlong){VIRTUAL_THREAD_TAG}, &count, &threads, NULL),
            &count, &threads);
    return platform_count;
}

static void write_profile(struct final_walk *walk)
{
    exits_take_missed(walk->jni);
    if (!classes_any_counted())
        agent_say("one JVM had no class to count; the JDK's own need a pattern that includes them");
    iprof_plan_set_at_rest(walk->at_rest);
    iprof_shutdown();
}

/* Only one agent at a time can suspend threads, so we ask last of all, and leave the way free for a debugger.
 */
void JNICALL death_on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
    struct final_walk walk = {.jni = jni};

    if (!agent.hooks)
        return;
    walk.can_suspend = !(*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_suspend = true});
    walk.at_rest = !(*jvmti)->GetCurrentThread(jvmti, &walk.current) && walk.can_suspend;
    pthread_mutex_lock(&threads_gate);

    uint32_t platform_count = stop_threads(&walk);

    array_each (thread, &walk.threads)
        settle(&walk, *thread);
    write_profile(&walk);
    for_other_threads(&walk, (*jvmti)->ResumeThread, platform_count);
    if (agent.has_virtual_threads && walk.can_suspend)
        call_for_virtual_threads(jvmti, FUNCTION_RESUME_ALL_VIRTUAL_THREADS, NULL);
    pthread_mutex_unlock(&threads_gate);
    array_free(&walk.threads);
    array_free(&walk.methods);
    array_free(&walk.places);
    lookup_free(&walk.method_lookup);
}
