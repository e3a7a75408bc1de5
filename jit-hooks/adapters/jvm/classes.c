/* Takes each class file as the JVM loads it, and hands back a rewritten one if it is to be counted. */
#include "jit-hooks/adapters/jvm/calls.h"

struct class_job {
    struct class_file file;
    struct class_definition *definition;
    enum jvm_hook count_hook;
    call_table calls;
    uint16_t intrinsic, mount_transition; /* The constants that name these annotations, or 0. */
};

static atomic_bool any_counted;

bool classes_any_counted(void)
{
    return any_counted;
}

/* Each is a statistic, so that the profile lists them by name. */
static void list_as_uncounted(const char *name, const char *reason)
{
    struct sink text = SINK_IN_MEMORY;

    sink_printf(&text, "not counted (%s): %s", reason, name);
    if (!text.error)
        iprof_stat_add(iprof_stat_register(text.bytes), 1);
    sink_finish(&text);
}

/* For an annotation that has no elements, which is its constant and then a count of 0. */
static bool is_annotated(const struct class_member *method, uint16_t annotation)
{
    const uint8_t bytes[] = {(uint8_t)(annotation >> 8), (uint8_t)annotation, 0, 0};

    return annotation && method->annotations.at &&
           memmem(method->annotations.at, method->annotations.left, bytes, sizeof bytes);
}

static const char *reason_to_leave_alone(const struct class_job *job, const struct class_member *method)
{
    if (is_annotated(method, job->intrinsic)) /* Compiled code may skip its bytecode. */
        return "intrinsic";
    if (is_annotated(method, job->mount_transition) ||
        strcmp(job->file.name, "jdk/internal/vm/Continuation") == 0)
        return "switches threads"; /* JVMTI does not show its frames. */
    return NULL;
}

static const char *rewrite(struct class_job *job, struct class_member *member, struct method_graph *graph,
                           iprof_method_id id)
{
    struct java_method *method = &job->definition->methods[member - job->file.methods.at];
    struct rewrite_job rewriting = {graph, id, job->count_hook, agent.tracks_calls,
                                    .first_site = exits_next_site()};
    const char *problem = rewrite_method(&rewriting);

    if (!problem &&
        (!exits_add_sites(&rewriting.sites) || !(method->map = types_map_method(graph, rewriting.offsets))))
        problem = "out of memory";
    if (problem) {
        sink_finish(&rewriting.attribute);
        iprof_method_abandon(id, problem);
    } else {
        member->new_code = rewriting.attribute;
        method->id = id;
        calls_collect(&job->calls, graph);
    }
    array_free(&rewriting.sites);
    free(rewriting.offsets);
    return problem;
}

/* Gives NULL, or why it is left alone. */
static const char *instrument_method(struct class_job *job, struct class_member *method, const char *name)
{
    struct method_code code;
    struct method_graph graph = {0};
    const char *problem = code_read(&code, &job->file, method) ? graph_build(&graph, &code) : "unreadable";

    if (!problem)
        problem = rewrite(job, method, &graph, describe_method(&graph, name));
    graph_free(&graph);
    code_free(&code);
    return problem;
}

static void instrument_methods(struct class_job *job)
{
    struct sink name = SINK_IN_MEMORY;

    array_each (method, &job->file.methods) {
        name.size = 0;
        describe_name(&name, (struct member_reference){job->file.name, method->name, method->descriptor});
        if (method->access & ACC_BRIDGE && !name.error) { /* It may differ from another only in its result. */
            name.size--;
            sink_bytes(&name, " bridge", sizeof " bridge");
        }
        if (!method->code.at || !agent_need(!name.error))
            continue;

        const char *problem = reason_to_leave_alone(job, method);

        if (problem || (problem = instrument_method(job, method, name.bytes)))
            list_as_uncounted(name.bytes, problem);
        else if (!(method->access & (ACC_STATIC | ACC_PRIVATE | ACC_FINAL)))
            job->definition->methods[method - job->file.methods.at].name = strdup(name.bytes);
    }
    sink_finish(&name);
}

static void list_class_as_uncounted(const char *class_name, const char *reason)
{
    struct sink name = SINK_IN_MEMORY;

    write_dotted(&name, class_name, strlen(class_name) + 1);
    if (!name.error)
        list_as_uncounted(name.bytes, reason);
    sink_finish(&name);
}

static void abandon_class(struct class_job *job)
{
    list_class_as_uncounted(job->file.name, "too large");
    for (uint32_t i = 0; i < job->definition->method_count; i++) {
        iprof_method_abandon(job->definition->methods[i].id, "too large");
        job->definition->methods[i].id = 0;
    }
    job->definition->counted = false;
}

