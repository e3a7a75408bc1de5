/*
 * The code that reports exceptions. A handler may run at the very end of the stack, where the hook cannot be
 * called. A guard then catches that second overflow, notes the exit without a call, and goes on with the
 * first exception, so that no `finally` is skipped and no count is lost.
 */
#include "jit-hooks/adapters/jvm/rewrite/writer.h"

static void push_site(struct method_writer *writer)
{
    asm_local(&writer->out, OP_ILOAD, writer->site_slot);
    asm_integer(&writer->out, (int32_t)writer->job->first_site);
    asm_op(&writer->out, OP_IADD);
}

/* Keeps the exception, and pushes the arguments that both hooks begin with. Gives where the guard begins. */
static uint32_t begin_report(struct method_writer *writer)
{
    asm_op(&writer->out, OP_DUP);
    asm_local(&writer->out, OP_ASTORE, writer->exception_slot);

    uint32_t start = writer_offset(writer);

    push_site(writer);
    if (writer->job->tracks_calls)
        asm_local(&writer->out, OP_ILOAD, writer->depth_slot);
    else
        asm_integer(&writer->out, 0);
    return start;
}

/* What is written next handles anything that is thrown from `start` to `end`. */
static void begin_guard(struct method_writer *writer, uint32_t start, uint32_t end)
{
    writer->out_of_memory |=
        !array_push(&writer->guards, (struct exception_range){start, end, writer_offset(writer), 0});
}

/* missed[(char) missedCount++] = the counter negated, or with none the site. */
static void note_missed(struct method_writer *writer, iprof_block_id counter)
{
    struct jvm_assembler *out = &writer->out;

    asm_member(out, OP_GETSTATIC, jvm_hooks[HOOK_MISSED]);
    asm_member(out, OP_GETSTATIC, jvm_hooks[HOOK_MISSED_COUNT]);
    asm_op(out, OP_DUP);
    asm_integer(out, 1);
    asm_op(out, OP_IADD);
    asm_member(out, OP_PUTSTATIC, jvm_hooks[HOOK_MISSED_COUNT]);
    asm_op(out, OP_I2C);
    if (counter)
        asm_integer(out, -(int32_t)counter);
    else
        push_site(writer);
    asm_op(out, OP_IASTORE);
}

/*
 * Notes the site, and any counter. The second overflow is on the stack, and stays there. No lock can be had
 * without a call, so that object serves to find out whether another thread wrote to the ring meanwhile.
 */
static void note_exit(struct method_writer *writer, iprof_block_id counter, uint32_t frame, bool before_super)
{
    struct jvm_assembler *out = &writer->out;

    asm_op(out, OP_DUP);
    asm_member(out, OP_PUTSTATIC, jvm_hooks[HOOK_MISSED_BY]);
    note_missed(writer, 0);
    if (counter)
        note_missed(writer, counter);
    asm_op(out, OP_DUP);
    asm_member(out, OP_GETSTATIC, jvm_hooks[HOOK_MISSED_BY]);

    uint32_t branch = writer_offset(writer);

    asm_op_u2(out, OP_IF_ACMPEQ, 0);
    asm_integer(out, 1);
    asm_member(out, OP_PUTSTATIC, jvm_hooks[HOOK_MISSED_CLASHED]);
    patch_number(&out->code, branch + 1, 2, writer_offset(writer) - branch);
    writer_handler_frame(writer, frame, before_super, true);
}

void writer_add_catch_all(struct method_writer *writer, bool before_super)
{
    if (!writer->site_ranges[before_super].count)
        return;
    array_each (range, &writer->site_ranges[before_super])
        range->handler = writer_offset(writer);
    writer_handler_frame(writer, NONE, before_super, false);

    uint32_t start = begin_report(writer);

    writer_call(writer, HOOK_THROWN);

    uint32_t end = writer_offset(writer);

    asm_local(&writer->out, OP_ALOAD, writer->exception_slot);
    asm_op(&writer->out, OP_ATHROW);
    begin_guard(writer, start, end);
    writer_handler_frame(writer, NONE, before_super, true);
    note_exit(writer, 0, NONE, before_super);
    asm_local(&writer->out, OP_ALOAD, writer->exception_slot);
    asm_op(&writer->out, OP_ATHROW);
}

/* Goes on to the handler at `index`, and begins the guard of the code from `start` to here. */
static void resume_and_guard(struct method_writer *writer, uint32_t index, uint32_t start)
{
    uint32_t end = writer_offset(writer);

    asm_local(&writer->out, OP_ALOAD, writer->exception_slot);
    asm_op(&writer->out, OP_GOTO);
    writer_jump_operand(writer, writer_offset(writer) - 1, 2, index);
    begin_guard(writer, start, end);
    writer_handler_frame(writer, writer->code->instructions.at[index].frame, false, true);
}

/*
 * The guard's own code never throws, but it has a guard too: HotSpot compiles no method in which an exception
 * seems able to leave with a monitor held.
 */
void writer_report_catch(struct method_writer *writer, uint32_t index, iprof_block_id counter)
{
    writer->handlers[index] = writer_offset(writer);
    writer_copy_frame(writer, index);

    uint32_t start = begin_report(writer);

    asm_integer(&writer->out, (int32_t)counter);
    writer_call(writer, HOOK_CAUGHT);
    resume_and_guard(writer, index, start);
    start = writer_offset(writer);
    note_exit(writer, counter, writer->code->instructions.at[index].frame, false);
    asm_op(&writer->out, OP_POP);
    resume_and_guard(writer, index, start);
    asm_op(&writer->out, OP_POP);
    asm_local(&writer->out, OP_ALOAD, writer->exception_slot);
}
