#include "export/command/cli/jvm.h"

#include <libgen.h>
#include <unistd.h>

#define AGENT "libiprof-jvm.so"

/* HotSpot decides what to compile and inline by the size of a method's bytecode, which counting enlarges. */
#define SIZE_FLAGS "-XX:-DontCompileHugeMethods -XX:MaxInlineSize=100 -XX:FreqInlineSize=700"

/* Beside this program, as in a build, or else where it was installed. */
static void write_agent_path(struct sink *out)
{
    char *self = realpath("/proc/self/exe", NULL);
    struct sink beside = SINK_IN_MEMORY;

    sink_printf(&beside, "%s/lib/" AGENT, self ? dirname(dirname(self)) : "");
    cli_need(!beside.error);

    const char *path = access(beside.bytes, R_OK) == 0 ? beside.bytes : INSTALLED_LIBDIR "/" AGENT;

    if (access(path, R_OK) != 0)
        cli_die("cannot find %s or %s; building it needs a JDK's headers", beside.bytes, path);
    if (strpbrk(path, "=\""))
        cli_die("a JVM cannot be told to load %s, because of the = or \" in its path", path);
    sink_text(out, path);
    sink_finish(&beside);
    free(self);
}

static void check_patterns(const struct cli_given *option)
{
    const char *pattern = option->value;

    do {
        size_t length = strcspn(pattern, ",");

        if (strspn(pattern, " ./") >= length || strcspn(pattern, "=\"") < length)
            cli_die("--%s '%s': name packages or classes, such as com.example or 'org.*.util'", option->name,
                    option->value);
        pattern += length;
    } while (*pattern++);
}

static bool is_pattern_option(const struct cli_given *option)
{
    return strcmp(option->name, "include") == 0 || strcmp(option->name, "exclude") == 0;
}

static void check_options(const struct cli_arguments *arguments)
{
    bool is_jvm = cli_value(arguments, "jvm");

    array_each (option, &arguments->options) {
        if (is_pattern_option(option) && !is_jvm)
            cli_die("--%s needs --jvm", option->name);
        if (is_pattern_option(option))
            check_patterns(option);
        if (is_jvm && (strcmp(option->name, "qemu") == 0 || strcmp(option->name, "time") == 0))
            cli_die("--%s does not go with --jvm", option->name);
    }
}

/* Ours go first, so that the user's own flags override them. */
void jvm_set_environment(const struct cli_arguments *arguments)
{
    const char *theirs = getenv("JAVA_TOOL_OPTIONS");
    struct sink out = SINK_IN_MEMORY;
    char separator = '=';

    check_options(arguments);
    if (!cli_value(arguments, "jvm"))
        return;
    sink_text(&out, "\"-agentpath:");
    write_agent_path(&out);
    array_each (option, &arguments->options) {
        if (is_pattern_option(option)) {
            sink_printf(&out, "%c%s=%s", separator, option->name, option->value);
            separator = ',';
        }
    }
    sink_printf(&out, "\" " SIZE_FLAGS "%s%s", theirs ? " " : "", theirs ? theirs : "");
    cli_need(!out.error && setenv("JAVA_TOOL_OPTIONS", out.bytes, true) == 0);
    sink_finish(&out);
}
