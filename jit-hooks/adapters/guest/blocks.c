/* Registers a guest's blocks as an emulator meets them, and counts the calls between its functions. */
#include "jit-hooks/adapters/guest/blocks.h"

#include "export/base/hash.h"

#include <iprof/calls.h>
#include <iprof/code.h>

struct block no_block = {.branch = BRANCH_RETURN};

/* ---- Registration, under the guest's lock ---- */

static iprof_method_id begin_compilation(const struct guest_function *function)
{
    iprof_method_id method = iprof_method_register(function->name);

    iprof_method_set_module(method, function->module);
    iprof_method_set_file_address(method, function->address);
    return method;
}

static void register_block(struct block *block)
{
    iprof_method_id method = begin_compilation(block->function);

    if (block->role != ROLE_ENTRY)
        iprof_method_set_fragment(method);
    block->compilation = method;
    block->id = iprof_block_register(method, block->instructions);
    iprof_block_set_offset(block->id, block->offset);
    if (block->isa != ISA_OTHER && block->size)
        iprof_block_add_code(block->id, block->isa, block->address, block->bytes, block->size);
}

/* A registered copy of `model`, or NULL. */
static struct block *add_block(struct guest *guest, const struct block *model, const uint8_t *bytes)
{
    struct block *block = malloc(sizeof *block + model->size);

    if (!block || !array_reserve(&guest->blocks, 1)) {
        iprof_mark_inexact("Memory ran out, so some of the guest's code was not counted.");
        free(block);
        return NULL;
    }
    memcpy(block, model, sizeof *block);
    memcpy(block->bytes, bytes, model->size);
    register_block(block);
    if (!block->id) {
        free(block);
        return NULL;
    }
    return guest->blocks.at[guest->blocks.count++] = block;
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

static void describe(struct block *block, const struct guest_piece *piece)
{
    const struct guest_instruction *first = piece->instructions, *last = first + piece->count - 1;
    struct control_effect ending = decode(piece->isa, last);

    if ((ending.branch == BRANCH_CALL || ending.branch == BRANCH_JUMP) &&
        image_find(piece->image, ending.target - piece->bias).function->kind == FUNCTION_STUBS)
        ending.branch = BRANCH_INDIRECT;
    *block = (struct block){
        .function = piece->function,
        .address = first->address,
        .target = ending.target,
        .offset = (uint32_t)(first->address - piece->bias - piece->function->address),
        .size = (uint32_t)(last->bytes + last->size - first->bytes),
        .instructions = piece->count,
        .role = (uint8_t)role_of(piece->function, first->address - piece->bias),
        .branch = (uint8_t)ending.branch,
        .isa = (uint8_t)piece->isa,
        .stays = ending.branch == BRANCH_JUMP && is_within(piece, ending.target) &&
                 is_within(piece, last->address + last->size),
    };
}

static bool is_same_block(const struct block *known, const struct block *model, const uint8_t *bytes)
{
    return known->address == model->address && known->function == model->function &&
           known->isa == model->isa && known->instructions == model->instructions &&
           known->size == model->size && memcmp(known->bytes, bytes, model->size) == 0;
}

static struct block *find_or_add(struct guest *guest, const struct block *model, const uint8_t *bytes)
{
    uint64_t hash = hash_bytes(bytes, model->size, model->address);

    uint32_t index = lookup_find(&guest->index, hash, i, is_same_block(guest->blocks.at[i], model, bytes));

    if (index != NONE)
        return guest->blocks.at[index];

    struct block *block = add_block(guest, model, bytes);

    if (block) /* If this fails the block is registered again next time, and the two are summed. */
        lookup_add(&guest->index, hash, guest->blocks.count - 1);
    return block;
}

struct block *guest_block(struct guest *guest, const struct guest_piece *piece)
{
    struct block model;

    describe(&model, piece);
    pthread_mutex_lock(&guest->lock);

    struct block *block = find_or_add(guest, &model, piece->instructions->bytes);

