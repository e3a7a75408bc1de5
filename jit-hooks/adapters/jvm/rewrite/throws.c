/*
 * Follows `this` over the operand stack, in one pass. That tells which uses of a field cannot throw, and
 * which call in a constructor initialises the object.
 */
#include "jit-hooks/adapters/jvm/rewrite/graph.h"

enum stack_value {
    VALUE_UNKNOWN,
    VALUE_THIS,
    VALUE_NEW /* From a `new`, and not yet initialised. */
};

enum {
    TRACKED_SLOTS = 512 /* A call takes at most 255. */
};

struct this_tracker {
    const struct method_code *code;
    uint8_t stack[TRACKED_SLOTS]; /* Values; those that lie deeper are unknown. */
    uint32_t depth;
    bool this_in_slot_0, before_super, confused;
};

static enum stack_value peek(const struct this_tracker *tracker, uint32_t below_top)
{
    return below_top < tracker->depth ? tracker->stack[tracker->depth - 1 - below_top] : VALUE_UNKNOWN;
}

static void pop(struct this_tracker *tracker, uint32_t slots)
{
    tracker->depth -= MIN(slots, tracker->depth);
}

static void push(struct this_tracker *tracker, enum stack_value value, uint32_t slots)
{
    for (; slots; slots--) {
        tracker->depth %= TRACKED_SLOTS;
        tracker->stack[tracker->depth++] = (uint8_t)value;
    }
}

/* The `dup` family copies the top slots to below those that it pops. `swap` moves one there. */
static void shuffle(struct this_tracker *tracker, uint8_t opcode)
{
    uint32_t popped = jvm_opcodes[opcode].pops;
    enum stack_value values[4] = {peek(tracker, 0), peek(tracker, 1), peek(tracker, 2), peek(tracker, 3)};

    pop(tracker, popped);
    if (opcode >= OP_DUP2 && opcode != OP_SWAP)
        push(tracker, values[1], 1);
    push(tracker, values[0], 1);
    for (uint32_t i = popped; i-- > (opcode == OP_SWAP);)
        push(tracker, values[i], 1);
}

static bool stores_to_slot_0(const struct jvm_instruction *instruction)
{
    uint8_t opcode = instruction->opcode;

    if (opcode >= OP_ISTORE_0 && opcode < OP_IASTORE)
        return (opcode - OP_ISTORE_0) % 4 == 0;
    return opcode >= OP_ISTORE && opcode <= OP_ASTORE && instruction->operand == 0;
}

static void enter_frame(struct this_tracker *tracker, const struct stack_frame *frame)
{
    const struct verification_type *types = tracker->code->map.types.at;

    tracker->before_super = false;
    span_each (i, frame->locals)
        tracker->before_super |= types[i].tag == TYPE_UNINITIALIZED_THIS;
    tracker->confused |= tracker->before_super && types[frame->locals.first].tag != TYPE_UNINITIALIZED_THIS;
    span_each (i, frame->stack) {
        enum stack_value value = types[i].tag == TYPE_UNINITIALIZED ? VALUE_NEW : VALUE_UNKNOWN;

        push(tracker, types[i].tag == TYPE_UNINITIALIZED_THIS ? VALUE_THIS : value, type_slots(types[i]));
    }
}

/* Whether the class itself declares the field, so that linking to it cannot fail. */
static bool links_surely(const struct method_code *code, struct member_reference field, uint8_t opcode)
{
    bool is_static = opcode <= OP_PUTSTATIC, is_store = opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD;
    bool may_set_final = strcmp(code->method->name, is_static ? "<clinit>" : "<init>") == 0;

    if (field.owner != code->class->name) /* Compilers share equal strings; a miss only costs time. */
        return false;
    array_each (own, &code->class->fields)
        if (own->name == field.name && own->descriptor == field.descriptor)
            return is_static == !!(own->access & ACC_STATIC) &&
                   (!is_store || !(own->access & ACC_FINAL) || may_set_final);
    return false;
}

/* Gives whether it can throw. An instance may outlive a failed initialisation of its class, a static call
 * not. */
