#include "export/cli/process.h"

#include "export/cli/cli.h"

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
    struct look look;

    if (!store_read_books(store, &look, &error))
        return "unknown";

    bool paused = look.books.paused;

    look_free(&look);
    return paused ? "paused" : "counting";
}
