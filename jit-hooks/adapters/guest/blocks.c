/* Registers a guest's blocks as an emulator meets them. */
#include "jit-hooks/adapters/guest/blocks.h"

#include "export/base/hash.h"
#include "jit-hooks/adapters/guest/lines.h"

#include <iprof/code.h>

struct block no_block = {.branch = BRANCH_RETURN};

/* ---- Registration, under the guest's lock ---- */

void *guest_allocate(struct guest *guest, size_t size)
{
    enum {
        CHUNK_BYTES = 256 << 10,
        ALIGNMENT = 32
    };

    size = roundup(size, (size_t)ALIGNMENT);
    if (size > guest->spare_bytes) {
        char *chunk = array_reserve(&guest->chunks, 1) ? aligned_alloc(ALIGNMENT, CHUNK_BYTES) : NULL;

        if (!chunk)
            return NULL;
        guest->chunks.at[guest->chunks.count++] = chunk;
        guest->spare_bytes = CHUNK_BYTES;
    }
    guest->spare_bytes -= size;
    return guest->chunks.at[guest->chunks.count - 1] + CHUNK_BYTES - guest->spare_bytes - size;
}

static iprof_method_id new_compilation(struct guest *guest, const struct guest_function *function)
{
    iprof_method_id method = iprof_method_register(function->name);

    iprof_method_set_unit(method, "machine");
    iprof_method_set_tags(method, "emulated");
    if (function->image) {
        iprof_method_set_module(method, function->image->path);
        iprof_method_set_file_address(method, function->address);
    }
    if (function->generated_bytes)
        iprof_method_set_bytecode_size(method, function->generated_bytes);
    (void)array_push(&guest->compilations, method); /* If this fails it is only never retired. */
    return method;
}

static iprof_method_id compilation_for_block(struct guest *guest, struct guest_function *function)
{
    if (!function->compilation) {
        function->compilation = new_compilation(guest, function);
        function->entries = iprof_block_register(function->compilation, 0);
        if (!guest->skips_lines)
            lines_describe_function(function);
    }
    if (!function_is_anonymous(function))
        return function->compilation;

    iprof_method_id own = new_compilation(guest, function); /* So that it can be named later. */

    iprof_method_set_fragment(own);
    return own;
}

static void register_block(struct guest *guest, struct block *block)
{
    block->id = iprof_block_register(compilation_for_block(guest, block->function), block->instructions);
    iprof_block_set_offset(block->id, block->offset);
    if (block->isa != ISA_OTHER && block->size)
        iprof_block_add_code(block->id, block->isa, block->offset, block->bytes, block->size);
    if (!guest->skips_lines)
        lines_describe_block(block->function, block->id, block->offset, block->bytes + block->size,
                             block->instructions);
}

