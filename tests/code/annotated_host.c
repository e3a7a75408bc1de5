/* Describes a few methods with different things given, and counts as if they had run. */
#include <iprof/code.h>

static void enter(iprof_block_id block, int times)
{
    while (times--)
        iprof_block_enter(block);
}

static void take(iprof_edge_id edge, int times)
{
    while (times--)
        iprof_edge_take(edge);
}

static iprof_block_id add_block(iprof_method_id method, uint32_t instructions, uint32_t line, int runs)
{
    iprof_block_id block = iprof_block_register(method, instructions);

    iprof_block_set_line(block, line);
    enter(block, runs);
    return block;
}

static iprof_method_id add_method(const char *name, const char *tier, const char *source)
{
    iprof_method_id method = iprof_method_register(name);

    iprof_method_set_tier(method, tier);
    iprof_method_set_source(method, source);
    return method;
}

/* Code and lines, but no edges. */
static void add_loop(void)
{
    static const uint8_t code[] = {
        0x85, 0xff, 0x78, 0x05, /* test edi, edi; js 9 */
        0xff, 0xcf, 0x75, 0xfc, /* dec edi; jne 4 */
        0xc3,                   /* ret */
        0x06,                   /* No instruction. */
    };
    iprof_method_id loop = add_method("loop", "", "/elsewhere/src/program.txt");

    iprof_block_add_code(add_block(loop, 1, 1, 10), IPROF_ISA_X86_64, 0x1000, code, 4);
    iprof_block_add_code(add_block(loop, 1, 2, 1000), IPROF_ISA_X86_64, 0x1004, code + 4, 4);
    iprof_block_add_code(add_block(loop, 1, 3, 10), IPROF_ISA_X86_64, 0x1008, code + 8, 1);
    iprof_block_add_code(add_block(loop, 1, 4, 0), IPROF_ISA_X86_64, 0x1009, code + 9, 1);
}

/* As a simulator does: one compilation for each block, in the order that they first ran. */
static void add_guest(void)
{
    static const uint8_t code[] = {0x74, 0x01, 0x90, 0xc3}; /* je 3; nop; ret */
    static const struct {
        uint32_t offset, size;
        int runs;
    } blocks[] = {{0, 2, 4}, {3, 1, 3}, {2, 2, 1}};

    for (int n = 0; n < 3; n++) {
        iprof_method_id guest = iprof_method_register("guest");

        if (blocks[n].offset)
            iprof_method_set_fragment(guest);

        iprof_block_id block = add_block(guest, 1, 0, blocks[n].runs);

        iprof_block_set_offset(block, blocks[n].offset);
        iprof_block_add_code(block, IPROF_ISA_X86_64, 0x2000 + blocks[n].offset, code + blocks[n].offset,
                             blocks[n].size);
    }
}

/* Opcodes, lines and edges, but no code. */
static void add_walk(void)
{
    iprof_method_id cursor = add_method("walk", "", "program.txt");
    iprof_opcode_id opcodes[] = {iprof_opcode_register("check"), iprof_opcode_register("new")};
    iprof_block_id top = add_block(cursor, 2, 1, 100), left = add_block(cursor, 1, 2, 60),
                   right = add_block(cursor, 1, 4, 30);
    iprof_exit_id trap = iprof_exit_register(top, 1);

    iprof_block_set_opcodes(top, opcodes, 2);
    iprof_block_always_calls(top, 1, iprof_helper_register("allocate"));
    take(iprof_edge_register(top, left), 60);
    take(iprof_edge_register(top, right), 30);
    for (int n = 0; n < 10; n++)
        iprof_exit_take(trap);
}

static void add_hostile(void)
{
    const char *name = "evil\033[2J\"]; x -> y [label=\"\\N\n";
    iprof_opcode_id opcode = iprof_opcode_register(name);
    iprof_block_id block = add_block(add_method(name, name, "pipe"), 1, 1, 1);

    iprof_block_set_opcodes(block, &opcode, 1);
    iprof_block_always_calls(block, 0, iprof_helper_register(name));
}

int main(void)
{
    iprof_set_unit("bytecode");
    add_loop();
    add_guest();
    add_walk();
    add_hostile();
    add_block(add_method("twin", "baseline", ""), 1, 0, 1);
    add_block(add_method("twin", "optimised", ""), 1, 0, 1);
    return 0;
}
