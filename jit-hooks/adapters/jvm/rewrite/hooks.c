#include "jit-hooks/adapters/jvm/rewrite/hooks.h"

#include "jit-hooks/adapters/jvm/classfile/assembler.h"
#include "jit-hooks/adapters/jvm/classfile/code.h"

enum {
    HOOK_MAX_STACK = 10,
    HOOK_MAX_LOCALS = 3,
    ARRAY_OF_INT = 10
};

const struct member_reference jvm_hooks[HOOK_TOTAL] = {
    [HOOK_COUNT] = {HOOKS_CLASS, "count", "(I)V"},
    [HOOK_COUNT_EARLY] = {HOOKS_CLASS, "countEarly", "(I)V"},
    [HOOK_ADD_TO_CLOCK] = {HOOKS_CLASS, "addToClock", "(I)V"},
    [HOOK_REGISTER_NATIVES] = {HOOKS_CLASS, "registerNatives", "()V"},
    [HOOK_ATTACH] = {HOOKS_CLASS, "attach", "(Ljava/lang/Thread;)V"},
    [HOOK_THROWN] = {HOOKS_CLASS, "thrown", "(Ljava/lang/Throwable;II)V"},
    [HOOK_CAUGHT] = {HOOKS_CLASS, "caught", "(Ljava/lang/Throwable;III)V"},
    [HOOK_ENTER] = {HOOKS_CLASS, "enter", "(I)I"},
    [HOOK_RETURN] = {HOOKS_CLASS, "returning", "(I)V"},
    [HOOK_MISSED] = {HOOKS_CLASS, "missed", "[I"},
    [HOOK_MISSED_COUNT] = {HOOKS_CLASS, "missedCount", "I"},
    [HOOK_MISSED_BY] = {HOOKS_CLASS, "missedBy", "Ljava/lang/Throwable;"},
    [HOOK_MISSED_CLASHED] = {HOOKS_CLASS, "missedClashed", "I"},
};

const struct member_reference added_shift_field = {THREAD_CLASS, "iprofShift", "J"};
const struct member_reference borrowed_shift_field = {THREAD_CLASS, "stackSize", "J"};

static const struct member_reference unsafe_field = {HOOKS_CLASS, "UNSAFE", "L" UNSAFE ";"};

static const struct member_reference get_long = {UNSAFE, "getLong", "(Ljava/lang/Object;J)J"};

static void declare(struct class_file *class, struct member_reference member, uint16_t access,
                    uint16_t attribute_count)
{
    struct class_additions *members = *member.descriptor == '(' ? &class->new_methods : &class->new_fields;

    class_add_member(class, members, access, member.name, member.descriptor, attribute_count);
}

/* Always inlined, and left out of stack traces. */
static void write_annotations(struct class_file *class, struct sink *out)
{
    static const char *const names[] = {"Ljdk/internal/vm/annotation/ForceInline;",
                                        "Ljdk/internal/vm/annotation/Hidden;"};
    size_t attribute = begin_attribute(out, class_add_text(class, "RuntimeVisibleAnnotations"));

    write_u2(out, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        write_u2(out, class_add_text(class, names[i]));
        write_u2(out, 0);
    }
    end_attribute(out, attribute);
}

/* Ends the code, and makes a method of it. `join` is where a branch leads with one int in the locals, or 0.
 */
static void define(struct jvm_assembler *body, struct member_reference method, uint32_t join)
{
    struct sink *out = &body->class->new_methods.bytes;
    struct stack_map map = {{&(struct stack_frame){join, {0, 1}, {0}}, 1, 1},
                            {&(struct verification_type){TYPE_INTEGER, 0}, 1, 1}};

    asm_op(body, OP_RETURN);
    declare(body->class, method, ACC_PUBLIC | ACC_STATIC, 2);
    write_annotations(body->class, out);

    size_t attribute = begin_attribute(out, class_add_text(body->class, "Code"));

    write_u2(out, HOOK_MAX_STACK);
    write_u2(out, HOOK_MAX_LOCALS);
    write_u4(out, body->code.size);
    sink_bytes(out, body->code.bytes, body->code.size);
    write_u2(out, 0); /* Exception handlers. */
    write_u2(out, join != 0);
    if (join)
        frames_write(out, body->class, &map);
    end_attribute(out, attribute);
    body->code.size = 0;
}

/* The JIT compilers may keep the current thread in a register, but load its carrier anew each time. */
static void push_thread(struct jvm_assembler *body, bool carrier)
{
    asm_member(body, OP_INVOKESTATIC,
               (struct member_reference){THREAD_CLASS, carrier ? "currentCarrierThread" : "currentThread",
                                         "()L" THREAD_CLASS ";"});
}

static void push_shift(struct jvm_assembler *body, const struct hooks_options *options, bool carrier)
{
    asm_member(body, OP_GETSTATIC, unsafe_field);
    push_thread(body, carrier);
    asm_op_u2(body, OP_LDC2_W, class_add_long(body->class, options->shift_offset));
    asm_member(body, OP_INVOKEVIRTUAL, get_long);
}

/* Takes an address from the stack, and pushes what Unsafe.putLong() needs to store the same value there
 * again. */
