/* Does one of the things after which counts cannot be trusted, or a correct version of it. */
#include <iprof/calls.h>
#include <iprof/context.h>
#include <iprof/emit.h>
#include <iprof/plan.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    NEVER_ISSUED = 12345,
    CODE_BYTES = 4096,
    RETURN = 0xc3
};

static void (*generated)(void);

static void *run_generated(void *attach)
{
    if (attach)
        iprof_thread_attach();
    for (int i = 0; i < 10000000; i++)
        generated();
    return NULL;
}

/* A new thread inherits %gs, and so adds to its creator's counters until it attaches. */
static int count_through_gs(iprof_block_id block, bool attach)
{
    uint8_t *code =
        mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    iprof_emit_options options = {sizeof options, .addressing = IPROF_GS};
    pthread_t threads[2];

    if (iprof_use_gs() != IPROF_OK)
        return 1;
    code[iprof_emit_block_enter(code, CODE_BYTES, block, &options)] = RETURN;
    memcpy(&generated, &code, sizeof code);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_generated, attach ? &attach : NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static void *enter(void *block)
{
    iprof_block_enter(*(iprof_block_id *)block);
    return NULL;
}

/* So many threads end that the later ones keep only their totals. */
static int pool_threads(iprof_block_id block, bool describe_late)
{
    pthread_t thread;

    for (int i = 0; i < 600; i++) {
        if (i == (describe_late ? 500 : 0))
            iprof_block_always_calls(block, 0, iprof_helper_register("helper"));
        pthread_create(&thread, NULL, enter, &block);
        pthread_join(thread, NULL);
    }
    return 0;
}

static void leave(int number)
{
    (void)number;
    exit(0); // NOLINT(bugprone-signal-handler): programs do this.
}

/* Ends in a handler, with the first of two planned blocks begun, or in main with both done. */
static int end_plan(iprof_method_id method, iprof_block_id block, const char *how)
{
    iprof_plan_block blocks[] = {{.id = block}, {.id = iprof_block_register(method, 1)}};
    iprof_plan plan = {blocks, &(iprof_plan_edge){.from = 0, .to = 1}, .block_count = 2, .edge_count = 1};
    struct sigaction action = {.sa_handler = leave, .sa_flags = strcmp(how, "once") ? 0 : (int)SA_RESETHAND};

    iprof_plan_make(method, &plan);
    sigaction(SIGINT, &action, NULL);
    iprof_block_enter(blocks[0].counter);
    if (strcmp(how, "main") != 0)
        raise(SIGINT);
    iprof_block_enter(blocks[1].counter);
    return 0;
}

/* The argument is the name of the call to give `id` to. */
static void misuse(const char *call, iprof_block_id block, uint32_t id)
{
#define IF_NAMED(function, ...) (strcmp(call, #function) == 0 ? (void)function(__VA_ARGS__) : (void)0)
    IF_NAMED(iprof_block_enter, id);
    IF_NAMED(iprof_site_call, id);
    IF_NAMED(iprof_exit_take, id);
    IF_NAMED(iprof_stat_add, id, 1);
    IF_NAMED(iprof_stat_expect_equal, id, id, "unequal");
    IF_NAMED(iprof_call_indirect, block, id);
    IF_NAMED(iprof_block_register, id, 1);
    IF_NAMED(iprof_exit_register, id, 0);
    IF_NAMED(iprof_block_set_line, id, 1);
    IF_NAMED(iprof_block_always_calls, block, 0, id);
    IF_NAMED(iprof_method_set_source, id, "a.js");
    IF_NAMED(iprof_method_retire, id);
}

int main(int argc, char **argv)
{
    iprof_method_id method = iprof_method_register("work");
    iprof_block_id block = iprof_block_register(method, 1);

    if (argc != 3)
        return 1;
    if (strcmp(argv[1], "gs") == 0)
        return count_through_gs(block, strcmp(argv[2], "attached") == 0);
    if (strcmp(argv[1], "pool") == 0)
        return pool_threads(block, strcmp(argv[2], "late") == 0);
    if (strcmp(argv[1], "plan") == 0)
        return end_plan(method, block, argv[2]);
    iprof_block_enter(block);
    for (int i = 0; i < 1000; i++)
        misuse(argv[1], block, strcmp(argv[2], "0") == 0 ? 0 : NEVER_ISSUED);
    return 0;
}
