/* Small programs in which two things look alike, and must or must not share a row. */
#include <iprof/inline.h>

#include <string.h>

static void two_units(void)
{
    iprof_set_unit("bytecode");
    iprof_block_enter(iprof_block_register(iprof_method_register("work"), 7));
    iprof_set_unit("machine");
    iprof_block_enter(iprof_block_register(iprof_method_register("work"), 40));
}

/* Each compilation of the same code leaves by another exit, which is registered only then. */
static void late_exits(void)
{
    for (uint32_t executed = 0; executed < 4; executed++) {
        iprof_method_id method = iprof_method_register("guarded");
        iprof_block_id block = iprof_block_register(method, 6);

        iprof_counter_add(block, 2);
        iprof_exit_take(iprof_exit_register(block, executed));
        iprof_method_retire(method);
    }
}

/* One exit goes to the interpreter, to a side trace that is then freed, and to that one's replacement. */
static void relinked_exit(void)
{
    iprof_block_id root = iprof_block_register(iprof_method_register("root"), 10);
    iprof_exit_id exit = iprof_exit_register(root, 4);

    iprof_exit_set_target(exit, IPROF_INTERPRETER);
    iprof_counter_add(root, 1000);
    for (uint64_t runs = 20; runs <= 400; runs *= 20) {
        iprof_method_id side = iprof_method_register(runs == 20 ? "first" : "second");
        iprof_block_id entry = iprof_block_register(side, 1);

        iprof_exit_take(exit);
        iprof_exit_link(exit, entry);
        iprof_counter_add(entry, runs);
        iprof_method_retire(side);
    }
}

/* A trace that starts in the middle of one function, and calls another. */
static void resumed_function(void)
{
    iprof_method_id trace = iprof_method_register("trace");
    iprof_block_id block = iprof_block_register(trace, 5);
    iprof_inline_id resumed = iprof_inline_register(trace, "resumed", "a.lua", 0, 0);

    iprof_method_set_fragment(trace);
    iprof_block_set_position(block, 0, resumed, 10);
    iprof_block_set_position(block, 2, iprof_inline_register(trace, "called", NULL, resumed, 10), 1);
    iprof_counter_add(block, 7);
    iprof_stat_add(iprof_stat_register("flushes"), 3);
}

static void run_in_file(const char *file, uint32_t line, uint64_t runs)
{
    iprof_method_id method = iprof_method_register("setup");
    iprof_block_id block = iprof_block_register(method, 2);

    iprof_method_set_source(method, file);
    iprof_block_set_line(block, line);
    iprof_counter_add(block, runs);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "units") == 0)
        two_units();
    if (strcmp(argv[1], "exits") == 0)
        late_exits();
    if (strcmp(argv[1], "links") == 0)
        relinked_exit();
    if (strcmp(argv[1], "functions") == 0)
        resumed_function();
    if (strcmp(argv[1], "files") == 0) {
        run_in_file("client.py", 3, 5);
        run_in_file("server.py", 8, 70);
    }
    return 0;
}
