/* `iprof run`: launches a command with profiling on, and is the keeper of all its processes. */
#include "export/base/settings.h"
#include "export/base/socket.h"
#include "export/command/cli/cli.h"
#include "export/command/cli/files/input.h"
#include "export/command/cli/jvm.h"
#include "export/command/cli/qemu.h"
#include "export/command/cli/terminal/summary.h"
#include "export/command/keeper/keeper.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128
};

static ARRAY(char *) folders;

static void note_folder(const char *folder, const struct error *error)
{
    char *copy = folder && *folder ? strdup(folder) : NULL;

    if (error)
        cli_say("a profile was not written: %s", error->text);
    if (copy && !array_push(&folders, copy))
        free(copy);
}

static void set_environment(const struct cli_arguments *arguments)
{
    static const char *const variables[][3] = {
        {"mode", "IPROF_MODE"},        {"out", "IPROF_OUT"},          {"interval", "IPROF_INTERVAL"},
        {"time", "IPROF_TIME", "1"},   {"calls", "IPROF_CALLS", "1"}, {"paused", "IPROF", "paused"},
        {"quiet", "IPROF_QUIET", "1"},
    };
    struct settings settings = {0};
    struct error error;

    setenv("IPROF", "1", true);
    settings_set(&settings, "IPROF_OUT", getenv("IPROF_OUT") ? getenv("IPROF_OUT") : "", &error);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = cli_value(arguments, variables[i][0]);

        if (!value)
            continue;
        if (variables[i][2])
            value = variables[i][2];
        if (!settings_set(&settings, variables[i][1], value, &error))
            cli_die("--%s%s", variables[i][0], error.text + strlen(variables[i][1]));
        setenv(variables[i][1], value, true);
    }
    if (*settings.out) /* Absolute, so that it is one folder for processes that start elsewhere. */
        setenv("IPROF_OUT", settings.out, true);
}

/* Returns a descriptor for the signals that are passed on, and SIGCHLD. */
static int catch_signals(sigset_t *original)
{
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t caught;

    sigfillset(&caught);
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        sigdelset(&caught, left_alone[i]);
    sigprocmask(SIG_BLOCK, &caught, original);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

static pid_t launch(char **command, const sigset_t *mask)
{
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* If it were ignored, the status would be lost. */
    pid_t child = fork();

    if (child < 0)
        cli_die("cannot start %s: %s", *command, strerror(errno));
    if (child)
        return child;
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(*command, command);

    int problem = errno;

    cli_say("cannot run %s: %s", *command, strerror(problem));
    _exit(problem == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* As a container's first process, this also reaps the orphans. Returns the status once there is one, or -1.
 */
static int reap(pid_t child, int result)
{
    int status;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == child)
            result = WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
    return result;
}

static int supervise(struct keeper *keeper, pid_t child, int signals)
{
    int result = -1;

    while (result < 0 || !keeper_close_if_idle(keeper)) {
        struct signalfd_siginfo info;

        keeper_wait(keeper, signals);
        while (read(signals, &info, sizeof info) == sizeof info) {
            int number = (int)info.ssi_signo;
            bool to_whole_group = info.ssi_code == SI_KERNEL && number != SIGHUP; /* From the terminal. */

            if (number == SIGCHLD)
                result = reap(child, result);
            else if (info.ssi_pid == (uint32_t)getpid()) /* Raised by a write of our own. */
                continue;
            else if (result >= 0)
                keeper_signal_hosts(keeper, number);
            else if (!to_whole_group || getpgid(child) != getpgrp())
                kill(child, number);
        }
    }
    return result;
}

static void print_report(const char *command, int result)
{
    struct profile sum = {0};

    if (!folders.count) {
        if (result != EXIT_NOT_FOUND && result != EXIT_CANNOT_RUN)
            cli_say("%s left no profile; it must link libiprof, or be run with --qemu or --jvm", command);
        return;
    }
    input_load(&sum, folders.at, (int)folders.count, true);
    summary_print_short(&sum, STDERR_FILENO);
    input_warn(&sum);
    qemu_advise(&sum);
    profile_free(&sum);
}

static int run(const struct cli_arguments *arguments)
{
    char name[1 + KEEPER_NAME_BYTES] = "@";
    struct keeper keeper = {.finished = note_folder};
    struct error error;
    sigset_t mask;

    if (!arguments->operand_count)
        cli_die("run needs a command: iprof run -- COMMAND...");
    set_environment(arguments);
    jvm_set_environment(arguments);

    char **command = qemu_command(arguments);
    int signals = catch_signals(&mask);

    keeper.listener = socket_listen(name + 1, KEEPER_NAME_BYTES);
    if (keeper.listener < 0 || signals < 0)
        cli_die("cannot start the keeper: %s", strerror(errno));
    setenv("IPROF_KEEPER", name, true);

    pid_t child = launch(command, &mask);

    if (!keeper_open(&keeper, &error)) /* After the launch, since it raises the limit on descriptors. */
        cli_die("%s", error.text);

    int result = supervise(&keeper, child, signals);

    /* In a child, so that nothing that goes wrong with the report can change the status. */
    if (!cli_value(arguments, "quiet") && (child = fork()) == 0) {
        sigprocmask(SIG_SETMASK, &mask, NULL);
        print_report(*arguments->operands, result);
        cli_exit(EXIT_DONE);
    }
    waitpid(child, NULL, 0);
    cli_exit(result);
}

const struct cli_command command_run = {
    .name = "run",
    .operands = "-- COMMAND...",
    .summary = "Run a command with profiling on, and report once every profile is written",
    .details =
        "The report goes to stderr. The exit status is the command's, or 128 plus the signal that ended it.",
    .options =
        (const struct cli_option[]){
            {"out", 'o', "FOLDER", "collect runs here (IPROF_OUT; default: iprof-out)"},
            {"mode", 0, "sharded|atomic", "how threads' counts are merged (IPROF_MODE)"},
            {"time", 0, NULL, "also sample CPU time (IPROF_TIME)"},
            {"calls", 0, NULL, "also track call stacks (IPROF_CALLS)"},
            {"interval", 0, "TIME", "also record a timeline, such as every 100ms (IPROF_INTERVAL)"},
            {"paused", 0, NULL, "start with collection off, until 'iprof ctl PID on'"},
            {"quiet", 'q', NULL, "print no report"},
            QEMU_OPTIONS,
            JVM_OPTIONS,
            {0},
        },
    .options_first = true,
    .run = run,
};
