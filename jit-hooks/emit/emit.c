/* Checks what a JIT asks for, and has its instruction set's emitter build it. */
#include "jit-hooks/emit/emitter.h"

#include "runtime/host/messages.h"
#include "runtime/registry/registry.h"
#include "runtime/threads/census.h"

#include <iprof/calls.h>
#include <stdatomic.h>

#define LARGEST_FRAME (1 << 30)

/* Bits 0 to 31 stand for the registers that were pinned. */
#define USED_AT_ALL (UINT64_C(1) << 32)
#define USED_WITHOUT_SIGNALS (UINT64_C(1) << 33)

/*
 * The forms of sequence that have been emitted for each instruction set. Only those forms are looked for in a
 * block's code, so a VM's own code that resembles another form is kept.
 */
static _Atomic uint64_t used[IPROF_ISA_AARCH64 + 1];

/* Likewise the words that IPROF_INDIRECT has gone through. Once this is full, any word passes for one. */
static _Atomic uint64_t used_words[16];

static uint64_t uses_of(const iprof_emit_options *options)
{
    return USED_AT_ALL | (options->no_signal_handlers ? USED_WITHOUT_SIGNALS : 0) |
           (options->addressing == IPROF_PINNED ? UINT64_C(1) << options->base_register : 0);
}

/* Whether the options' word is among the used ones. With `add`, it takes the first free place. */
static bool find_word(const iprof_emit_options *options, bool add)
{
    uint64_t word =
        (uint64_t)(uint32_t)options->base_offset << 32 | options->base_register << 8 | options->isa;

    for (size_t i = 0; options->addressing == IPROF_INDIRECT && i < COUNT_OF(used_words); i++) {
        uint64_t found = used_words[i];

        if (!found && (!add || atomic_compare_exchange_strong(&used_words[i], &found, word)))
            return add;
        if (found == word)
            break;
    }
    return true;
}

/* Relaxed: whoever hands the code over has already synchronised with the thread that wrote it. */
static bool was_used(const iprof_emit_options *options)
{
    return !(uses_of(options) & ~atomic_load_explicit(&used[options->isa], memory_order_relaxed)) &&
           find_word(options, false);
}

static void note_use(const struct request *request, enum counter_kind kind)
{
    const iprof_emit_options *options = &request->options;

    if (request->layout.clock && kind == COUNTER_BLOCK)
        ids_flag_counter(request->id, COUNTER_SIZE_IS_EMITTED);
    if (request->id == NO_COUNTER && !request->stack.method)
        census_note_thread_check();
    else if (request->id != NO_COUNTER && options->addressing == IPROF_GS)
        census_note_gs_code();
    if (was_used(options))
        return;
    atomic_fetch_or_explicit(&used[options->isa], uses_of(options), memory_order_relaxed);
    find_word(options, true);
}

static const struct emitter *emitter_for(iprof_isa isa)
{
    return isa == IPROF_ISA_X86_64 ? &x86_64_emitter : isa == IPROF_ISA_AARCH64 ? &aarch64_emitter : NULL;
}

const struct emitter *emitter_in_use(iprof_isa isa)
{
    const struct emitter *emitter = emitter_for(isa);

    return emitter && atomic_load_explicit(&used[isa], memory_order_relaxed) ? emitter : NULL;
}

/* Fields that the caller does not know stay zero, and those that we do not know must be zero. */
static bool copy_options(iprof_emit_options *copy, const iprof_emit_options *given)
{
    if (given->size < offsetof(iprof_emit_options, base_offset) || given->size > 4096)
        return false;
    for (size_t at = sizeof *copy; at < given->size; at++)
        if (((const uint8_t *)given)[at])
            return false;
    memcpy(copy, given, MIN(given->size, sizeof *copy));
    return true;
}

static iprof_status resolve_registers(iprof_emit_options *options, const struct emitter *emitter)
{
    if (!options->scratch_registers)
        options->scratch_registers = emitter->default_scratches;
    if (options->scratch_registers & ~emitter->scratches)
        return IPROF_INVALID;
    if (!has_base_register(options))
        return IPROF_OK;
    if (options->addressing == IPROF_INDIRECT && options->isa == IPROF_ISA_AARCH64 &&
        options->base_offset % 8)
        return IPROF_INVALID;
    if (options->base_register > 31 || !(emitter->bases >> options->base_register & 1))
        return IPROF_INVALID;
    options->scratch_registers &= ~(1U << options->base_register);
    return IPROF_OK;
}

/* Fills in the defaults, and refuses what no emitter could do. */
static iprof_status resolve_options(struct request *request)
{
    iprof_emit_options *options = &request->options;

    if ((uint32_t)options->isa > IPROF_ISA_AARCH64 || (uint32_t)options->addressing > IPROF_INDIRECT)
        return IPROF_INVALID;
    if (options->isa == IPROF_ISA_HOST)
        options->isa = HOST_ISA;
    if (!emitter_for(options->isa) || (options->isa != HOST_ISA && !has_base_register(options)))
        return IPROF_UNSUPPORTED;
    if (options->addressing == IPROF_GS && !request->layout.gs)
        return options->isa == IPROF_ISA_X86_64 ? IPROF_INVALID : IPROF_UNSUPPORTED;
    return resolve_registers(options, emitter_for(options->isa));
}

