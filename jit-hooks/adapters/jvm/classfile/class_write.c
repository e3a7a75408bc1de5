#include "export/base/hash.h"
#include "jit-hooks/adapters/jvm/classfile/class.h"

enum {
    MAGIC_AND_VERSION_BYTES = 8,
    ACC_SUPER = 0x20
};

/* Writes a constant's tag, and gives where it is. */
static size_t begin_constant(struct class_file *class, enum constant_tag tag)
{
    size_t start = class->new_constants.bytes.size;

    write_u1(&class->new_constants.bytes, tag);
    return start;
}

/* Takes the constant back if it was added before. Among so few, a 64-bit hash stands for its bytes. */
static uint16_t end_constant(struct class_file *class, size_t start, uint32_t slots)
{
    struct sink *out = &class->new_constants.bytes;
    uint32_t index = class->constants.count + class->new_constants.count;

    if (out->error || class->pool_full)
        return 0;

    uint64_t hash = hash_bytes(out->bytes + start, out->size - start, 0);
    uint32_t known =
        lookup_find(&class->new_constant_lookup, hash, i, class->new_constant_hashes.at[i] == hash);

    if (known != NONE) {
        out->size = start;
        return (uint16_t)(class->constants.count + known);
    }
    class->pool_full = index + slots > UINT16_MAX ||
                       !array_append(&class->new_constant_hashes, ((uint64_t[]){hash, 0}), slots) ||
                       !lookup_add(&class->new_constant_lookup, hash, class->new_constants.count);
    class->new_constants.count += slots;
    return (uint16_t)index;
}

static uint16_t add_number(struct class_file *class, enum constant_tag tag, size_t size, uint64_t number)
{
    size_t start = begin_constant(class, tag);

    write_number(&class->new_constants.bytes, size, number);
    return end_constant(class, start, tag == CONSTANT_LONG ? 2 : 1);
}

static uint16_t add_text(struct class_file *class, const char *text, size_t length)
{
    size_t start = begin_constant(class, CONSTANT_UTF8);

    write_u2(&class->new_constants.bytes, length);
    sink_bytes(&class->new_constants.bytes, text, length);
    return end_constant(class, start, 1);
}

uint16_t class_add_text(struct class_file *class, const char *text)
{
    return add_text(class, text, strlen(text));
}

uint16_t class_add_class(struct class_file *class, const char *name, size_t length)
{
    return add_number(class, CONSTANT_CLASS, 2, add_text(class, name, length));
}

uint16_t class_add_integer(struct class_file *class, uint32_t value)
{
    return add_number(class, CONSTANT_INTEGER, 4, value);
}

uint16_t class_add_long(struct class_file *class, uint64_t value)
{
    return add_number(class, CONSTANT_LONG, 8, value);
}

uint16_t class_add_reference(struct class_file *class, enum constant_tag tag,
                             struct member_reference reference)
{
    uint32_t owner = class_add_class(class, reference.owner, strlen(reference.owner));
    uint32_t name = class_add_text(class, reference.name),
             descriptor = class_add_text(class, reference.descriptor);

    return add_number(class, tag, 4,
                      owner << 16 | add_number(class, CONSTANT_NAME_AND_TYPE, 4, name << 16 | descriptor));
}

void class_add_member(struct class_file *class, struct class_additions *members, uint16_t access,
                      const char *name, const char *descriptor, uint16_t attribute_count)
{
    members->count++;
    write_u2(&members->bytes, access);
    write_u2(&members->bytes, class_add_text(class, name));
    write_u2(&members->bytes, class_add_text(class, descriptor));
    write_u2(&members->bytes, attribute_count);
}

bool class_create(struct class_file *class, const char *name)
{
    /* Java 8's version and an empty pool. The two constants that the header names are the next to be added.
     */
    static const uint8_t empty[] = {0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 52, 0, 1};
    static const uint8_t header[] = {0, ACC_PUBLIC | ACC_FINAL | ACC_SUPER, 0, 2, 0, 4, 0, 0},
                         no_attributes[2];

    *class = (struct class_file){.start = empty,
                                 .header = {header, sizeof header, false},
                                 .attributes = {no_attributes, sizeof no_attributes, false}};
    class->new_constants.bytes = class->new_fields.bytes = class->new_methods.bytes = SINK_IN_MEMORY;
    if (!array_push(&class->constants, NONE))
        return false;
    class_add_class(class, name, strlen(name));
    class_add_class(class, "java/lang/Object", strlen("java/lang/Object"));
    return true;
}

static void write_member(struct sink *out, const struct class_member *member)
{
    if (!member->new_code.size) {
        write_bytes(out, member->whole);
        return;
    }

    size_t before_code = (size_t)(member->code.at - member->whole.at);

    sink_bytes(out, member->whole.at, before_code - 4); /* Up to the attribute's length. */
    write_u4(out, member->new_code.size);
    sink_bytes(out, member->new_code.bytes, member->new_code.size);
    sink_bytes(out, member->code.at + member->code.left,
               member->whole.left - before_code - member->code.left);
}

static bool write_members(struct sink *out, const member_list *members, const struct class_additions *added)
{
    write_u2(out, members->count + added->count);
    array_each (member, members)
        write_member(out, member);
    sink_bytes(out, added->bytes.bytes, added->bytes.size);
    return !added->bytes.error && members->count + added->count <= UINT16_MAX;
}

bool class_write(const struct class_file *class, struct sink *out)
{
    const struct class_additions *constants = &class->new_constants;

    sink_bytes(out, class->start, MAGIC_AND_VERSION_BYTES);
    write_u2(out, class->constants.count + constants->count);
    write_bytes(out, class->pool);
    sink_bytes(out, constants->bytes.bytes, constants->bytes.size);
    write_bytes(out, class->header);
    if (!write_members(out, &class->fields, &class->new_fields) ||
        !write_members(out, &class->methods, &class->new_methods))
        return false;
    write_bytes(out, class->attributes);
    return !out->error && !constants->bytes.error && !class->pool_full;
}
