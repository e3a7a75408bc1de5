/* Which classes are counted: the application's, or those that the options name. */
#include "jit-hooks/adapters/jvm/agent.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

typedef ARRAY(char *) pattern_list; /* With slashes, as class files have their names. */

static pattern_list includes, excludes;
static jfieldID module_name;

static bool add_pattern(pattern_list *list, const char *text)
{
    size_t length = strlen(text);

    while (length && (isspace((unsigned char)text[length - 1]) || strchr("./", text[length - 1])))
        length--;

    char *pattern = length ? strndup(text, length) : NULL;

    for (char *dot = pattern; dot && (dot = strchr(dot, '.'));)
        *dot = '/';
    if (pattern && array_push(list, pattern))
        return true;
    free(pattern);
    return false;
}

static bool skip_prefix(char **text, const char *prefix)
{
    bool found = strncasecmp(*text, prefix, strlen(prefix)) == 0;

    *text += found ? strlen(prefix) : 0;
    *text += strspn(*text, " ");
    return found;
}

/* "include=a,b,exclude=c": a pattern with no name before it belongs to the same list as the last. */
bool selection_parse(const char *options)
{
    char *copy = strdup(options), *rest = *options ? copy : NULL;
    pattern_list *list = NULL;
    bool ok = copy;

    for (char *item; ok && (item = strsep(&rest, ","));) {
        char *pattern = item + strspn(item, " ");

        if (skip_prefix(&pattern, "include="))
            list = &includes;
        else if (skip_prefix(&pattern, "exclude="))
            list = &excludes;
        ok = list && !strchr(pattern, '=') && add_pattern(list, pattern);
        if (!ok)
            agent_say("the JVM agent's option '%s' is neither include=PATTERN nor exclude=PATTERN", item);
    }
    free(copy);
    return ok;
}

bool selection_on_vm_init(JNIEnv *jni)
{
    module_name =
        agent_find_field(jni, (struct member_reference){"java/lang/Module", "name", "Ljava/lang/String;"});
    return module_name;
}

/* A pattern also takes in what lies within a package or a class that it matches. */
static bool matches(const pattern_list *patterns, char *name)
{
    array_each (pattern, patterns) {
        if (fnmatch(*pattern, name, FNM_LEADING_DIR | FNM_NOESCAPE) == 0)
            return true;
        for (char *dollar = name; (dollar = strchr(dollar, '$')); *dollar++ = '$') {
            *dollar = '\0';
            if (fnmatch(*pattern, name, FNM_NOESCAPE) == 0) {
                *dollar = '$';
                return true;
            }
        }
    }
    return false;
}

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Cuts `name` down to its package. Proxies are in modules named "jdk.proxy", and reflection's stubs in none.
 */
static bool belongs_to_jdk(JNIEnv *jni, jobject loader, char *name)
{
    jobject module = NULL;

    if (!loader || starts_with(name, "jdk/internal/"))
        return true;
    *(strrchr(name, '/') ? strrchr(name, '/') : name) = '\0';
    if ((*agent.jvmti)->GetNamedModule(agent.jvmti, loader, name, &module) || !module)
        return false;

    char *text = agent_copy_string(jni, (*jni)->GetObjectField(jni, module, module_name));
    bool is_jdk = starts_with(text, "java.") || starts_with(text, "jdk.");

    (*jni)->DeleteLocalRef(jni, module);
    free(text);
    return is_jdk;
}

bool selection_wants(JNIEnv *jni, jobject loader, const char *class_name)
{
    char *name = strdup(class_name);
    bool wanted = agent_need(name) && strcmp(name, HOOKS_CLASS) != 0 && !matches(&excludes, name) &&
                  (includes.count ? matches(&includes, name) : !belongs_to_jdk(jni, loader, name));

    free(name);
    return wanted;
}
