/* What a VM sees of the loader. Built as a program, and as a shared library whose main() another calls. */
#define IPROF_IMPLEMENTATION
#include <iprof_embed.h>

#include <assert.h>

static iprof_block_id register_block(void)
{
    return iprof_block_register(iprof_method_register("f"), 7);
}

/* Results that a VM goes on to use are set, and ids that were never issued do no harm. */
static void check_off(void)
{
    iprof_plan_block block = {.counter = 1};
    iprof_plan_edge edge = {.counter = 1};
    iprof_plan plan = {&block, &edge, 1, 1, "stale"};
    iprof_snapshot *snapshot = (iprof_snapshot *)&plan;

    assert(iprof_plan_make(0, &plan) == IPROF_OFF && !block.counter && !edge.counter && !*plan.problem);
    assert(iprof_snapshot_take(&snapshot) == IPROF_OFF && !snapshot);
    assert(iprof_snapshot_total(snapshot).instructions == 0);
    assert(iprof_emit_block_enter(NULL, 0, register_block(), NULL) == 0);
    iprof_block_enter_inline(12345);
    iprof_method_enter_inline(12345, 1);
    iprof_preserving_hook()(12345);
}

/* The argument "flag" acts as a VM's own option, and "late" as one that is read after code was compiled. */
int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    iprof_status status = IPROF_OK;

    assert(errno == 0 && !dlerror());
    errno = EDOM;
    iprof_set_unit("bytecode");
    iprof_set_program("/some/guest");
    iprof_configure("IPROF_OUT", "elsewhere");
    if (strcmp(mode, "late") == 0)
        register_block();
    if (*mode)
        status = iprof_configure("IPROF", "1");

    iprof_block_id block = register_block();

    for (int i = 0; i < 100; i++)
        iprof_block_enter_inline(block);
    if (!iprof_enabled())
        check_off();
    assert(errno == EDOM && !dlerror());
    printf("%d %d\n", status, (int)iprof_counter_read(block));
    return 0;
}
