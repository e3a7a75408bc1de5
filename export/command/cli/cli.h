/* What every subcommand shares: its description, its parsed arguments, and how it gives up. */
#ifndef EXPORT_COMMAND_CLI_CLI_H
#define EXPORT_COMMAND_CLI_CLI_H

#include "export/base/array.h"
#include "export/base/error.h"
#include "export/base/sink.h"

enum {
    EXIT_DONE,
    EXIT_LIMIT_PASSED,
    EXIT_BAD_INPUT
};

struct cli_option {
    const char *name;
    char letter;          /* 0 for none. */
    const char *argument; /* Its name in the help; NULL for a flag. */
    const char *help;
};

struct cli_given {
    const char *name, *value;
};

struct cli_arguments {
    const struct cli_command *command;
    ARRAY(struct cli_given) options;
    char **operands; /* Ends with NULL. */
    int operand_count;
};

struct cli_command {
    const char *name;
    const char *operands;             /* For the usage line. */
    const char *summary;              /* One line; NULL hides the command. */
    const char *details;              /* Lines after the options, or NULL. */
    const struct cli_option *options; /* Ends with a zeroed one; NULL for none. */
    bool options_first;               /* The first operand ends the options. */
    int (*run)(const struct cli_arguments *arguments);
};

extern const struct cli_command command_report, command_merge, command_diff, command_export, command_annotate,
    command_run, command_ctl, command_top, command_keeper;

/* Prints the help and exits if asked to, and exits on a bad option. argv[0] is the command's name. */
void cli_parse(struct cli_arguments *arguments, const struct cli_command *command, int argc, char **argv);

/* The option's last value ("" for a flag), or NULL if it was not given. */
const char *cli_value(const struct cli_arguments *arguments, const char *name);

/* Gives `otherwise` if the option is absent, and exits if its value is bad. */
uint64_t cli_count(const struct cli_arguments *arguments, const char *name, uint64_t otherwise);

/* The index of `word` in `choices`, which ends with NULL, ignoring case. Exits if it is not there. */
int cli_choice(const char *what, const char *word, const char *const *choices);

/* One line on stderr, with control characters made visible. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, naming the cause and the remedy, and then exit with EXIT_BAD_INPUT. */
#define cli_die(...) (cli_say(__VA_ARGS__), cli_exit(EXIT_BAD_INPUT))
_Noreturn void cli_exit(int status);

/* Dies if an allocation failed. */
#define cli_need(allocated) ((allocated) ? (void)0 : cli_die("out of memory"))

/* Finishes a sink, and dies if it failed. `what` names its destination. */
void cli_finish(struct sink *out, const char *what);

#endif
