/* Starts the agent: its options, capabilities and events, and the class of hooks. */
#include "jit-hooks/adapters/jvm/agent.h"

#include "export/base/text.h"
#include "jit-hooks/adapters/jvm/threads.h"
#include "jit-hooks/adapters/jvm/virtual_threads.h"

#include <iprof/calls.h>
#include <iprof/emit.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define NEEDED_FLAG "-XX:-DontCompileHugeMethods"

enum {
    OLDEST_JAVA = 17,
    LAST_JAVA_WITH_FIELD_TO_BORROW = 18,
    FIRST_JAVA_WITH_VIRTUAL_THREADS = 21
};

struct jvm_agent agent;

void agent_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_say(format, arguments);
    va_end(arguments);
}

char *agent_class_name(jclass class)
{
    char *name = NULL;

    if ((*agent.jvmti)->GetClassSignature(agent.jvmti, class, &name, NULL) || *name != 'L') {
        agent_deallocate(name);
        return NULL;
    }

    size_t length = strlen(name) - strlen("L;");

    memmove(name, name + 1, length);
    name[length] = '\0';
    return name;
}

jfieldID agent_find_field(JNIEnv *jni, struct member_reference field)
{
    jclass class = (*jni)->FindClass(jni, field.owner);
    jfieldID id = class ? (*jni)->GetFieldID(jni, class, field.name, field.descriptor) : NULL;

    (*jni)->ExceptionClear(jni);
    return id;
}

char *agent_copy_string(JNIEnv *jni, jstring string)
{
    char *copy = string ? calloc((size_t)(*jni)->GetStringUTFLength(jni, string) + 1, 1) : NULL;

    if (copy)
        (*jni)->GetStringUTFRegion(jni, string, 0, (*jni)->GetStringLength(jni, string), copy);
    (*jni)->DeleteLocalRef(jni, string);
    return copy;
}

static bool is_needed_flag(JNIEnv *jni, jstring argument)
{
    char *text = agent_copy_string(jni, argument);
    bool equal = text && strcmp(text, NEEDED_FLAG) == 0;

    free(text);
    return equal;
}

static void check_flags(JNIEnv *jni)
{
    jclass vm = (*jni)->FindClass(jni, "jdk/internal/misc/VM");
    jmethodID get =
        vm ? (*jni)->GetStaticMethodID(jni, vm, "getRuntimeArguments", "()[Ljava/lang/String;") : NULL;
    jobjectArray arguments = get ? (*jni)->CallStaticObjectMethod(jni, vm, get) : NULL;

    (*jni)->ExceptionClear(jni);
    for (jsize i = 0; arguments && i < (*jni)->GetArrayLength(jni, arguments); i++)
        if (is_needed_flag(jni, (*jni)->GetObjectArrayElement(jni, arguments, i)))
            return;
    agent_say("add " NEEDED_FLAG " to java's options, or large methods will never be compiled");
}

/*
 * The class's initialiser calls this. Left to itself, the JVM would run Java code to find each function at
 * its first call, perhaps with no stack to spare. And it warns on stdout if we register them from anywhere
 * else.
 */
JNIEXPORT void JNICALL Java_java_lang_IprofHooks_registerNatives(JNIEnv *jni, jclass hooks)
{
    void *functions[HOOK_TOTAL] = {[HOOK_ATTACH] = threads_on_attach,
                                   [HOOK_THROWN] = exits_on_thrown,
                                   [HOOK_CAUGHT] = exits_on_caught,
                                   [HOOK_ENTER] = threads_on_enter,
                                   [HOOK_RETURN] = threads_on_return};

    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        JNINativeMethod method = {(char *)jvm_hooks[i].name, (char *)jvm_hooks[i].descriptor, functions[i]};

        if (functions[i] && (*jni)->RegisterNatives(jni, hooks, &method, 1))
            return;
    }
}

/* 0 on failure. */
static uint64_t offset_of_field(JNIEnv *jni, const struct member_reference *field)
{
    jclass unsafe = (*jni)->FindClass(jni, UNSAFE),
           owner = unsafe ? (*jni)->FindClass(jni, field->owner) : NULL;
    jfieldID instance = owner ? (*jni)->GetStaticFieldID(jni, unsafe, "theUnsafe", "L" UNSAFE ";") : NULL;
    jmethodID method = instance ? (*jni)->GetMethodID(jni, unsafe, "objectFieldOffset",
                                                      "(Ljava/lang/Class;Ljava/lang/String;)J")
                                : NULL;
    jstring name = method ? (*jni)->NewStringUTF(jni, field->name) : NULL;
    jlong offset = name ? (*jni)->CallLongMethod(jni, (*jni)->GetStaticObjectField(jni, unsafe, instance),
                                                 method, owner, name)
                        : 0;

    return (*jni)->ExceptionCheck(jni) ? 0 : (uint64_t)offset;
}

