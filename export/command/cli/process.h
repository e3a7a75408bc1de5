/* PID operands. */
#ifndef EXPORT_COMMAND_CLI_PROCESS_H
#define EXPORT_COMMAND_CLI_PROCESS_H

#include "export/command/keeper/processes.h"

/* The PID that the operand spells, or 0. */
pid_t process_parse_pid(const char *operand);

/* Opens the store of the process that the operand names, or dies. Returns its PID. */
pid_t process_open_operand(struct store *store, const char *operand);

/* "counting" or "paused". */
const char *process_state(struct store *store);

#endif
