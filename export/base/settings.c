#include "export/base/settings.h"

#include "export/base/array.h"

#include <stdio.h>
#include <unistd.h>

#define SPACES " \t\r\n"

/* Whether `value` is one of the words. Not strcasecmp(), which follows the host's locale. */
static bool is_among(const char *value, const char *words)
{
    char word[16] = " ";
    size_t length = 1;

    for (value += strspn(value, SPACES); *value && !strchr(SPACES, *value); value++) {
        if (length == sizeof word - 2)
            return false;
        word[length++] = (char)(*value >= 'A' && *value <= 'Z' ? *value + 'a' - 'A' : *value);
    }
    word[length] = ' ';
    return !value[strspn(value, SPACES)] && strstr(words, word);
}

static bool is_blank(const char *value)
{
    return !value[strspn(value, SPACES)];
}

static bool parse_switch(uint8_t *flag, const char *value)
{
    bool on = is_among(value, " 1 on true yes ");

    if (!on && !is_among(value, " 0 off false no ") && !is_blank(value))
        return false;
    *flag = on;
    return true;
}

static bool set_enabled(struct settings *settings, const char *value)
{
    bool paused = is_among(value, " paused ");

    if (!parse_switch(&settings->enabled, paused ? "1" : value))
        return false;
    settings->paused = paused;
    return true;
}

static bool set_mode(struct settings *settings, const char *value)
{
    if (!is_among(value, " sharded atomic ") && !is_blank(value))
        return false;
    settings->atomic = is_among(value, " atomic ");
    return true;
}

static bool set_out(struct settings *settings, const char *value)
{
    char here[PATH_MAX] = "";

    if (!*value)
        value = "iprof-out";
    if (*value != '/' && !getcwd(here, sizeof here))
        strcpy(here, "."); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    if (strlen(here) + strlen(value) > PATH_MAX - 2 * NAME_MAX) /* Room for a run's folder and files. */
        return false;
    return snprintf(settings->out, PATH_MAX, "%s%s%s", here,
                    *here && here[strlen(here) - 1] != '/' ? "/" : "", value) > 0;
}

static bool set_time(struct settings *settings, const char *value)
{
    return parse_switch(&settings->time, value);
}

static bool set_calls(struct settings *settings, const char *value)
{
    return parse_switch(&settings->calls, value);
}

static bool set_interval(struct settings *settings, const char *value)
{
    uint64_t number = 0, scale = 1;
    bool fraction = false;

    if (is_among(value, " 0 off false no ") || is_blank(value)) {
        settings->interval_ms = 0;
        return true;
    }
    value += strspn(value, SPACES);
    for (int digits = 0; digits < 9 && ((*value >= '0' && *value <= '9') || (*value == '.' && !fraction));
         value++) {
        if (*value == '.') {
            fraction = true;
        } else {
            number = number * 10 + (uint64_t)(*value - '0');
            scale *= fraction ? 10 : 1;
            digits++;
        }
    }

    uint64_t unit_ms = is_among(value, " ms ")      ? 1
                       : is_among(value, " s ")     ? 1000
                       : is_among(value, " m min ") ? 60000
                                                    : 0;

    if (number * unit_ms < scale)
        return false;
    settings->interval_ms = number * unit_ms / scale;
    return true;
}

static bool set_keeper(struct settings *settings, const char *value)
{
    bool named = *value == '@' && strlen(value) < sizeof settings->keeper;
    uint8_t wanted = true;

    if (!named && !is_blank(value) && !parse_switch(&wanted, value))
        return false;
    settings->no_keeper = !wanted;
    snprintf(settings->keeper, sizeof settings->keeper, "%s", named ? value + 1 : "");
    return true;
}

static bool set_command(struct settings *settings, const char *value)
{
    return (!*value || *value == '/') && strlen(value) < sizeof settings->command &&
           snprintf(settings->command, sizeof settings->command, "%s", value) >= 0;
}

static bool set_quiet(struct settings *settings, const char *value)
{
    return parse_switch(&settings->quiet, value);
}

static const struct variable {
    const char *name, *accepts;
    bool (*set)(struct settings *, const char *);
} variables[] = {
    {"IPROF", "1, 0 or paused", set_enabled},
    {"IPROF_MODE", "sharded or atomic", set_mode},
    {"IPROF_OUT", "a folder's path of at most 3,500 bytes", set_out},
    {"IPROF_TIME", "1 or 0", set_time},
    {"IPROF_CALLS", "1 or 0", set_calls},
    {"IPROF_INTERVAL", "a time of at least 1ms, such as 100ms or 2s", set_interval},
    {"IPROF_KEEPER", "1 or 0", set_keeper},
    {"IPROF_COMMAND", "an absolute path of at most 1,000 bytes", set_command},
    {"IPROF_QUIET", "1 or 0", set_quiet},
};

bool settings_set(struct settings *settings, const char *variable, const char *value, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (strcmp(variable, variables[i].name) == 0)
            return variables[i].set(settings, value) ||
                   fail_input(error, "%s takes %s, not '%.80s'", variable, variables[i].accepts, value);
    return fail_input(error, "there is no setting named '%.80s'", variable);
}

void settings_from_environment(struct settings *settings, void (*report)(const char *line))
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = secure_getenv(variables[i].name);
        struct error error;

        variables[i].set(settings, "");
        if (value && !settings_set(settings, variables[i].name, value, &error))
            report(error.text);
    }
}
