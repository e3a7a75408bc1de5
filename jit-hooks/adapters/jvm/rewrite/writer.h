/* What the parts of the rewriter share. */
#ifndef JIT_HOOKS_ADAPTERS_JVM_REWRITE_WRITER_H
#define JIT_HOOKS_ADAPTERS_JVM_REWRITE_WRITER_H

#include "jit-hooks/adapters/jvm/classfile/assembler.h"
#include "jit-hooks/adapters/jvm/rewrite/rewrite.h"

/* A jump's operand, to be filled in once its target has been written. */
struct pending_jump {
    uint32_t from, operand, size_bytes; /* The first two are offsets. */
    uint32_t target;                    /* An instruction. */
};

typedef ARRAY(struct exception_range) range_list; /* Here they hold offsets. */

/*
 * An original instruction becomes, in this order and each only where needed:
 *
 *     starts[i]:    the counter of the edge that falls through to it
 *     handlers[i]:  the code that reports an exception that is caught here
 *     labels[i]:    its block's counter; the counter of its edge if it is a `goto`; the number of its site
 *     offsets[i]:   itself
 */
struct method_writer {
    struct rewrite_job *job;
    const struct method_graph *graph;
    const struct method_code *code;
    struct jvm_assembler out;
    uint32_t *starts, *handlers, *labels;
    ARRAY(struct pending_jump) jumps;
    struct stack_map map;

    bool has_sites;
    uint32_t site_slot, depth_slot, exception_slot; /* The new locals. The depth is only for IPROF_CALLS=1. */
    bool site_is_latest;       /* The local surely holds the number of the last site that was written. */
    bool in_range;             /* The last range of sites may be extended. */
    range_list site_ranges[2]; /* For the handlers that catch everything, by `before_super`. */
    range_list guards;         /* Around what we add to handlers. They come first in the table. */
    bool out_of_memory;
};

static inline uint32_t writer_offset(const struct method_writer *writer)
{
    return (uint32_t)writer->out.code.size;
}

static inline void writer_call(struct method_writer *writer, enum jvm_hook hook)
{
    asm_member(&writer->out, OP_INVOKESTATIC, jvm_hooks[hook]);
}

/* In rewrite.c. Writes the operand of the jump that begins at `from`. */
void writer_jump_operand(struct method_writer *writer, uint32_t from, uint32_t size_bytes, uint32_t target);

/* In attribute.c. Each puts a frame here. This one is an original instruction's, with our locals added. */
void writer_copy_frame(struct method_writer *writer, uint32_t index);

/* Has the exception on the stack. The original locals are those of frame `frame`, if that is not NONE. */
void writer_handler_frame(struct method_writer *writer, uint32_t frame, bool before_super,
                          bool holds_exception);

/* Fills in the jumps, and writes the Code attribute. False if the code has outgrown the format. */
bool writer_finish(struct method_writer *writer);

/* In handlers.c. What goes before a handler of the method's own. `counter` is its block's, if it is to count
 * it. */
void writer_report_catch(struct method_writer *writer, uint32_t index, iprof_block_id counter);
void writer_add_catch_all(struct method_writer *writer, bool before_super);

#endif
