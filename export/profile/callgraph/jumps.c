/*
 * An emulator records arrivals at a function's first byte. Assembly code also branches into the middle of
 * other functions: glibc's mempcpy() jumps into memcpy(), and Arm's remainder calls into its division. This
 * finds such branches in the machine code that ran.
 */
#include "export/base/decode.h"
#include "export/base/search.h"
#include "export/profile/callgraph/steps.h"

/* Where a shape's function begins. */
struct function_start {
    text_id module;
    uint64_t address;
    uint32_t shape;
};

typedef ARRAY(struct function_start) function_starts;

static int compare_starts(const void *left, const void *right)
{
    const struct function_start *a = left, *b = right;

    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->address, b->address);
}

/* A bit for each length in bytes that a direct jump or call can have. */
static unsigned jump_sizes(uint32_t isa)
{
    if (isa == IPROF_ISA_X86_64 || isa == IPROF_ISA_X86)
        return 1U << 2 | 1U << 5 | 1U << 6;
    return isa == IPROF_ISA_THUMB ? 1U << 2 | 1U << 4 : 1U << 4;
}

/* The method that ran a block at this place, other than at its own start; or NONE. */
static uint32_t method_around(const struct profile *profile, const function_starts *starts,
                              struct function_start place)
{
    uint32_t after = search_first(i, starts->count, compare_starts(&starts->at[i], &place) > 0);
    const struct function_start *start = after ? &starts->at[after - 1] : NULL;

    if (!start || start->module != place.module || start->address == place.address)
        return NONE;

    const struct profile_shape *shape = &profile->shapes.at[start->shape];
    const struct profile_block *blocks = profile->blocks.at + shape->blocks.first;
    uint64_t offset = place.address - start->address;
    uint32_t found =
        search_first(i, shape->blocks.count, blocks[i].offset != NONE && blocks[i].offset >= offset);

    return found < shape->blocks.count && blocks[found].offset == offset && blocks[found].runs ? shape->method
                                                                                               : NONE;
}

/*
 * Takes the code's last `size` bytes for an instruction. The end of a longer one can look like a jump. If
 * that finds a block, the false arc only widens the bounds.
 */
static bool add_jump(struct callgraph *graph, const struct profile *profile, const function_starts *starts,
                     const struct profile_code *code, uint32_t size)
{
    uint32_t from = profile_block_method(profile, code->block), before = code->bytes.count - size;
    const struct profile_method *method = &profile->methods.at[from];
    struct guest_instruction last = {method->file_address + (uint64_t)code->offset + before,
                                     profile->code_bytes.at + code->bytes.first + before, size};
    struct control_effect effect = decode_control(code->isa, &last);

    if ((effect.branch != BRANCH_JUMP && effect.branch != BRANCH_CALL) || !method->file_address)
        return true;

    uint32_t to = method_around(profile, starts, (struct function_start){method->module, effect.target, 0});

    return to == NONE || to == from || emulation_is_stub(profile, from) || emulation_is_stub(profile, to) ||
           array_push(&graph->arcs, (struct callgraph_arc){from, to, 0});
}

static bool add_jumps(struct callgraph *graph, const struct profile *profile, const function_starts *starts,
                      const struct profile_code *code)
{
    for (unsigned sizes = profile->blocks.at[code->block].runs ? jump_sizes(code->isa) : 0; sizes;
         sizes &= sizes - 1) {
        uint32_t size = (uint32_t)__builtin_ctz(sizes);

        if (size <= code->bytes.count && !add_jump(graph, profile, starts, code, size))
            return false;
    }
    return true;
}

bool jumps_add_arcs(struct callgraph *graph, const struct profile *profile)
{
    function_starts starts = {0};
    bool done = true;

    for (uint32_t shape = 0; done && shape < profile->shapes.count; shape++) {
        const struct profile_method *method = &profile->methods.at[profile->shapes.at[shape].method];

        done = array_push(&starts, (struct function_start){method->module, method->file_address, shape});
    }
    array_sort(&starts, compare_starts);
    array_each (code, &profile->codes)
        done = done && add_jumps(graph, profile, &starts, code);
    array_free(&starts);
    return done;
}
