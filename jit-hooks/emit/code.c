/*
 * iprof_block_add_code(): records a block's machine code without our own counting sequences. They are found
 * by content, because a JIT may copy its code after emitting it. A sequence is removed only if emitting it
 * again gives the very same bytes.
 */
#include <iprof/code.h>

#include "jit-hooks/emit/emitter.h"
#include "runtime/registry/registry.h"

/* The emitters' guesses read ahead freely, so the last bytes are looked at in a padded copy. */
static size_t sequence_size(iprof_isa isa, const iprof_layout *layout, const uint8_t *bytes, size_t size)
{
    if (size >= IPROF_EMIT_MAX_BYTES)
        return emitter_recognize(isa, layout, bytes, size);

    uint8_t padded[IPROF_EMIT_MAX_BYTES] = {0};

    return emitter_recognize(isa, layout, memcpy(padded, bytes, size), size);
}

/* Adds the piece before each sequence, and returns where the last piece starts. */
static size_t add_pieces(iprof_block_id block, iprof_isa isa, uint64_t address, const uint8_t *bytes,
                         size_t size)
{
    const struct emitter *emitter = emitter_in_use(isa);
    iprof_layout layout = {.size = sizeof layout};
    size_t piece = 0;

    if (!emitter || iprof_layout_get(&layout) != IPROF_OK)
        return 0;
    for (size_t at = 0; (at = emitter->skip(bytes, at, size)) < size;) {
        size_t ours = sequence_size(isa, &layout, bytes + at, size - at);

        if (ours && at > piece)
            registry_add_code(block, isa, address + piece, bytes + piece, at - piece);
        if (ours)
            piece = at + ours;
        at += ours ? ours : emitter->alignment;
    }
    return piece;
}

void iprof_block_add_code(iprof_block_id block, iprof_isa isa, uint64_t address, const void *bytes,
                          size_t size_bytes)
{
    if (isa == IPROF_ISA_HOST)
        isa = HOST_ISA;
    if (!block || !bytes || isa == IPROF_ISA_HOST || (uint32_t)isa > IPROF_ISA_AARCH64)
        return;

    size_t piece = add_pieces(block, isa, address, bytes, size_bytes);

    if (piece < size_bytes)
        registry_add_code(block, isa, address + piece, (const uint8_t *)bytes + piece, size_bytes - piece);
}
