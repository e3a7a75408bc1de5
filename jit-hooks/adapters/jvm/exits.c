/* Counts the activations that end early. An exit is registered when it is first taken, for each reason. */
#include "export/base/hash.h"
#include "jit-hooks/adapters/jvm/threads.h"

#include <iprof/calls.h>
#include <iprof/inline.h>
#include <pthread.h>

#define STACK_OVERFLOW "java.lang.StackOverflowError"

struct known_exit {
    uint64_t key; /* A hash of its block, place and reason. */
    iprof_exit_id id;
};

/* Never held across a call to the JVM, which may suspend the caller. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static place_list sites; /* Site n is at n - 1, since 0 is an empty place in the ring. */
static ARRAY(struct known_exit) exits;
static struct lookup exit_lookup;

uint32_t exits_next_site(void)
{
    return sites.count + 1;
}

bool exits_add_sites(const place_list *more)
{
    pthread_mutex_lock(&lock);

    bool ok = sites.count + more->count < INT32_MAX && array_append(&sites, more->at, more->count);

    pthread_mutex_unlock(&lock);
    return ok;
}

static iprof_exit_id find_exit(struct stopping_place place, const char *reason)
{
    uint64_t key = hash_bytes(reason, strlen(reason), (uint64_t)place.block << 32 | place.executed);
    uint32_t index = lookup_find(&exit_lookup, key, i, exits.at[i].key == key);

    if (index != NONE)
        return exits.at[index].id;

    iprof_exit_id id = iprof_exit_register(place.block, place.executed);

    iprof_exit_set_reason(id, reason);
    iprof_exit_set_line(id, place.line);
    if (array_push(&exits, (struct known_exit){key, id}))
        lookup_add(&exit_lookup, key, exits.count - 1); /* Without it the exit gets a second id. */
    return id;
}

static void add(uint64_t *base, uint32_t id, int64_t amount)
{
    if (base && id)
        iprof_plain_add(&base[id], (uint64_t)amount);
    else
        iprof_counter_add(id, (uint64_t)amount);
}

void exits_take(struct stopping_place place, const char *reason, uint64_t *base)
{
    pthread_mutex_lock(&lock);

    iprof_exit_id exit = find_exit(place, reason);

    pthread_mutex_unlock(&lock);
    add(base, place.counter, -place.error);
    add(base, exit, 1);
}

static void take_site(jint site, const char *reason)
{
    pthread_mutex_lock(&lock);

    struct stopping_place place =
        site > 0 && (uint32_t)site <= sites.count ? sites.at[site - 1] : (struct stopping_place){0};

    pthread_mutex_unlock(&lock);
    exits_take(place, reason, NULL);
}

/* An entry that is still 0 is being written by another thread, and is left for the next time. */
static void drain_ring(JNIEnv *jni, jintArray ring, uint32_t written)
{
    static uint32_t drained;

    if (written - drained > MISSED_RING_SIZE) {
        iprof_mark_inexact("too many exceptions in a row were handled at the very end of a stack");
        drained = written - MISSED_RING_SIZE;
    }
    for (jint entry, empty = 0; drained != written; drained++) {
        (*jni)->GetIntArrayRegion(jni, ring, (jsize)(drained % MISSED_RING_SIZE), 1, &entry);
        if (!entry)
            return;
        (*jni)->SetIntArrayRegion(jni, ring, (jsize)(drained % MISSED_RING_SIZE), 1, &empty);
        if (entry > 0)
            take_site(entry, STACK_OVERFLOW);
        else
            iprof_counter_add(-(uint32_t)entry, 1);
    }
}

static jfieldID hooks_field(JNIEnv *jni, enum jvm_hook field)
{
    return (*jni)->GetStaticFieldID(jni, agent.hooks, jvm_hooks[field].name, jvm_hooks[field].descriptor);
}

void exits_take_missed(JNIEnv *jni)
{
    static atomic_flag busy;

    if (!agent.hooks || atomic_flag_test_and_set(&busy))
        return;

    jintArray ring = (*jni)->GetStaticObjectField(jni, agent.hooks, hooks_field(jni, HOOK_MISSED));

    drain_ring(jni, ring,
               (uint32_t)(*jni)->GetStaticIntField(jni, agent.hooks, hooks_field(jni, HOOK_MISSED_COUNT)));
    if ((*jni)->GetStaticIntField(jni, agent.hooks, hooks_field(jni, HOOK_MISSED_CLASHED)))
        iprof_mark_inexact(
            "two threads overflowed their stacks at the same instant, and an exit may be missing");
    (*jni)->DeleteLocalRef(jni, ring);
    atomic_flag_clear(&busy);
}

static void take_exception(JNIEnv *jni, jthrowable exception, jint site)
{
    char *name = agent_class_name((*jni)->GetObjectClass(jni, exception));

    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';

    const char *reason = name ? name : "exception";

    if (strcmp(reason, STACK_OVERFLOW) == 0)
        exits_take_missed(jni);
    if (strcmp(reason, "java.lang.ThreadDeath") == 0)
        iprof_mark_inexact("Thread.stop() may end a method at any instruction");
    take_site(site, reason);
    agent_deallocate(name);
}

void JNICALL exits_on_thrown(JNIEnv *jni, jclass hooks, jthrowable exception, jint site, jint depth)
{
    (void)hooks;
    threads_unwind_to(depth);
    take_exception(jni, exception, site);
    threads_unwind_to(depth - 1);
}

void JNICALL exits_on_caught(JNIEnv *jni, jclass hooks, jthrowable exception, jint site, jint depth,
                             jint counter)
{
    (void)hooks;
    threads_unwind_to(depth);
    take_exception(jni, exception, site);
    iprof_counter_add((uint32_t)counter, 1);
}
