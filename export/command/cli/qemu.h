/* `iprof run --qemu`: the command line that runs a guest under QEMU with our plugin. */
#ifndef EXPORT_COMMAND_CLI_QEMU_H
#define EXPORT_COMMAND_CLI_QEMU_H

#include "export/command/cli/cli.h"
#include "export/profile/model/profile.h"

/* Rows for the option table of `iprof run`. */
// clang-format off
#define QEMU_OPTIONS                                                                                  \
    {"qemu", 0, NULL, "COMMAND is an unmodified program or script: profile it under QEMU"},            \
    {"emulator", 0, "PROGRAM", "with --qemu: use this emulator (default: qemu-ARCH on PATH)"},        \
    {"sysroot", 0, "FOLDER", "with --qemu: where the guest's shared libraries are"},                  \
    {"arcs", 0, "on|off", "with --qemu: count who calls whom (default: on)"},                         \
    {"lines", 0, "on|off", "with --qemu: read source lines from DWARF (default: on)"},                \
    {"faults", 0, "auto|on|off", "with --qemu: count up to a faulting instruction (default: auto)"}
// clang-format on

/*
 * What to pass to execvp(): with --qemu the emulator's arguments, otherwise the operands as they are. There
 * must be at least one operand. Dies with a message if the guest cannot be run.
 */
char **qemu_command(const struct cli_arguments *arguments);

/* Says how to name generated code, if much of the profile is anonymous. */
void qemu_advise(const struct profile *profile);

/* `iprof emulate`, which the plugin runs in place of a guest's execve(). */
extern const struct cli_command command_emulate;

#endif
