/* Parses a subcommand's options, prints its help, and reports errors. */
#include "export/command/cli/cli.h"

#include "export/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_OPTIONS = 40,
    FIRST_LONG_OPTION = 256
};

void cli_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_say(format, arguments);
    va_end(arguments);
}

void cli_exit(int status)
{
    fflush(stdout);
    _exit(status); /* The kernel frees a large profile faster than we can. */
}

void cli_finish(struct sink *out, const char *what)
{
    int error = sink_finish(out);

    if (error)
        cli_die("cannot write %s: %s", what, strerror(error));
}

static void print_help(const struct cli_command *command)
{
    printf("Usage: iprof %s %s%s\n\n%s.\n\n", command->name, command->options ? "[OPTION...] " : "",
           command->operands, command->summary ? command->summary : "For iprof's own use");
    for (const struct cli_option *option = command->options; option && option->name; option++) {
        char letter[] = {'-', option->letter, ',', 0}, name[64];

        snprintf(name, sizeof name, "--%s %s", option->name, option->argument ? option->argument : "");
        printf("  %3s %-24s %s\n", option->letter ? letter : "", name, option->help);
    }
    printf("  -h, %-24s show this help\n", "--help");
    if (command->details)
        printf("\n%s\n", command->details);
}

void cli_parse(struct cli_arguments *arguments, const struct cli_command *command, int argc, char **argv)
{
    struct option names[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MOST_OPTIONS + 4] = "+:h", *end = letters + 3;

    for (int i = 0; command->options && command->options[i].name && i < MOST_OPTIONS; i++) {
        const struct cli_option *option = &command->options[i];

        names[i + 1] = (struct option){option->name, option->argument ? required_argument : no_argument, NULL,
                                       option->letter ? option->letter : FIRST_LONG_OPTION + i};
        if (option->letter)
            *end++ = option->letter;
        if (option->letter && option->argument)
            *end++ = ':';
    }

    *arguments = (struct cli_arguments){.command = command};
    for (int code; (code = getopt_long(argc, argv, letters + !command->options_first, names, NULL)) != -1;) {
        const struct option *name = names;
        char letter[] = {'-', (char)optopt, 0};
        const char *typed = strncmp(argv[optind - 1], "--", 2) != 0 && optopt ? letter : argv[optind - 1];

        if (code == 'h')
            print_help(command), cli_exit(EXIT_DONE);
        if (code == ':' || code == '?')
            cli_die("%s %s; see 'iprof %s --help'", typed,
                    code == ':' ? "needs a value" : "is not an option here", command->name);
        while (name->val != code)
            name++;
        cli_need(
            array_push(&arguments->options, (struct cli_given){name->name, name->has_arg ? optarg : ""}));
    }
    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
}

const char *cli_value(const struct cli_arguments *arguments, const char *name)
{
    const char *value = NULL;

    array_each (given, &arguments->options)
        if (strcmp(given->name, name) == 0)
            value = given->value;
    return value;
}

uint64_t cli_count(const struct cli_arguments *arguments, const char *name, uint64_t otherwise)
{
    const char *value = cli_value(arguments, name);
    char *end;

    if (!value)
        return otherwise;
    errno = 0;
    uint64_t count = strtoull(value, &end, 10);

    if (!isdigit((unsigned char)*value) || *end || errno)
        cli_die("--%s takes a whole number, not '%s'", name, value);
    return count;
}

int cli_choice(const char *what, const char *word, const char *const *choices)
{
    struct sink list = SINK_IN_MEMORY;

    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    for (int i = 0; choices[i]; i++)
        sink_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    cli_die("%s takes %.*s, not '%s'", what, (int)list.size, list.bytes, word);
}
