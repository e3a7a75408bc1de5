/* The StackMapTable attribute, in which each frame is written as a change from the one before. */
#include "jit-hooks/adapters/jvm/classfile/code.h"

enum frame_kind {
    FRAME_SAME = 0, /* Plus the distance, as is the next. */
    FRAME_ONE_ON_STACK = 64,
    FRAME_RESERVED = 128,
    FRAME_ONE_ON_STACK_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251, /* Less the locals that are chopped, or plus those appended. */
    FRAME_FULL = 255
};

enum {
    MOST_TYPES = 1 << 22 /* A short table can stand for frames that would fill memory. */
};

static struct verification_type parameter_type(struct class_file *class, const char *type)
{
    size_t length = descriptor_type_length(type);

    switch (*type) {
    case 'L':
        return (struct verification_type){TYPE_OBJECT, class_add_class(class, type + 1, length - 2)};
    case '[':
        return (struct verification_type){TYPE_OBJECT, class_add_class(class, type, length)};
    case 'F':
        return (struct verification_type){TYPE_FLOAT, 0};
    case 'D':
        return (struct verification_type){TYPE_DOUBLE, 0};
    case 'J':
        return (struct verification_type){TYPE_LONG, 0};
    default:
        return (struct verification_type){TYPE_INTEGER, 0};
    }
}

/* The locals of the frame that the first is a change from. */
static bool add_parameters(struct method_code *code)
{
    const struct class_member *method = code->method;
    struct verification_type this = {TYPE_OBJECT, code->class->this_class};

    if (strcmp(method->name, "<init>") == 0)
        this = (struct verification_type){TYPE_UNINITIALIZED_THIS, 0};

    bool ok = method->access & ACC_STATIC || array_push(&code->map.types, this);

    descriptor_each_parameter (type, method->descriptor)
        ok = ok && array_push(&code->map.types, parameter_type(code->class, type));
    return ok;
}

/* Gives the types of `kept` and then `count` more. */
static struct span read_types(struct method_code *code, struct byte_reader *in, struct span kept,
                              uint32_t count)
{
    type_list *types = &code->map.types;
    struct span span = {types->count, kept.count + count};

    if (types->count > MOST_TYPES || !array_reserve(types, span.count)) {
        in->failed = true;
        return (struct span){0};
    }
    span_each (i, kept)
        types->at[types->count++] = types->at[i];
    while (count--) {
        struct verification_type type = {read_u1(in), 0};
        uint32_t value = type.tag >= TYPE_OBJECT ? read_u2(in) : 0;

        if (type.tag == TYPE_UNINITIALIZED)
            value = code_index(code, value);
        in->failed |= type.tag > TYPE_UNINITIALIZED ||
                      (type.tag == TYPE_UNINITIALIZED && value >= code->instructions.count);
        type.value = (uint16_t)value;
        types->at[types->count++] = type;
    }
    return span;
}

/* Changes `frame` into the next, and gives the distance to it. */
static uint32_t read_frame(struct method_code *code, struct byte_reader *in, struct stack_frame *frame)
{
    uint32_t kind = read_u1(in), distance = kind < FRAME_RESERVED ? kind % FRAME_ONE_ON_STACK : read_u2(in);
    struct span none = {0};

    frame->stack = none;
    if (kind == FRAME_FULL) {
        frame->locals = read_types(code, in, none, read_u2(in));
        frame->stack = read_types(code, in, none, read_u2(in));
    } else if (kind > FRAME_SAME_EXTENDED) {
        frame->locals = read_types(code, in, frame->locals, kind - FRAME_SAME_EXTENDED);
    } else if (kind > FRAME_ONE_ON_STACK_EXTENDED) {
        in->failed |= frame->locals.count < FRAME_SAME_EXTENDED - kind;
        frame->locals.count -= FRAME_SAME_EXTENDED - kind;
    } else if (kind >= FRAME_ONE_ON_STACK) {
        in->failed |= kind >= FRAME_RESERVED && kind != FRAME_ONE_ON_STACK_EXTENDED;
        frame->stack = read_types(code, in, none, 1);
    }
    return distance;
}

bool frames_read(struct method_code *code, struct byte_reader in)
{
    if (!add_parameters(code))
        return false;

    struct stack_frame frame = {.locals = {0, code->map.types.count}};
    int64_t offset = -1;

    for (uint32_t left = read_u2(&in); left; left--) {
        offset += read_frame(code, &in, &frame) + 1;
        frame.at = code_index(code, offset);
        if (in.failed || frame.at >= code->instructions.count || !array_push(&code->map.frames, frame))
            return false;
        code->instructions.at[frame.at].frame = code->map.frames.count - 1;
    }
    return read_to_end(&in);
}

static void write_types(struct sink *out, const type_list *types, struct span span)
{
    span_each (i, span) {
        write_u1(out, types->at[i].tag);
        if (types->at[i].tag >= TYPE_OBJECT)
            write_u2(out, types->at[i].value);
    }
}

static bool same_types(const type_list *types, struct span a, struct span b)
{
    return a.count == b.count &&
           !memcmp(types->at + a.first, types->at + b.first, a.count * sizeof *types->at);
}

void frames_write(struct sink *out, struct class_file *class, const struct stack_map *map)
{
    size_t attribute = begin_attribute(out, class_add_text(class, "StackMapTable"));

    write_u2(out, map->frames.count);
    array_each (frame, &map->frames) {
        bool is_first = frame == map->frames.at;
        bool is_full =
            is_first || frame->stack.count > 1 || !same_types(&map->types, frame[-1].locals, frame->locals);

        write_u1(out, is_full              ? FRAME_FULL
                      : frame->stack.count ? FRAME_ONE_ON_STACK_EXTENDED
                                           : FRAME_SAME_EXTENDED);
        write_u2(out, is_first ? frame->at : frame->at - frame[-1].at - 1);
        if (is_full) {
            write_u2(out, frame->locals.count);
            write_types(out, &map->types, frame->locals);
            write_u2(out, frame->stack.count);
        }
        write_types(out, &map->types, frame->stack);
    }
    end_attribute(out, attribute);
}
