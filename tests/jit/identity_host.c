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
    if (strcmp(argv[1], "files") == 0) {
        run_in_file("client.py", 3, 5);
        run_in_file("server.py", 8, 70);
    }
    return 0;
}
