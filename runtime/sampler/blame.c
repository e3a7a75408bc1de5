#include "runtime/sampler/blame.h"

#include "runtime/registry/registry.h"
#include "runtime/sampler/code_map.h"
#include "runtime/sampler/symbols.h"
#include "runtime/sampler/unwinder.h"
#include "runtime/threads/threads.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

/* A thread saves up the steps that its samples did not need, so that deep stacks cost little on average. */
enum {
    STEPS_PER_SAMPLE = 24,
    MOST_STEPS = 512
};

static char program_path[OBJECT_PIECE_BYTES * OBJECT_MOST_PIECES];
static _Atomic bool interpreter_known;

struct sample_search {
    uint32_t generated; /* A block, a method or CODE_INTERPRETER. */
    iprof_helper_id helper;
    uintptr_t last_native;
    uint32_t *steps;
};

void blame_prepare(void)
{
    (void)!readlink("/proc/self/exe", program_path, sizeof program_path - 1);
}

void blame_expect_interpreter(void)
{
    interpreter_known = true;
}

/* Of helpers that call each other, the outermost is the one that generated code called. */
static bool visit(uintptr_t address, void *state)
{
    struct sample_search *search = state;
    uint32_t id = code_map_find(address);

    if (id && ID_CLASS(id) != ID_HELPER) {
        search->generated = id;
        return false;
    }
    search->helper = id ? id : search->helper;
    search->last_native = address;
    return *search->steps && --*search->steps;
}

/* A compiled block that counts through the C hook is not running unless its code is. */
static iprof_block_id interpreted_block(void)
{
    iprof_block_id block = iprof_this_thread.block;
    struct counter_info counter = ids_counter(block);

    return counter.kind == COUNTER_BLOCK && ids_is_live(counter.method) &&
                   !code_map_has_method(counter.method)
               ? block
               : 0;
}

/* The file may be unloaded, or the host dead, by the time that anyone reads the sample. */
__attribute__((no_sanitize("thread"))) static uint64_t name_native(struct iprof_context *context,
                                                                   uintptr_t address)
{
    const struct link_map *object = symbols_object_at(address);

    if (!object || address - object->l_addr > UINT32_MAX)
        return keyed_native(0, 0);

    const char *path = *object->l_name ? object->l_name : program_path;
    uint64_t pieces[OBJECT_MOST_PIECES];
    size_t count = 0;

    for (; *path && count < COUNT_OF(pieces); count++) {
        pieces[count] = (uint64_t)count << 8 * OBJECT_PIECE_BYTES;
        for (unsigned i = 0; i < OBJECT_PIECE_BYTES && *path; i++)
            pieces[count] |= (uint64_t)(uint8_t)*path++ << 8 * i;
    }

    uint32_t number = (uint32_t)(hash_bytes(pieces, count * sizeof *pieces, 0) % OBJECT_NUMBER_MASK) + 1;

    for (size_t i = 0; i < count; i++)
        keyed_get(context, WRITER_SAMPLER, TAG(KEYED_OBJECT_PATH, number), pieces[i]);
    return keyed_native(number, (uint32_t)(address - object->l_addr));
}

/* A helper that ends in memcpy() jumps there, so generated code seems to have called into a library. */
__attribute__((no_sanitize("thread"))) static bool may_follow_jump(uintptr_t address)
{
    const struct link_map *object = symbols_object_at(address);

    return object && *object->l_name && object != symbols_object_at((uintptr_t)may_follow_jump);
}

struct blame blame_sample(struct iprof_context *context, const ucontext_t *interrupted)
{
    uintptr_t address = unwinder_interrupted_address(interrupted);
    uint32_t *steps = &this_thread.own->sampling.steps;
    struct sample_search search = {.steps = steps};

    *steps = *steps + STEPS_PER_SAMPLE < MOST_STEPS ? *steps + STEPS_PER_SAMPLE : MOST_STEPS;

    bool saw_whole_stack = visit(address, &search) && unwinder_walk(interrupted, visit, &search);

    if (search.generated) {
        uint64_t from =
            search.generated == CODE_INTERPRETER ? interpreted_block() : ids_callee(search.generated);

        if (search.helper || (from && !search.last_native))
            return (struct blame){from, search.helper};
        return (struct blame){from, name_native(context, address) |
                                        (may_follow_jump(search.last_native) ? NATIVE_JUMPED_BIT : 0)};
    }

    iprof_block_id block = saw_whole_stack && interpreter_known ? 0 : interpreted_block();

    return (struct blame){block, block || search.helper ? search.helper : name_native(context, address)};
}
