/* `iprof keeper`, which a host starts with its signals blocked and nothing open but its socket and store. */
#include "export/command/cli/cli.h"
#include "export/command/keeper/keeper.h"
#include "export/store/layout.h"

#include <fcntl.h>
#include <unistd.h>

static int run(const struct cli_arguments *arguments)
{
    struct keeper keeper = {.listener = KEEPER_LISTENER_FD};
    struct error error;

    (void)arguments;
    if (fcntl(KEEPER_FIRST_STORE_FD, F_GET_SEALS) < 0)
        cli_die("libiprof starts the keeper itself; to supervise a command, use 'iprof run'");
    closefrom(KEEPER_FIRST_STORE_FD + 1); /* On kernels without close_range(), the host could not. */
    if (chdir("/") != 0 || !keeper_open(&keeper, &error))
        return EXIT_BAD_INPUT;
    keeper_watch(&keeper, KEEPER_FIRST_STORE_FD);
    while (!keeper_close_if_idle(&keeper))
        keeper_wait(&keeper, -1);
    return EXIT_DONE;
}

const struct cli_command command_keeper = {.name = "keeper", .operands = "", .run = run};
