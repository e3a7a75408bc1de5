/* Checks what a JIT asks for, and has its instruction set's emitter build it. */
#include "jit-hooks/emit/emitter.h"

#include "runtime/host/messages.h"
#include "runtime/registry/registry.h"
#include "runtime/threads/census.h"

#include <stdatomic.h>

/* Bits 0 to 31 stand for the registers that were pinned. */
#define USED_AT_ALL (UINT64_C(1) << 32)
#define USED_WITHOUT_SIGNALS (UINT64_C(1) << 33)

/*
 * The forms of sequence that have been emitted for each instruction set. Only those forms are looked for in a
 * block's code, so a VM's own code that resembles another form is kept.
 */
static _Atomic uint64_t used[IPROF_ISA_AARCH64 + 1];

static uint64_t uses_of(const iprof_emit_options *options)
{
    return USED_AT_ALL | (options->no_signal_handlers ? USED_WITHOUT_SIGNALS : 0) |
           (options->addressing == IPROF_PINNED ? UINT64_C(1) << options->base_register : 0);
}

/* Relaxed: whoever hands the code over has already synchronised with the thread that wrote it. */
static bool was_used(const iprof_emit_options *options)
{
    return !(uses_of(options) & ~atomic_load_explicit(&used[options->isa], memory_order_relaxed));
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

/* A newer caller's options are acceptable while the fields that we do not know are zero. */
static bool copy_options(iprof_emit_options *copy, const iprof_emit_options *given)
{
    if (given->size < sizeof *copy || given->size > 4096)
        return false;
    for (size_t at = sizeof *copy; at < given->size; at++)
        if (((const uint8_t *)given)[at])
            return false;
    *copy = *given;
    return true;
}

static iprof_status resolve_registers(iprof_emit_options *options, const struct emitter *emitter)
{
    if (!options->scratch_registers)
        options->scratch_registers = emitter->default_scratches;
    if (options->scratch_registers & ~emitter->scratches)
        return IPROF_INVALID;
    if (options->addressing != IPROF_PINNED)
        return IPROF_OK;
    if (options->base_register > 31 || !(emitter->bases >> options->base_register & 1))
        return IPROF_INVALID;
    options->scratch_registers &= ~(1U << options->base_register);
    return IPROF_OK;
}

/* Fills in the defaults, and refuses what no emitter could do. */
static iprof_status resolve_options(struct request *request)
{
    iprof_emit_options *options = &request->options;

    if ((uint32_t)options->isa > IPROF_ISA_AARCH64 || (uint32_t)options->addressing > IPROF_GS)
        return IPROF_INVALID;
    if (options->isa == IPROF_ISA_HOST)
        options->isa = HOST_ISA;
    if (!emitter_for(options->isa) || (options->isa != HOST_ISA && options->addressing != IPROF_PINNED))
        return IPROF_UNSUPPORTED;
    if (options->addressing == IPROF_GS && !request->layout.gs)
        return options->isa == IPROF_ISA_X86_64 ? IPROF_INVALID : IPROF_UNSUPPORTED;
    return resolve_registers(options, emitter_for(options->isa));
}

static iprof_status build(struct sequence *out, struct request *request, struct counter_info counter)
{
    const struct emitter *emitter = emitter_for(request->options.isa);

    out->size = 0;
    if (request->id == THREAD_CHECK)
        return request->options.isa == HOST_ISA ? emitter->thread_check(out, request) : IPROF_UNSUPPORTED;
    request->instructions = request->layout.clock ? counter.instructions : 0;
    return emitter->count(out, request);
}

/* COUNTER_UNUSED asks for the thread check. */
static int emit(void *code, size_t room, enum counter_kind kind, uint32_t id,
                const iprof_emit_options *options)
{
    struct request request = {.layout.size = sizeof request.layout, .id = id};
    struct sequence sequence;
    iprof_status status = iprof_layout_get(&request.layout);

    if (status != IPROF_OK)
        return status == IPROF_OFF ? 0 : status;
    if (options && !copy_options(&request.options, options))
        return IPROF_INVALID;
    status = resolve_options(&request);
    if (status != IPROF_OK || (id == 0 && kind != COUNTER_UNUSED))
        return status;

    struct counter_info counter = ids_counter(id);

    status = counter.kind == kind ? build(&sequence, &request, counter) : IPROF_INVALID;
    if (counter.kind != kind)
        host_reject("an emitter");
    if (status != IPROF_OK)
        return status;
    if (code && sequence.size <= room) {
        memcpy(code, sequence.bytes, sequence.size);
        if (request.layout.clock && kind == COUNTER_BLOCK)
            ids_flag_counter(id, COUNTER_SIZE_IS_EMITTED);
        if (id == THREAD_CHECK)
            census_note_thread_check();
        else if (request.options.addressing == IPROF_GS)
            census_note_gs_code();
        if (!was_used(&request.options))
            atomic_fetch_or_explicit(&used[request.options.isa], uses_of(&request.options),
                                     memory_order_relaxed);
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

    if (request.id != THREAD_CHECK && counter.kind == COUNTER_UNUSED)
        return 0;
    if (build(&sequence, &request, counter) != IPROF_OK || sequence.size > size)
        return 0;
    return memcmp(bytes, sequence.bytes, sequence.size) == 0 ? sequence.size : 0;
}

int iprof_emit_block_enter(void *code, size_t room, iprof_block_id block, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_BLOCK, block, options);
}

int iprof_emit_site_call(void *code, size_t room, iprof_site_id site, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_SITE, site, options);
}

int iprof_emit_exit_take(void *code, size_t room, iprof_exit_id exit, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_EXIT, exit, options);
}

int iprof_emit_edge_take(void *code, size_t room, iprof_edge_id edge, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_EDGE, edge, options);
}

int iprof_emit_thread_check(void *code, size_t room, const iprof_emit_options *options)
{
    return emit(code, room, COUNTER_UNUSED, THREAD_CHECK, options);
}
