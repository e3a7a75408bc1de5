/* The iprof-lli command: reads its options, instruments the program, and calls its main function. */
#include "jit-hooks/adapters/llvm/lli/lli.h"

#include "export/base/clock.h"

#include <iprof/control.h>
#include <iprof/emit.h>
#include <iprof/llvm.h>
#include <iprof/sampling.h>

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAP_SYMBOL "lli.map"

static const char usage[] =
    "usage: iprof-lli [OPTION...] FILE.bc [ARG...]\n"
    "Runs a program made by `clang -c -emit-llvm`. With IPROF=1, it also counts what the program executes.\n"
    "\n"
    "  --count HOW        planned (the default), blocks, calls or planned-calls\n"
    "  --weights PROFILE  plan from an earlier run's counts\n"
    "  --no-gs            leave the %gs register to the program\n"
    "  --load LIBRARY     link the program with a shared library; may be repeated\n"
    "  --cache FOLDER     keep machine code there, and use it again\n"
    "  --help, --version\n";

static struct {
    iprof_llvm_counting counting;
    const char *weights, *cache;
    bool no_gs;
} settings;

/* Never disposed of: the program's threads and exit handlers run its code to the very end. */
static LLVMOrcLLJITRef jit;

void die(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text[strcspn(text, "\n")] = '\0'; /* LLVM goes on to quote the file. */
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    fprintf(stderr, "iprof-lli: %s\n", text);
    _exit(STATUS_FAILED);
}

void must(LLVMErrorRef error)
{
    if (error)
        die("%s", LLVMGetErrorMessage(error));
}

static iprof_llvm_counting parse_counting(const char *word)
{
    static const char *const words[] = {[IPROF_LLVM_PLANNED] = "planned",
                                        [IPROF_LLVM_EVERY_BLOCK] = "blocks",
                                        [IPROF_LLVM_BY_CALL] = "calls",
                                        [IPROF_LLVM_PLANNED_BY_CALL] = "planned-calls"};

    for (unsigned i = 0; i < sizeof words / sizeof *words; i++)
        if (!strcmp(word, words[i]))
            return (iprof_llvm_counting)i;
    die("--count takes planned, blocks, calls or planned-calls, not '%s'", word);
}

static void apply_option(int option, const char *word)
{
    switch (option) {
    case 'c':
        settings.counting = parse_counting(optarg);
        break;
    case 'w':
        settings.weights = optarg;
        break;
    case 'g':
        settings.no_gs = true;
        break;
    case 'l':
        if (!dlopen(optarg, RTLD_NOW | RTLD_GLOBAL))
            die("%s", dlerror());
        break;
    case 'C':
        settings.cache = optarg;
        break;
    case 'h':
    case 'V':
        fputs(option == 'h' ? usage : "iprof-lli " IPROF_VERSION " (LLVM " LLVM_VERSION_STRING ")\n", stdout);
        exit(0);
    case ':':
        die("%s needs a value", word);
    default:
        die("unknown option '%s'; see iprof-lli --help", word);
    }
}

/* Returns the index of the program's file, and leaves getopt as a new program expects to find it. */
static int parse_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"count", required_argument, NULL, 'c'}, {"weights", required_argument, NULL, 'w'},
        {"no-gs", no_argument, NULL, 'g'},       {"load", required_argument, NULL, 'l'},
        {"cache", required_argument, NULL, 'C'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},     {0}};
    int file = 1;

    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1; file = optind)
        apply_option(option, argv[file]);
    file = optind;
    if (file >= argc)
        die("no program given; see iprof-lli --help");
    optind = 0; /* This makes the next call forget the "+", and set optind to 1. */
    (void)getopt(1, argv, "");
    return file;
}

static void name_run(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    char *stem = strndup(name, dot && dot != name ? (size_t)(dot - name) : strlen(name));

    if (stem)
        iprof_set_program(stem);
    free(stem);
}

static void instrument(LLVMModuleRef module, const char *path)
{
    iprof_llvm_options options = {.size = sizeof options,
                                  .counting = settings.counting,
                                  .map_symbol = MAP_SYMBOL,
                                  .callers_attach = true};
    iprof_history *history = NULL;

    if (settings.weights && iprof_history_open(settings.weights, &history))
        die("--weights: %s is not a profile.iprof or a run's folder", settings.weights);
    name_run(path);
    options.history = history;

    iprof_status status = iprof_llvm_instrument(module, &options);

    if (status)
        die("cannot instrument %s: %s", path, iprof_status_text(status));
    iprof_history_free(history);
}

/* From here on the thread's time is sampled, and so can be taken out of the profile again. */
static void start_profiling(void)
{
    if (!settings.no_gs)
        iprof_use_gs(); /* Where there is no %gs, the adds go through the thread pointer. */
    iprof_thread_attach();
}

/* All the time so far is LLVM's. It becomes a statistic, and the profile's times are the program's alone. */
static void set_compiling_apart(void)
{
    if (!iprof_time_enabled())
        return;
    iprof_plan_set_at_rest(true);
    iprof_zero();
    iprof_plan_set_at_rest(false);
    iprof_stat_add(iprof_stat_register("LLVM compile time (ns)"), clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

static int run(int argc, char **argv)
{
    typedef void constructor(int, char **, char **);
    int (*main_function)(int, char **, char **) = jit_find(jit, "main");
    constructor **constructors = jit_find(jit, CONSTRUCTORS_SYMBOL);

    if (iprof_enabled())
        iprof_llvm_loaded(jit_find(jit, MAP_SYMBOL));
    set_compiling_apart();
    for (void (**destructor)(void) = jit_find(jit, DESTRUCTORS_SYMBOL); *destructor; destructor++)
        atexit(*destructor);
    errno = 0;
    for (; *constructors; constructors++)
        (*constructors)(argc, argv, environ);
    return main_function(argc, argv, environ);
}

int main(int argc, char **argv)
{
    int file = parse_options(argc, argv);

    start_profiling();

    LLVMContextRef context;
    LLVMOrcThreadSafeContextRef owner = orc_context_new(&context);
    LLVMModuleRef module = program_read(context, argv[file]);

    if (iprof_enabled())
        instrument(module, argv[file]);
    jit = jit_start(module, owner, settings.cache);
    LLVMOrcDisposeThreadSafeContext(owner);
    return run(argc - file, argv + file);
}