static bool use_field(struct this_tracker *tracker, const struct jvm_instruction *instruction)
{
    uint8_t opcode = instruction->opcode;
    struct member_reference field = class_reference(tracker->code->class, instruction->operand);
    uint32_t slots = descriptor_type_slots(field.descriptor),
             stored = opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD ? slots : 0;
    bool is_there = opcode <= OP_PUTSTATIC ? tracker->code->method->access & ACC_STATIC
                                           : peek(tracker, stored) == VALUE_THIS;

    pop(tracker, stored + jvm_opcodes[opcode].pops);
    push(tracker, VALUE_UNKNOWN, slots - stored);
    return !is_there || !links_surely(tracker->code, field, opcode);
}

/* Gives whether it initialises `this`. */
static bool invoke(struct this_tracker *tracker, const struct jvm_instruction *instruction)
{
    struct member_reference method = class_reference(tracker->code->class, instruction->operand);
    const char *result = method.descriptor + (*method.descriptor == '(');

    descriptor_each_parameter (type, method.descriptor) {
        pop(tracker, descriptor_type_slots(type));
        result += descriptor_type_length(type);
    }

    enum stack_value receiver = peek(tracker, 0);
    bool initialises = tracker->before_super && strcmp(method.name, "<init>") == 0;

    tracker->confused |= initialises && receiver == VALUE_UNKNOWN;
    pop(tracker, jvm_opcodes[instruction->opcode].pops);
    push(tracker, VALUE_UNKNOWN, descriptor_type_slots(result + (*result == ')')));
    return initialises && receiver == VALUE_THIS;
}

static enum stack_value value_pushed(const struct this_tracker *tracker,
                                     const struct jvm_instruction *instruction)
{
    bool loads_slot_0 =
        instruction->opcode == OP_ALOAD_0 || (instruction->opcode == OP_ALOAD && !instruction->operand);

    if (loads_slot_0 && tracker->this_in_slot_0)
        return VALUE_THIS;
    return instruction->opcode == OP_NEW ? VALUE_NEW : VALUE_UNKNOWN;
}

static bool loads_number(const struct method_code *code, const struct jvm_instruction *instruction)
{
    enum constant_tag tag = class_tag(code->class, instruction->operand);

    return instruction->opcode >= OP_LDC && instruction->opcode <= OP_LDC2_W && tag >= CONSTANT_INTEGER &&
           tag <= CONSTANT_DOUBLE;
}

static void step(struct this_tracker *tracker, const struct jvm_instruction *instruction,
                 struct instruction_facts *facts)
{
    uint8_t opcode = instruction->opcode;

    facts->before_super = tracker->before_super;
    facts->throws = jvm_opcodes[opcode].flags & OPCODE_THROWS && !loads_number(tracker->code, instruction);
    if (opcode >= OP_GETSTATIC && opcode <= OP_PUTFIELD) {
        facts->throws = use_field(tracker, instruction);
    } else if (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC) {
        facts->calls_super = invoke(tracker, instruction);
        tracker->before_super &= !facts->calls_super;
    } else if (opcode >= OP_DUP && opcode <= OP_SWAP) {
        shuffle(tracker, opcode);
    } else {
        pop(tracker, opcode == OP_MULTIANEWARRAY ? tracker->code->bytes.at[instruction->offset + 3]
                                                 : jvm_opcodes[opcode].pops);
        push(tracker, value_pushed(tracker, instruction), jvm_opcodes[opcode].pushes);
    }
}

const char *graph_find_throws(struct method_graph *graph)
{
    const struct method_code *code = graph->code;
    struct this_tracker tracker = {code, .this_in_slot_0 = !(code->method->access & ACC_STATIC)};

    /* The verifier that infers types lets a handler cover all of a constructor. */
    tracker.before_super =
        code->has_frames && *code->class->super_name && strcmp(code->method->name, "<init>") == 0;
    array_each (instruction, &code->instructions)
        tracker.this_in_slot_0 &= !stores_to_slot_0(instruction);
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        const struct jvm_instruction *instruction = &code->instructions.at[i];

        if (graph->facts[i].is_target || graph->facts[i].is_handler || instruction->frame != NONE)
            tracker.depth = 0;
        if (instruction->frame != NONE)
            enter_frame(&tracker, &code->map.frames.at[instruction->frame]);
        step(&tracker, instruction, &graph->facts[i]);
    }
    return tracker.confused ? "unusual constructor" : NULL;
}