static bool is_same_block(const struct block *a, const struct block *b)
{
    return a->address == b->address && a->function == b->function && a->isa == b->isa &&
           a->instructions == b->instructions && a->size == b->size &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

static struct block *find_or_add(struct guest *guest, const struct block *model)
{
    uint64_t hash = hash_bytes(model->bytes, model->size, model->address);
    uint32_t index = lookup_find(&guest->index, hash, i, is_same_block(guest->blocks.at[i], model));

    if (index != NONE)
        return guest->blocks.at[index];

    size_t size = offsetof(struct block, bytes) + model->size + model->instructions;
    struct block *block = array_reserve(&guest->blocks, 1) ? guest_allocate(guest, size) : NULL;

    if (!block)
        return guest_out_of_memory();
    memcpy(block, model, size);
    register_block(guest, block);
    if (!block->id)
        return NULL;
    lookup_add(&guest->index, hash,
               guest->blocks.count); /* If this fails, the next copy is summed with it. */
    return guest->blocks.at[guest->blocks.count++] = block;
}

/* ---- Making blocks ---- */

/* Takes a new block, or NULL if memory ran out. Returns the registered one that is like it. */
static struct block *keep(struct guest *guest, struct block *block)
{
    if (!block)
        return guest_out_of_memory();
    pthread_mutex_lock(&guest->lock);

    struct block *kept = find_or_add(guest, block);

    pthread_mutex_unlock(&guest->lock);
    free(block);
    return kept;
}

/* The caller fills in its instructions' sizes, and how it ends. */
static struct block *new_block(uint64_t address, iprof_isa isa, const uint8_t *bytes, size_t size,
                               uint32_t instructions)
{
    struct block *block = calloc(1, MAX(sizeof *block, offsetof(struct block, bytes) + size + instructions));

    if (!block)
        return NULL;
    block->address = address;
    block->isa = (uint8_t)isa;
    block->size = (uint16_t)size;
    block->instructions = (uint16_t)instructions;
    memcpy(block->bytes, bytes, size);
    return block;
}

static enum block_role role_of(const struct guest_function *function, uint64_t file_address)
{
    if (function->kind == FUNCTION_NAMED)
        return file_address == function->address ? ROLE_ENTRY : ROLE_INNER;
    return function->kind == FUNCTION_STUBS ? ROLE_STUB : ROLE_UNNAMED;
}

/* Whether the address is in the piece's function, other than at its entry. */
static bool is_within(const struct guest_piece *piece, uint64_t address)
{
    uint64_t file_address = address - piece->bias;

    return image_find(piece->image, file_address).function == piece->function &&
           role_of(piece->function, file_address) != ROLE_ENTRY;
}

static void place(struct block *block, struct guest_function *function, uint64_t file_address)
{
    block->function = function;
    block->offset = (uint32_t)(file_address - function->address);
    block->role = (uint8_t)role_of(function, file_address);
}

/* A function that a call revealed may have run as part of its neighbour. */
static bool has_always_been_entry(struct image *image, uint64_t file_address)
{
    const struct guest_function *function = image_find(image, file_address).function;

    return role_of(function, file_address) == ROLE_ENTRY && !function->open_ended &&
           !function->generated_bytes;
}

static void describe_ending(struct block *block, const struct guest_piece *piece)
{
    struct control_effect ending = decode_control(piece->isa, &piece->instructions[piece->count - 1]);
    uint64_t next = block->address + block->size, target = ending.target - piece->bias;
    bool direct = ending.branch == BRANCH_CALL || ending.branch == BRANCH_JUMP;
    bool calls =
        ending.branch == BRANCH_CALL && ending.target != next; /* That is only a way to read the PC. */

    if (calls || (direct && image_find(piece->image, target).function != piece->function))
        image_note_call(piece->image, target);
    if (direct && image_find(piece->image, target).function->kind == FUNCTION_STUBS)
        ending.branch = BRANCH_INDIRECT;
    block->branch = (uint8_t)ending.branch;
    block->target = ending.target;
    block->links = ending.links;
    block->calls_entry = ending.branch == BRANCH_CALL && calls && has_always_been_entry(piece->image, target);
    block->stays = ending.branch == BRANCH_JUMP && is_within(piece, ending.target) && is_within(piece, next);
}

struct block *guest_block(struct guest *guest, const struct guest_piece *piece)
{
    const struct guest_instruction *first = piece->instructions, *last = first + piece->count - 1;
    size_t size = (size_t)(last->bytes + last->size - first->bytes);
    struct block *block = new_block(first->address, piece->isa, first->bytes, size, piece->count);

    if (block) {
        for (uint32_t i = 0; i < piece->count; i++)
            block->bytes[size + i] = (uint8_t)first[i].size;
        place(block, piece->function, first->address - piece->bias);
        describe_ending(block, piece);
    }
    return keep(guest, block);
}

static struct block *copy_start(const struct block *block, size_t size, uint32_t instructions)
{
    struct block *copy = new_block(block->address, block->isa, block->bytes, size, instructions);

    if (!copy)
        return NULL;
    memcpy(copy->bytes + size, block->bytes + block->size, instructions);
    copy->function = block->function;
    copy->offset = block->offset;
    copy->role = block->role;
    if (instructions == block->instructions) {
        copy->branch = block->branch;
        copy->target = block->target;
        copy->links = block->links;
    }
    return copy;
}

struct block *guest_block_until(struct guest *guest, const struct block *block, uint64_t address)
{
    const uint8_t *sizes = block->bytes + block->size;

    for (uint32_t i = 0, at = 0; i < block->instructions; at += sizes[i++])
        if (block->address + at == address)
            return keep(guest, copy_start(block, at + sizes[i], i + 1));
    return NULL;
}

struct block *guest_block_in(struct guest *guest, const struct block *block, struct guest_function *function)
{
    struct block *copy = copy_start(block, block->size, block->instructions);

    if (copy)
        place(copy, function, block->address);
    return keep(guest, copy);
}

void guest_free(struct guest *guest)
{
    array_each (compilation, &guest->compilations)
        iprof_method_retire(*compilation);
    array_each (chunk, &guest->chunks)
        free(*chunk);
    array_free(&guest->chunks);
    array_free(&guest->compilations);
    array_free(&guest->blocks);
    lookup_free(&guest->index);
}
