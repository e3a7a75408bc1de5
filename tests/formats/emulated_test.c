/* Bounds in an emulated program, where control also passes by stubs and jumps. */
#include "tests/support/call_graph.h"
#include "tests/support/test.h"

#include <iprof/emit.h>

enum {
    MAIN,
    FIRST_HANDLER,
    SECOND_HANDLER,
    THIRD_HANDLER,
    JUMPER,
    TARGET,
    STUBS,
    FUNCTION_BYTES = 64
};

static struct profile profile;
static struct profile_shape shape;

static void add_block(uint32_t offset, uint32_t instructions, uint64_t runs)
{
    assert_true(array_push(&profile.blocks,
                           (struct profile_block){profile.shapes.count, instructions, offset, .runs = runs}));
}

static void add_site(uint32_t callee, uint64_t calls)
{
    assert_true(
        array_push(&profile.sites, (struct profile_site){profile.blocks.count - 1, callee, NONE, calls}));
}

static void begin(uint32_t method, uint32_t instructions, uint64_t runs)
{
    shape = profile_shape_begin(&profile, method);
    add_block(0, instructions, runs);
}

static void end(void)
{
    struct error error;

    assert_int_not_equal(profile_shape_end(&profile, &shape, &error), NONE);
}

static void add_methods(void)
{
    static const char *const names[] = {"main",   "first",  "second",     "third",
                                        "jumper", "target", "[guest plt]"};

    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        profile_add_method(&profile, &(struct profile_method){.name = profile_intern(&profile, names[i]),
                                                              .tags = profile_intern(&profile, "emulated"),
                                                              .file_address = (i + 1UL) * FUNCTION_BYTES});
}

/* main jumps to either of two handlers, and the second jumps on to a third. */
static void add_interpreter(void)
{
    begin(MAIN, 1, 1);
    add_site(JUMPER, 1);
    add_site(TARGET, 1);
    add_block(8, 1, 2);
    add_site(FIRST_HANDLER, 1);
    add_site(SECOND_HANDLER, 1);
    end();
    begin(FIRST_HANDLER, 2, 1);
    end();
    begin(SECOND_HANDLER, 3, 1);
    add_site(THIRD_HANDLER, 1);
    end();
    begin(THIRD_HANDLER, 500, 1);
    end();
}

struct jump {
    iprof_isa isa;
    uint32_t size;
    uint8_t bytes[4];
};

/* jumper ends with a jump to the second block of target. */
static void add_jumper(const struct jump *jump)
{
    begin(JUMPER, 1, 1);
    assert_true(array_append(&profile.code_bytes, jump->bytes, jump->size));
    assert_true(array_push(&profile.codes,
                           (struct profile_code){profile.blocks.count - 1, jump->isa, 0, {0, jump->size}}));
    end();
    begin(TARGET, 1, 1);
    add_block(4, 20, 2);
    end();
}

static void check_bounds(const struct jump *jump)
{
    struct callgraph graph;
    struct error error;

    add_methods();
    add_interpreter();
    add_jumper(jump);
    begin(STUBS, 1, 1000);
    shape.flags = SHAPE_FRAGMENT;
    end();
    if (!build_call_graph(&graph, &profile, &error))
        abort();
    assert_int_equal(graph.nodes[THIRD_HANDLER].dominator, MAIN);
    assert_int_equal(callgraph_bounds(&graph, SECOND_HANDLER, 0).low, 3);
    assert_int_equal(callgraph_bounds(&graph, SECOND_HANDLER, 0).high,
                     3 + 500 + 1 + 2); /* One stub, bound. */
    assert_int_equal(callgraph_bounds(&graph, FIRST_HANDLER, 0).high, 2);
    assert_int_equal(callgraph_bounds(&graph, JUMPER, 0).low, 1);
    assert_int_equal(callgraph_bounds(&graph, JUMPER, 0).high, 1 + 41);
    callgraph_free(&graph);
    profile_free(&profile);
}

static void bounds_allow_for_stubs_and_jumps(void **state)
{
    enum {
        DISTANCE = FUNCTION_BYTES + 4
    };

    (void)state;
    check_bounds(&(struct jump){IPROF_ISA_X86_64, 2, {0xeb, DISTANCE - 2}});
    check_bounds(&(struct jump){IPROF_ISA_AARCH64, 4, {DISTANCE / 4, 0, 0, 0x14}});
    check_bounds(&(struct jump){IPROF_ISA_ARM, 4, {(DISTANCE - 8) / 4, 0, 0, 0xea}});
    check_bounds(&(struct jump){IPROF_ISA_THUMB, 2, {(DISTANCE - 4) / 2, 0xe0}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(bounds_allow_for_stubs_and_jumps)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