    pthread_mutex_unlock(&guest->lock);
    return block;
}

void guest_free(struct guest *guest)
{
    array_each (block, &guest->blocks) {
        iprof_method_retire((*block)->compilation);
        free(*block);
    }
    array_free(&guest->blocks);
    lookup_free(&guest->index);
}

/* ---- What is registered when a block is first reached in some way ---- */

static iprof_method_id callee_of(struct guest *guest, struct guest_function *function)
{
    if (function->callee)
        return function->callee;
    pthread_mutex_lock(&guest->lock);
    if (!function->callee)
        function->callee = begin_compilation(function);
    pthread_mutex_unlock(&guest->lock);
    return function->callee;
}

/* A loop back to a function's first block is not a call, so it is counted in a copy that is not an entry. */
static struct block *loop_copy_of(struct guest *guest, struct block *entry)
{
    if (entry->loop_copy)
        return entry->loop_copy;
    pthread_mutex_lock(&guest->lock);
    if (!entry->loop_copy) {
        struct block model;

        memcpy(&model, entry, sizeof model);
        model.role = ROLE_INNER;
        model.site = 0;
        model.callee = NULL;

        struct block *copy = add_block(guest, &model, entry->bytes);

        entry->loop_copy = copy ? copy : entry;
    }
    pthread_mutex_unlock(&guest->lock);
    return entry->loop_copy;
}

/* Gives a direct branch a counter of its own. Its target may be translated again, in another length. */
static void link_site(struct guest *guest, struct block *from, struct block *to)
{
    iprof_method_id callee = guest->arcs ? callee_of(guest, to->function) : 0;

    pthread_mutex_lock(&guest->lock);

    const struct block *earlier = from->callee;

    if (!earlier && callee)
        from->site = iprof_site_register(from->id, callee);
    if (!earlier || earlier->function == to->function)
        atomic_store_explicit(&from->callee, to, memory_order_release); /* Pairs with guest_count_entry(). */
    pthread_mutex_unlock(&guest->lock);
}

/* ---- How control reached what may be a function's entry ---- */

static bool branches_to(const struct block *from, const struct block *to)
{
    return (from->branch == BRANCH_CALL || from->branch == BRANCH_JUMP) && from->target == to->address;
}

/*
 * Whether `from` could have passed control to `to`. If not, a signal, an interrupt or a new thread began
 * there.
 */
static bool leads_to(const struct block *from, const struct block *to)
{
    if (from->branch == BRANCH_INDIRECT || from->branch == BRANCH_UNKNOWN)
        return !atomic_load_explicit(&to->handles_signals, memory_order_relaxed);
    return branches_to(from, to) || from->address + from->size == to->address;
}

void guest_resume(struct guest_cpu *cpu)
{
    cpu->last = cpu->depth ? cpu->interrupted[--cpu->depth % NESTED_INTERRUPTS] : &no_block;
}

/* The block that passed control to `entry`, perhaps before an interrupt; or NULL. */
static struct block *caller_of(struct guest_cpu *cpu, const struct block *entry)
{
    if (leads_to(cpu->last, entry))
        return cpu->last;
    if (!cpu->guest->signals && cpu->depth &&
        branches_to(cpu->interrupted[(cpu->depth - 1) % NESTED_INTERRUPTS], entry)) {
        guest_resume(cpu);
        return cpu->last;
    }
    if (!cpu->guest->signals || entry->handles_signals)
        cpu->interrupted[cpu->depth++ % NESTED_INTERRUPTS] = cpu->last;
    return NULL;
}

static void count_arc(struct guest_cpu *cpu, struct block *from, struct block *to)
{
    if (branches_to(from, to))
        link_site(cpu->guest, from, to);
    if (!cpu->guest->arcs)
        return;
    if (from->callee == to && from->site)
        cpu->counters[from->site]++;
    else
        iprof_call_indirect(from->id, callee_of(cpu->guest, to->function));
}

void guest_arrive(struct guest_cpu *cpu, struct block *block)
{
    struct block *from = cpu->last;

    if (block->role == ROLE_ENTRY || block->handles_signals)
        from = caller_of(cpu, block);
    else if (from->branch != BRANCH_INDIRECT && !branches_to(from, block))
        from = NULL;

    if (from && block->role == ROLE_ENTRY && from->function == block->function &&
        (from->branch == BRANCH_JUMP || from->branch == BRANCH_NONE))
        block = loop_copy_of(cpu->guest, block);
    else if (from)
        count_arc(cpu, from, block);
    guest_count_inner(cpu, block);
}
