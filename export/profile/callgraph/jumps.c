/*
 * An emulator records arrivals at a function's first byte. Assembly code also jumps into the middle of other
 * functions, as glibc's mempcpy() does into memcpy(). This finds such jumps in the machine code that ran.
 */
#include "export/base/search.h"
#include "export/profile/callgraph/steps.h"

#include <iprof/emit.h>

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

static int32_t last_word(const uint8_t *end)
{
    return (int32_t)((uint32_t)end[-1] << 24 | (uint32_t)end[-2] << 16 | (uint32_t)end[-3] << 8 | end[-4]);
}

/*
 * How far from its end the code's last instruction jumps, or 0. On x86 the end of another instruction can
 * look like a jump. If that finds a block, the false arc only widens the bounds.
 */
static int64_t jump_distance(const struct profile *profile, const struct profile_code *code)
{
    const uint8_t *end = profile->code_bytes.at + code->bytes.first + code->bytes.count;
    uint32_t size = code->bytes.count;

    if (code->isa == IPROF_ISA_AARCH64)
        return size >= 4 && end[-1] >> 2 == 5 ? (int32_t)((uint32_t)last_word(end) << 6) / 16 - 4 : 0;
    if (code->isa != IPROF_ISA_X86_64 && code->isa != IPROF_ISA_X86)
        return 0;
    if ((size >= 5 && end[-5] == 0xe9) || (size >= 6 && end[-6] == 0x0f && end[-5] >> 4 == 8))
        return last_word(end);
    return size >= 2 && (end[-2] == 0xeb || end[-2] >> 4 == 7) ? (int8_t)end[-1] : 0;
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

static bool add_jump(struct callgraph *graph, const struct profile *profile, const function_starts *starts,
                     const struct profile_code *code)
{
    uint32_t from = profile_block_method(profile, code->block);
    const struct profile_method *method = &profile->methods.at[from];
    int64_t distance = jump_distance(profile, code);
    uint64_t target = method->file_address + (uint64_t)code->offset + code->bytes.count + (uint64_t)distance;

    if (!distance || !method->file_address || !profile->blocks.at[code->block].runs)
        return true;

    uint32_t to = method_around(profile, starts, (struct function_start){method->module, target, 0});

    return to == NONE || to == from || emulation_is_stub(profile, from) || emulation_is_stub(profile, to) ||
           array_push(&graph->arcs, (struct callgraph_arc){from, to, 0});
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
        done = done && add_jump(graph, profile, &starts, code);
    array_free(&starts);
    return done;
}
