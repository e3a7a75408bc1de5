/* The tables of a rewritten method. Frames are only moved and given our locals; no type is ever inferred. */
#include "jit-hooks/adapters/jvm/rewrite/writer.h"

enum {
    HANDLER_STACK =
        5, /* The slots that our handlers need. Elsewhere we push one more than the method does. */
    MOST_NEW_TYPES = 1 << 23
};

static void add_type(struct method_writer *writer, struct verification_type type)
{
    writer->out_of_memory |=
        writer->map.types.count > MOST_NEW_TYPES || !array_push(&writer->map.types, type);
}

static struct span types_since(const struct method_writer *writer, uint32_t first)
{
    return (struct span){first, writer->map.types.count - first};
}

/* Gives the slots that they take. */
static uint32_t copy_types(struct method_writer *writer, struct span types)
{
    uint32_t slots = 0;

    span_each (i, types) {
        add_type(writer, writer->code->map.types.at[i]);
        slots += type_slots(writer->code->map.types.at[i]);
    }
    return slots;
}

/* The site's number, and the depth, after the `slots` locals that have been added. */
static void add_our_locals(struct method_writer *writer, uint32_t slots)
{
    for (; writer->has_sites && slots < writer->exception_slot; slots++)
        add_type(writer, (struct verification_type){slots < writer->site_slot ? TYPE_TOP : TYPE_INTEGER, 0});
}

static void add_frame(struct method_writer *writer, struct span locals, struct span stack)
{
    writer->out_of_memory |=
        !array_push(&writer->map.frames, (struct stack_frame){writer_offset(writer), locals, stack});
}

void writer_copy_frame(struct method_writer *writer, uint32_t index)
{
    uint32_t frame = writer->code->instructions.at[index].frame, first = writer->map.types.count;

    if (frame == NONE || writer->out_of_memory)
        return;
    add_our_locals(writer, copy_types(writer, writer->code->map.frames.at[frame].locals));

    struct span locals = types_since(writer, first);

    copy_types(writer, writer->code->map.frames.at[frame].stack);
    add_frame(writer, locals, types_since(writer, first + locals.count));
}

void writer_handler_frame(struct method_writer *writer, uint32_t frame, bool before_super,
                          bool holds_exception)
{
    static const char throwable_name[] = "java/lang/Throwable";
    uint32_t first = writer->map.types.count;

    if (!writer->code->has_frames || writer->out_of_memory)
        return;

    const struct stack_frame *original = frame == NONE ? NULL : &writer->code->map.frames.at[frame];
    struct verification_type throwable = {
        TYPE_OBJECT, class_add_class(writer->code->class, throwable_name, strlen(throwable_name))};

    if (before_super)
        add_type(writer, (struct verification_type){TYPE_UNINITIALIZED_THIS, 0});
    add_our_locals(writer, original ? copy_types(writer, original->locals) : before_super);
    if (holds_exception && original)
        copy_types(writer, original->stack);
    else if (holds_exception)
        add_type(writer, throwable);

    struct span locals = types_since(writer, first);

    add_type(writer, throwable);
    add_frame(writer, locals, types_since(writer, first + locals.count));
}

static bool fill_in_jumps(struct method_writer *writer)
{
    array_each (jump, &writer->jumps) {
        int32_t distance = (int32_t)(writer->labels[jump->target] - jump->from);

        if (jump->size_bytes == 2 && distance != (int16_t)distance)
            return false;
        patch_number(&writer->out.code, jump->operand, jump->size_bytes, (uint32_t)distance);
    }
    return true;
}

static void write_range(struct sink *out, struct exception_range range)
{
    write_u2(out, range.start);
    write_u2(out, range.end);
    write_u2(out, range.handler);
    write_u2(out, range.catch_type);
}

/* The JVM takes the first range that fits. */
static bool write_exception_table(struct sink *out, const struct method_writer *writer)
{
    size_t count = writer->guards.count + writer->code->ranges.count + writer->site_ranges[false].count +
                   writer->site_ranges[true].count;

    write_u2(out, count);
    array_each (range, &writer->guards)
        write_range(out, *range);
    array_each (range, &writer->code->ranges)
        write_range(out, (struct exception_range){writer->starts[range->start], writer->starts[range->end],
                                                  writer->handlers[range->handler], range->catch_type});
    for (size_t i = 0; i < COUNT_OF(writer->site_ranges); i++)
        array_each (range, &writer->site_ranges[i])
            write_range(out, *range);
    return count <= UINT16_MAX;
}

static void write_code_attributes(struct sink *out, struct method_writer *writer)
{
    bool has_frames = writer->map.frames.count;

    writer->starts[0] = 0; /* The prologue is on the first line, and the parameters are in scope there. */
    code_write_debug_tables(out, writer->code, writer->starts, has_frames);
    array_each (type, &writer->map.types)
        if (type->tag == TYPE_UNINITIALIZED)
            type->value = (uint16_t)writer->job->offsets[type->value];
    if (has_frames)
        frames_write(out, writer->code->class, &writer->map);
}

bool writer_finish(struct method_writer *writer)
{
    struct sink *out = &writer->job->attribute;
    uint32_t max_stack =
        writer->has_sites ? MAX(writer->code->max_stack + 1U, HANDLER_STACK) : writer->code->max_stack + 1U;
    uint32_t max_locals = writer->has_sites ? writer->exception_slot + 1 : writer->code->max_locals;

    if (MAX(writer_offset(writer), MAX(max_stack, max_locals)) > UINT16_MAX || !fill_in_jumps(writer))
        return false;
    write_u2(out, max_stack);
    write_u2(out, max_locals);
    write_u4(out, writer->out.code.size);
    sink_bytes(out, writer->out.code.bytes, writer->out.code.size);
    if (!write_exception_table(out, writer))
        return false;
    write_code_attributes(out, writer);
    return true;
}
