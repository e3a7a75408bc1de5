/* Unicorn's block hook gives only an address and a size. This turns them into instructions and blocks. */
#include "jit-hooks/adapters/unicorn/engine.h"

#include "export/base/hash.h"

struct translation_block no_run = {.size = NONE};

/* The instructions from `first` that are in one function, short of `end`. */
static struct guest_piece piece_of(struct engine *engine, const struct translation_block *run, uint32_t first,
                                   uint32_t end)
{
    const struct guest_instruction *start = &run->instructions[first];
    struct guest_piece piece = {
        .image = &engine->anonymous, .isa = run->isa, .instructions = start, .count = 1};

    array_each (loaded, &engine->images)
        if (image_segment_at(loaded->image, start->address - loaded->bias))
            piece.image = loaded->image, piece.bias = loaded->bias;

    struct image_range range = image_find(piece.image, start->address - piece.bias);

    piece.function = range.function;
    while (first + piece.count < end && start[piece.count].address - piece.bias < range.end)
        piece.count++;
    return piece;
}

void runs_count(struct engine *engine, const struct translation_block *run, uint32_t executed)
{
    if (run->block && executed == run->count) {
        guest_count(&engine->cpu, run->block);
        return;
    }
    for (uint32_t first = 0; first < executed;) {
        struct guest_piece piece = piece_of(engine, run, first, executed);
        struct block *block = guest_block(&engine->guest, &piece);

        if (block)
            guest_count(&engine->cpu, block);
        first += piece.count;
    }
}

/*
 * Checks our count of instructions against Unicorn's. Bytes that we cannot decode are usually one undefined
 * instruction, which ends the run.
 */
static void check_count(struct engine *engine, const struct translation_block *run, uint32_t count)
{
    uc_tb tb = {0};

    if (uc_ctl_request_cache(engine->uc, run->address, &tb) != UC_ERR_OK || tb.icount != count)
        iprof_mark_inexact("Some of the guest's instructions could not be decoded, so too few are counted.");
}

/*
 * Splits the run into instructions. Unicorn's own count will not do, because it includes the instruction at
 * which emulation is told to end.
 */
static uint32_t split(struct engine *engine, struct translation_block *run, const uint8_t *bytes,
                      uint8_t *sizes)
{
    uint32_t count = 0;

    for (uint32_t at = 0; at < run->size; at += sizes[count++]) {
        uint32_t rest = run->size - at, size = machine_instruction_size(engine, run->isa, bytes + at, rest);

        sizes[count] = (uint8_t)(size ? size : MIN(rest, 15));
        if (!size)
            check_count(engine, run, count + 1);
    }
    return count;
}

/* `bytes` holds the code, followed by as much room again for the instructions' sizes. */
static struct translation_block *make_run(struct engine *engine, struct translation_block *model,
                                          uint8_t *bytes)
{
    uint8_t *sizes = bytes + model->size;

    model->count = split(engine, model, bytes, sizes);

    struct translation_block *run =
        malloc(sizeof *run + model->count * sizeof *run->instructions + model->size);

    if (!run)
        return NULL;
    *run = *model;
    bytes = memcpy(&run->instructions[run->count], bytes, run->size);
    for (uint32_t i = 0, at = 0; i < run->count; at += sizes[i++])
        run->instructions[i] = (struct guest_instruction){run->address + at, bytes + at, sizes[i]};

    struct guest_piece piece = piece_of(engine, run, 0, run->count);

    run->block = piece.count == run->count ? guest_block(&engine->guest, &piece) : NULL;
    return run;
}

static struct translation_block *read_run(struct engine *engine, uint64_t address, uint32_t size)
{
    uint8_t *bytes = malloc(2 * (size_t)size);
    struct translation_block model = {.address = address, .size = size, .isa = machine_isa(engine)},
                             *run = NULL;

    if (bytes && uc_mem_read(engine->uc, address, bytes, size) == UC_ERR_OK)
        run = make_run(engine, &model, bytes);
    free(bytes);
    return run;
}

static uint64_t hash_of(uint64_t address, uint32_t size)
{
    return hash_bytes(&address, sizeof address, size);
}

static uint32_t index_of(const struct engine *engine, uint64_t address, uint32_t size)
{
    return lookup_find(&engine->index, hash_of(address, size), i,
                       engine->runs.at[i]->address == address && engine->runs.at[i]->size == size);
}

static bool same_code(const struct translation_block *a, const struct translation_block *b)
{
    return a->isa == b->isa && memcmp(a->instructions->bytes, b->instructions->bytes, a->size) == 0;
}

/*
 * Stores the run, in place of any older one at `index`. The older one is not freed, because an outer
 * uc_emu_start() may still be using it.
 */
static struct translation_block *keep(struct engine *engine, struct translation_block *run, uint32_t index,
                                      uint64_t hash)
{
    struct translation_block *older = index == NONE ? NULL : engine->runs.at[index];

    if (older && same_code(older, run)) {
        free(run);
        older->stale = false;
        return older;
    }
    if (!array_reserve(&engine->runs, 1) ||
        (!older && !lookup_add(&engine->index, hash, engine->runs.count))) {
        free(run);
        return NULL;
    }
    engine->runs.at[engine->runs.count++] = older ? older : run;
    if (older)
        engine->runs.at[index] = run;
    return run;
}

struct translation_block *runs_find(struct engine *engine, uint64_t address, uint32_t size)
{
    if (!size)
        return &no_run;

    uint32_t index = index_of(engine, address, size);
    struct translation_block *run = index == NONE ? NULL : engine->runs.at[index];

    if (!run || run->stale) {
        run = read_run(engine, address, size);
        run = run ? keep(engine, run, index, hash_of(address, size)) : NULL;
    }
    if (!run) {
        iprof_mark_inexact("Some of the guest's code could not be read, so it was not counted.");
        return &no_run;
    }
    return *runs_recent(engine, address) = run;
}

void runs_forget(struct engine *engine, uint64_t address, uint32_t size)
{
    uint32_t index = index_of(engine, address, size);

    if (index != NONE)
        engine->runs.at[index]->stale = true;
    *runs_recent(engine, address) = &no_run;
}
