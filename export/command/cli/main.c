/* The iprof command's entry point, which picks the subcommand. */
#include "export/command/cli/cli.h"
#include "export/command/cli/qemu.h"

#include <iprof/iprof.h>
#include <stdio.h>

static const struct cli_command *const commands[] = {
    &command_report, &command_merge, &command_diff, &command_export, &command_annotate,
    &command_run,    &command_ctl,   &command_top,  &command_keeper, &command_emulate,
};

static int print_help(void)
{
    puts("Usage: iprof COMMAND [ARGUMENT...]\n\n"
         "Reads, sums, compares and converts the profiles that a VM writes when launched with IPROF=1.\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->summary)
            printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    puts("\nA PROFILE is a profile.iprof, a run's folder, a folder of runs, a Callgrind file, or the PID of "
         "a\n"
         "running VM. With none, iprof-out/latest. 'iprof COMMAND --help' lists a command's options.");
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        cli_die("no command given; see 'iprof --help'");
    if (strcmp(argv[1], "--version") == 0) {
        puts("iprof " IPROF_VERSION);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "help") == 0 && argc == 3) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        return print_help();

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) == 0) {
            struct cli_arguments arguments;

            cli_parse(&arguments, commands[i], argc - 1, argv + 1);
            int status = commands[i]->run(&arguments);

            array_free(&arguments.options);
            return status;
        }
    }
    cli_die("'%s' is not a command; see 'iprof --help'", argv[1]);
}