static jclass define_hooks(JNIEnv *jni)
{
    struct sink file = SINK_IN_MEMORY;
    struct hooks_options options = {offset_of_field(jni, agent.shift_field), (uintptr_t)agent.spare,
                                    agent.has_virtual_threads};
    bool ok = options.shift_offset && hooks_write_class(&file, &options) &&
              (*jni)->DefineClass(jni, HOOKS_CLASS, NULL, (jbyte *)file.bytes, (jsize)file.size);
    jclass hooks = ok ? (*jni)->FindClass(jni, HOOKS_CLASS) : NULL; /* This initialises it. */

    sink_finish(&file);
    return hooks ? (*jni)->NewGlobalRef(jni, hooks) : NULL;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    if (threads_on_vm_init(jni, thread) && selection_on_vm_init(jni))
        agent.hooks = define_hooks(jni);
    if (!agent.hooks) {
        (*jni)->ExceptionClear(jni);
        agent_say("this JVM does not accept the agent's hooks, so nothing is counted");
        return;
    }
    check_flags(jni);
    classes_catch_up(jni);
}

/* The early events let us add a field to Thread, and hear of the JVM's own first threads. */
static bool add_capabilities(jvmtiEnv *jvmti)
{
    jvmtiCapabilities wanted = {.can_generate_all_class_hook_events = true,
                                .can_generate_early_class_hook_events =
                                    agent.shift_field == &added_shift_field,
                                .can_generate_early_vmstart = true,
                                .can_retransform_classes = true,
                                .can_tag_objects = true};

    if (agent.has_virtual_threads)
        want_virtual_threads(&wanted);
    return !(*jvmti)->AddCapabilities(jvmti, &wanted);
}

static bool subscribe(jvmtiEnv *jvmti)
{
    union event_callbacks callbacks;
    bool ok = true;

    memset(&callbacks, 0, sizeof callbacks);
    callbacks.named.VMInit = on_vm_init;
    callbacks.named.VMDeath = death_on_vm_death;
    callbacks.named.ClassFileLoadHook = classes_on_load;
    callbacks.named.ThreadStart = threads_on_start;
    callbacks.named.ThreadEnd = threads_on_end;
    if (agent.has_virtual_threads) {
        callbacks.numbered[EVENT_VIRTUAL_THREAD_START - JVMTI_MIN_EVENT_TYPE_VAL] = threads_on_virtual_start;
        callbacks.numbered[EVENT_VIRTUAL_THREAD_END - JVMTI_MIN_EVENT_TYPE_VAL] = threads_on_virtual_end;
        ok = threads_follow_mounts();
    }
    ok = ok && !(*jvmti)->SetEventCallbacks(jvmti, &callbacks.named, sizeof callbacks);
    for (uint32_t i = 0; ok && i < COUNT_OF(callbacks.numbered); i++)
        if (callbacks.numbered[i])
            ok = !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_MIN_EVENT_TYPE_VAL + i, NULL);
    return ok;
}

/* After the main class or the jar, rather than `java`. */
static void name_program(jvmtiEnv *jvmti)
{
    char *command;

    if ((*jvmti)->GetSystemProperty(jvmti, "sun.java.command", &command))
        return;
    command[strcspn(command, " ")] = '\0';
    iprof_set_program(strrchr(command, '/') ? strrchr(command, '/') + 1 : command);
    agent_deallocate(command);
}

/* False if profiling is off. */
static bool start_profile(void)
{
    iprof_layout layout = {.size = sizeof layout};

    if (!getenv("IPROF"))
        iprof_configure("IPROF", "1");
    iprof_configure("IPROF_MODE", "sharded"); /* The hooks' adds are not atomic. */
    iprof_configure("IPROF_TIME", "0");       /* We cannot see where the JVM puts its machine code. */
    if (!iprof_enabled())
        return false;
    iprof_set_unit("bytecode");
    name_program(agent.jvmti);
    iprof_thread_attach();
    if (iprof_layout_get(&layout) != IPROF_OK)
        return false;
    agent.spare = (uint64_t *)layout.bias;
    agent.tracks_calls = iprof_calls_enabled();
    return true;
}

static int java_version(jvmtiEnv *jvmti)
{
    jint version = 0;

    (*jvmti)->GetVersionNumber(jvmti, &version);
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

/* A JVM that cannot be profiled runs all the same. Only a bad option stops it. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    if (!selection_parse(options ? options : ""))
        return JNI_ERR;
    if (agent.jvmti) /* It was named twice, perhaps once by `iprof run`. */
        return JNI_OK;
    if ((*vm)->GetEnv(vm, (void **)&agent.jvmti, JVMTI_VERSION_11) ||
        java_version(agent.jvmti) < OLDEST_JAVA) {
        agent_say("this JVM is older than Java %d, and is not profiled", OLDEST_JAVA);
        return JNI_OK;
    }
    agent.has_virtual_threads = java_version(agent.jvmti) >= FIRST_JAVA_WITH_VIRTUAL_THREADS;
    agent.shift_field = java_version(agent.jvmti) <= LAST_JAVA_WITH_FIELD_TO_BORROW ? &borrowed_shift_field
                                                                                    : &added_shift_field;
    if (start_profile() && !(add_capabilities(agent.jvmti) && subscribe(agent.jvmti)))
        agent_say("this JVM lacks parts of JVMTI that HotSpot has, so nothing is counted");
    return JNI_OK;
}
