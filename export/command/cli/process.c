/* Opens the store of the process that a PID operand names, for `iprof ctl` and `iprof top`. */
#include "export/command/cli/process.h"

#include "export/command/cli/cli.h"

pid_t process_parse_pid(const char *operand)
{
    unsigned long number = operand[strspn(operand, "0123456789")] ? 0 : strtoul(operand, NULL, 10);

    return number <= INT32_MAX ? (pid_t)number : 0;
}

pid_t process_open_operand(struct store *store, const char *operand)
{
    pid_t pid = process_parse_pid(operand);
    struct error error;

    if (!pid)
        cli_die("'%s' is not a PID; 'iprof top' lists the profiled processes", operand);
    if (!process_open_store(store, pid, &error))
        cli_die("%s", error.text);
    return pid;
}

const char *process_state(struct store *store)
{
    return store->header->adjustments & ADJUSTMENTS_PAUSED ? "paused" : "counting";
}