static iprof_status build(struct sequence *out, struct request *request, struct counter_info counter)
{
    const struct emitter *emitter = emitter_for(request->options.isa);

    out->size = 0;
    if (request->id == NO_COUNTER && request->options.isa != HOST_ISA)
        return IPROF_UNSUPPORTED;
    if (request->stack.frame < -LARGEST_FRAME || request->stack.frame > LARGEST_FRAME)
        return IPROF_INVALID;
    if (request->id == NO_COUNTER)
        return (request->stack.method ? emitter->stack_hook : emitter->thread_check)(out, request);
    if (counter.kind != COUNTER_STAT)
        request->amount = 1;
    if (request->amount > INT32_MAX)
        return IPROF_INVALID;
    request->instructions = request->layout.clock ? counter.instructions : 0;
    return emitter->count(out, request);
}

/* COUNTER_UNUSED asks for a sequence that has no counter. */
static int emit(void *code, size_t room, enum counter_kind kind, struct request request,
                const iprof_emit_options *options)
{
    struct sequence sequence;

    request.layout.size = sizeof request.layout;

    iprof_status status = iprof_layout_get(&request.layout);

    if (status != IPROF_OK)
        return status == IPROF_OFF ? 0 : status;
    if (options && !copy_options(&request.options, options))
        return IPROF_INVALID;
    status = resolve_options(&request);
    if (status != IPROF_OK || (request.id == 0 && kind != COUNTER_UNUSED))
        return status;

    struct counter_info counter = ids_counter(request.id);

    status = counter.kind == kind ? build(&sequence, &request, counter) : IPROF_INVALID;
    if (counter.kind != kind)
        host_reject("an emitter");
    if (status != IPROF_OK)
        return status;
    if (code && sequence.size <= room) {
        memcpy(code, sequence.bytes, sequence.size);
        note_use(&request, kind);
    }
    return (int)sequence.size;
}

size_t emitter_recognize(iprof_isa isa, const iprof_layout *layout, const uint8_t *bytes, size_t size)
{
    struct request request = {.options.isa = isa, .layout = *layout};
    struct sequence sequence;

    if (!emitter_for(isa)->guess(bytes, &request) || resolve_options(&request) != IPROF_OK ||
        !was_used(&request.options))
        return 0;

    struct counter_info counter = ids_counter(request.id);

    if (request.id != NO_COUNTER && counter.kind == COUNTER_UNUSED)
        return 0;
    if (build(&sequence, &request, counter) != IPROF_OK || sequence.size > size)
        return 0;
    return memcmp(bytes, sequence.bytes, sequence.size) == 0 ? sequence.size : 0;
}

int iprof_emit_block_enter(void *code, size_t room, iprof_block_id block, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_BLOCK, (struct request){.id = block}, options);
}

int iprof_emit_site_call(void *code, size_t room, iprof_site_id site, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_SITE, (struct request){.id = site}, options);
}

int iprof_emit_exit_take(void *code, size_t room, iprof_exit_id exit, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_EXIT, (struct request){.id = exit}, options);
}

int iprof_emit_edge_take(void *code, size_t room, iprof_edge_id edge, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_EDGE, (struct request){.id = edge}, options);
}

int iprof_emit_stat_add(void *code, size_t room, iprof_stat_id stat, uint32_t amount,
                        const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_STAT, (struct request){.id = stat, .amount = amount}, options);
}

int iprof_emit_thread_check(void *code, size_t room, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_UNUSED, (struct request){.id = NO_COUNTER}, options);
}

static int emit_stack_hook(void *code, size_t room, struct stack_request stack,
                           const iprof_emit_options *options)
{
    return stack.method && iprof_calls_enabled()
               ? emit(code, room, COUNTER_UNUSED, (struct request){.stack = stack}, options)
               : 0;
}

int iprof_emit_method_enter(void *code, size_t room, iprof_method_id method, int32_t frame_offset,
                            const iprof_emit_options *options)
{
    if (method && !(ids_callee(method) & IDENTITY_BIT) && !registry_is_helper(method)) {
        host_reject("an emitter");
        return IPROF_INVALID;
    }
    return emit_stack_hook(code, room, (struct stack_request){method, frame_offset}, options);
}

int iprof_emit_method_leave(void *code, size_t room, int32_t frame_offset, const iprof_emit_options *options)
{
    return emit_stack_hook(code, room, (struct stack_request){STACK_LEAVE, frame_offset}, options);
}

int iprof_emit_method_resume(void *code, size_t room, int32_t frame_offset, const iprof_emit_options *options)
{
    return emit_stack_hook(code, room, (struct stack_request){STACK_RESUME, frame_offset}, options);
}

size_t iprof_emit_piece(const void *rest, size_t size_bytes, iprof_isa isa)
{
    const struct emitter *emitter = emitter_for(isa == IPROF_ISA_HOST ? HOST_ISA : isa);
    uint8_t padded[MOST_INSTRUCTION_BYTES] = {0};

    if (!emitter || !rest)
        return 0;
    memcpy(padded, rest, MIN(size_bytes, sizeof padded));
    return MIN(emitter->instruction_size(padded), size_bytes);
}