static void begin_add(struct jvm_assembler *body)
{
    asm_local(body, OP_LSTORE, 1);
    for (int copy = 0; copy < 2; copy++) {
        asm_member(body, OP_GETSTATIC, unsafe_field);
        asm_op(body, OP_ACONST_NULL);
        asm_local(body, OP_LLOAD, 1);
    }
    asm_member(body, OP_INVOKEVIRTUAL, get_long);
}

static void end_add(struct jvm_assembler *body)
{
    asm_op(body, OP_LADD);
    asm_member(body, OP_INVOKEVIRTUAL,
               (struct member_reference){UNSAFE, "putLong", "(Ljava/lang/Object;JJ)V"});
}

/* *(shift + (spare + 8 * counter)) += 1, so that the inner sum folds to a constant. */
static void write_count(struct jvm_assembler *body, const struct hooks_options *options, bool carrier)
{
    push_shift(body, options, carrier);
    asm_op_u2(body, OP_LDC2_W, class_add_long(body->class, options->spare_address));
    asm_local(body, OP_ILOAD, 0);
    asm_op(body, OP_I2L);
    asm_integer(body, 3);
    asm_op(body, OP_LSHL);
    asm_op(body, OP_LADD);
    asm_op(body, OP_LADD);
    begin_add(body);
    asm_op(body, OP_LCONST_1);
    end_add(body);
}

static void define_count_early(struct jvm_assembler *body, const struct hooks_options *options)
{
    push_shift(body, options, options->has_virtual_threads);
    asm_op(body, OP_LCONST_0);
    asm_op(body, OP_LCMP);

    size_t branch = body->code.size;

    asm_op_u2(body, OP_IFNE, 0);
    push_thread(body, options->has_virtual_threads);
    asm_member(body, OP_INVOKESTATIC, jvm_hooks[HOOK_ATTACH]);

    size_t join = body->code.size;

    patch_number(&body->code, branch + 1, 2, join - branch);
    write_count(body, options, options->has_virtual_threads);
    define(body, jvm_hooks[HOOK_COUNT_EARLY], (uint32_t)join);
}

/* The clock is counter 0. */
static void define_add_to_clock(struct jvm_assembler *body, const struct hooks_options *options)
{
    push_shift(body, options, options->has_virtual_threads);
    asm_op_u2(body, OP_LDC2_W, class_add_long(body->class, options->spare_address));
    asm_op(body, OP_LADD);
    begin_add(body);
    asm_local(body, OP_ILOAD, 0);
    asm_op(body, OP_I2L);
    end_add(body);
    define(body, jvm_hooks[HOOK_ADD_TO_CLOCK], 0);
}

static void define_initialiser(struct jvm_assembler *body)
{
    asm_member(body, OP_INVOKESTATIC, jvm_hooks[HOOK_REGISTER_NATIVES]);
    asm_member(body, OP_INVOKESTATIC, (struct member_reference){UNSAFE, "getUnsafe", "()L" UNSAFE ";"});
    asm_member(body, OP_PUTSTATIC, unsafe_field);
    asm_integer(body, MISSED_RING_SIZE);
    asm_op(body, OP_NEWARRAY);
    write_u1(&body->code, ARRAY_OF_INT);
    asm_member(body, OP_PUTSTATIC, jvm_hooks[HOOK_MISSED]);
    define(body, (struct member_reference){HOOKS_CLASS, "<clinit>", "()V"}, 0);
}

static void add_members(struct jvm_assembler *body, const struct hooks_options *options)
{
    declare(body->class, unsafe_field, ACC_PRIVATE | ACC_STATIC | ACC_FINAL, 0);
    declare(body->class, jvm_hooks[HOOK_MISSED], ACC_PUBLIC | ACC_STATIC | ACC_FINAL, 0);
    for (enum jvm_hook field = HOOK_MISSED_COUNT; field < HOOK_TOTAL; field++)
        declare(body->class, jvm_hooks[field], ACC_PUBLIC | ACC_STATIC | ACC_VOLATILE, 0);
    for (enum jvm_hook hook = HOOK_REGISTER_NATIVES; hook <= HOOK_RETURN; hook++)
        declare(body->class, jvm_hooks[hook], ACC_PUBLIC | ACC_STATIC | ACC_NATIVE, 0);
    write_count(body, options, false);
    define(body, jvm_hooks[HOOK_COUNT], 0);
    define_count_early(body, options);
    define_add_to_clock(body, options);
    define_initialiser(body);
}

bool hooks_write_class(struct sink *out, const struct hooks_options *options)
{
    struct class_file class;
    struct jvm_assembler body = {&class, SINK_IN_MEMORY};
    bool ok = class_create(&class, HOOKS_CLASS);

    add_members(&body, options);
    ok &= !sink_finish(&body.code) && class_write(&class, out);
    class_free(&class);
    return ok;
}

void hooks_add_thread_field(struct class_file *thread_class)
{
    array_each (field, &thread_class->fields)
        if (strcmp(field->name, added_shift_field.name) == 0)
            return;
    declare(thread_class, added_shift_field, ACC_TRANSIENT | ACC_SYNTHETIC, 0);
}
