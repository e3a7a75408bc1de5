/* `iprof run --jvm`: the options that make every JVM that a command starts load our agent. */
#ifndef EXPORT_COMMAND_CLI_JVM_H
#define EXPORT_COMMAND_CLI_JVM_H

#include "export/command/cli/cli.h"

/* Rows for the option table of `iprof run`. */
// clang-format off
#define JVM_OPTIONS                                                                                   \
    {"jvm", 0, NULL, "count the bytecode of every unmodified JVM that COMMAND starts"},               \
    {"include", 0, "PATTERN", "with --jvm: count these packages or classes, not the application's"},  \
    {"exclude", 0, "PATTERN", "with --jvm: leave out these packages or classes"}
// clang-format on

/* With --jvm, puts them in JAVA_TOOL_OPTIONS. Dies with a message if the agent or an option is unusable. */
void jvm_set_environment(const struct cli_arguments *arguments);

#endif