/* Records the class. If it is to be changed, writes it to `out` and returns true. */
static bool transform(struct class_job *job, bool wanted, jweak loader, struct sink *out)
{
    struct java_type *type = types_find(job->file.name);
    bool is_thread =
        !loader && agent.shift_field == &added_shift_field && strcmp(job->file.name, THREAD_CLASS) == 0;

    job->definition = type ? types_new_definition(&job->file) : NULL;
    if (!job->definition)
        return false;
    job->definition->counted = wanted;
    job->definition->loader = loader;
    if (is_thread)
        hooks_add_thread_field(&job->file);
    if (wanted)
        instrument_methods(job);

    bool changed = (wanted || is_thread) && class_write(&job->file, out);

    if (wanted && !changed)
        abandon_class(job);
    job->definition->older = type->newest;
    type->newest = job->definition;
    calls_on_definition(type);
    calls_submit(&job->calls, changed);
    return changed;
}

static void hand_over(const struct sink *file, jint *size, unsigned char **bytes)
{
    if (agent_need(!(*agent.jvmti)->Allocate(agent.jvmti, (jlong)file->size, bytes))) {
        memcpy(*bytes, file->bytes, file->size);
        *size = (jint)file->size;
    }
}

/* Another agent may hand back what it got from us. That code counts already. */
static bool is_wanted(JNIEnv *jni, jobject loader, const struct class_file *file)
{
    return agent.hooks && selection_wants(jni, loader, file->name) && !class_find_text(file, HOOKS_CLASS);
}

static void prepare_job(struct class_job *job, jobject loader)
{
    job->count_hook = loader ? HOOK_COUNT : HOOK_COUNT_EARLY;
    job->intrinsic = class_find_text(&job->file, "Ljdk/internal/vm/annotation/IntrinsicCandidate;");
    job->mount_transition = class_find_text(&job->file, "Ljdk/internal/vm/annotation/JvmtiMountTransition;");
    any_counted = true;
}

void JNICALL classes_on_load(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                             jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                             unsigned char **new_bytes)
{
    struct class_job job = {0};
    struct sink out = SINK_IN_MEMORY;

    (void)jvmti, (void)redefined, (void)domain;
    if (class_read(&job.file, bytes, (size_t)size)) {
        bool wanted = is_wanted(jni, loader, &job.file);
        jweak weak_loader = wanted && loader ? (*jni)->NewWeakGlobalRef(jni, loader) : NULL;

        if (wanted)
            prepare_job(&job, loader);
        pthread_mutex_lock(&types_lock);

        bool changed = transform(&job, wanted, weak_loader, &out);

        pthread_mutex_unlock(&types_lock);
        if (changed)
            hand_over(&out, new_size, new_bytes);
    } else if (agent.hooks && name && selection_wants(jni, loader, name)) {
        list_class_as_uncounted(name, "unreadable");
    }
    sink_finish(&out);
    class_free(&job.file);
}

/* The JVM may have loaded it without showing us. Calls to it then go to helpers, whatever methods it has. */
static void define_as_uncounted(jclass class)
{
    char *name = agent_class_name(class);

    pthread_mutex_lock(&types_lock);

    struct java_type *type = name ? types_find(name) : NULL;

    if (type && !type->newest &&
        (type->newest = types_new_definition(&(struct class_file){.super_name = ""})))
        calls_on_definition(type);
    pthread_mutex_unlock(&types_lock);
    agent_deallocate(name);
}

static bool is_modifiable(jclass class)
{
    jboolean modifiable = false;

    (*agent.jvmti)->IsModifiableClass(agent.jvmti, class, &modifiable);
    return modifiable;
}

static bool needs_catching_up(JNIEnv *jni, jclass class)
{
    char *name = agent_class_name(class);
    jobject loader = NULL;

    (*agent.jvmti)->GetClassLoader(agent.jvmti, class, &loader);

    bool wanted =
        name && !strchr(name, '.') && selection_wants(jni, loader, name); /* Hidden ones have a dot. */

    if (wanted && !is_modifiable(class))
        list_class_as_uncounted(name, "cannot be changed");
    agent_deallocate(name);
    (*jni)->DeleteLocalRef(jni, loader);
    return wanted && is_modifiable(class);
}

/* If any of them is wanted we read them all, since the others may override its methods. */
void classes_catch_up(JNIEnv *jni)
{
    jvmtiEnv *jvmti = agent.jvmti;
    jclass *classes;
    jint count, kept = 0;
    bool any_wanted = false;

    if (!agent_need(!(*jvmti)->GetLoadedClasses(jvmti, &count, &classes)))
        return;
    (*jni)->EnsureLocalCapacity(jni, count + 2);
    for (jint i = 0; i < count; i++)
        any_wanted |= needs_catching_up(jni, classes[i]);
    for (jint i = 0; i < count; i++) {
        if (any_wanted && is_modifiable(classes[i]))
            classes[kept++] = classes[i];
        else
            define_as_uncounted(classes[i]);
    }
    if (kept && (*jvmti)->RetransformClasses(jvmti, kept, classes))
        iprof_mark_inexact("the JVM refused to have the classes that it started with rewritten");
    agent_deallocate(classes);
}
