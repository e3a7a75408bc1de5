/* Opens the store of the process that a PID operand names, for `iprof ctl` and `iprof top`. */
#include "export/command/cli/process.h"

#include "export/command/cli/cli.h"

pid_t process_open_operand(struct store *store, const char *operand)
{
    long pid = strtol(operand, NULL, 10);
    struct error error;

    if (operand[strspn(operand, "0123456789")] || pid <= 0 || pid > INT32_MAX)
        cli_die("'%s' is not a PID; 'iprof top' lists the profiled processes", operand);
    if (!process_open_store(store, (pid_t)pid, &error))
        cli_die("%s", error.text);
    return (pid_t)pid;
}

const char *process_state(struct store *store)
{
    struct error error;
    struct store_snapshot snapshot;

    if (!store_read_adjustments(store, &snapshot, &error))
        return "unknown";

    bool paused = snapshot.adjustments.paused;

    store_snapshot_free(&snapshot);
    return paused ? "paused" : "counting";
}
