/*
 * Reads a class file, and writes it again with constants, fields and methods added and code replaced. The
 * rest is copied byte for byte. The names are those of chapter 4 of the Java Virtual Machine Specification.
 */
#ifndef JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_CLASS_H
#define JIT_HOOKS_ADAPTERS_JVM_CLASSFILE_CLASS_H

#include "export/base/lookup.h"
#include "jit-hooks/adapters/jvm/classfile/bytes.h"

enum constant_tag {
    CONSTANT_UTF8 = 1,
    CONSTANT_INTEGER = 3,
    CONSTANT_FLOAT,
    CONSTANT_LONG,
    CONSTANT_DOUBLE,
    CONSTANT_CLASS,
    CONSTANT_STRING,
    CONSTANT_FIELD,
    CONSTANT_METHOD,
    CONSTANT_INTERFACE_METHOD,
    CONSTANT_NAME_AND_TYPE,
    CONSTANT_METHOD_HANDLE = 15,
    CONSTANT_METHOD_TYPE,
    CONSTANT_DYNAMIC,
    CONSTANT_INVOKE_DYNAMIC,
    CONSTANT_MODULE,
    CONSTANT_PACKAGE
};

enum access_flag {
    ACC_PUBLIC = 0x1,
    ACC_PRIVATE = 0x2,
    ACC_STATIC = 0x8,
    ACC_FINAL = 0x10,
    ACC_SYNCHRONIZED = 0x20,
    ACC_BRIDGE = 0x40,
    ACC_VOLATILE = 0x40,
    ACC_TRANSIENT = 0x80,
    ACC_NATIVE = 0x100,
    ACC_INTERFACE = 0x200,
    ACC_ABSTRACT = 0x400,
    ACC_SYNTHETIC = 0x1000
};

/* A field or a method. */
struct class_member {
    uint16_t access;
    const char *name, *descriptor;
    struct byte_reader whole, code, annotations; /* The last two are the bodies of attributes. */
    struct sink new_code;                        /* If not empty, written in place of `code`. */
};

typedef ARRAY(struct class_member) member_list;

/* Entries for the end of one of the file's tables. */
struct class_additions {
    struct sink bytes;
    uint32_t count;
};

struct class_file {
    uint16_t major_version, access, this_class;
    const char *name, *super_name, *source_file; /* As in "java/util/Map$Entry"; "" if there is none. */
    member_list fields, methods;

    struct byte_reader pool, header, attributes;
    const uint8_t *start;
    ARRAY(uint32_t) constants; /* By index: where its tag is in `pool`, or NONE. */
    char *texts;               /* A copy of `pool` in which each string ends with a NUL. */

    struct class_additions new_constants, new_fields, new_methods;
    ARRAY(uint64_t) new_constant_hashes; /* By index, from the first new one. */
    struct lookup new_constant_lookup;
    bool pool_full; /* Or memory ran out. */
};

/* What a field or method constant names. Each part is "" if the constant lacks it. */
struct member_reference {
    const char *owner, *name, *descriptor;
};

/* False if the bytes, which must outlive the class, are no class file. Call class_free() either way. */
bool class_read(struct class_file *class, const void *bytes, size_t size);

/* Begins an empty public class. */
bool class_create(struct class_file *class, const char *name);

/* False if the constant pool overflowed or memory ran out. */
bool class_write(const struct class_file *class, struct sink *out);
void class_free(struct class_file *class);

/* These take any index, and give 0 or "" if it is not that of a fitting constant in the file as read. */
enum constant_tag class_tag(const struct class_file *class, uint32_t index);
const char *class_text(const struct class_file *class, uint32_t index);
const char *class_name_at(const struct class_file *class, uint32_t index);
struct member_reference class_reference(const struct class_file *class, uint32_t index);

/* The index of a string in the pool, or 0. */
uint16_t class_find_text(const struct class_file *class, const char *text);

/* Reads an attribute from a list of them, and gives its body. */
struct byte_reader class_read_attribute(const struct class_file *class, struct byte_reader *in,
                                        const char **name);

/* Each gives a new constant's index, the same for the same value. */
uint16_t class_add_text(struct class_file *class, const char *text);
uint16_t class_add_class(struct class_file *class, const char *name, size_t length);
uint16_t class_add_integer(struct class_file *class, uint32_t value);
uint16_t class_add_long(struct class_file *class, uint64_t value);
uint16_t class_add_reference(struct class_file *class, enum constant_tag tag,
                             struct member_reference reference);

/* Adds to `new_fields` or `new_methods`. The caller then writes that many attributes to `members->bytes`. */
void class_add_member(struct class_file *class, struct class_additions *members, uint16_t access,
                      const char *name, const char *descriptor, uint16_t attribute_count);

/* The length of the type that a descriptor goes on with; 0 at a ')' or the end. */
size_t descriptor_type_length(const char *type);

/* The stack slots that a value of that type takes. */
static inline uint32_t descriptor_type_slots(const char *type)
{
    return *type == 'V' ? 0 : *type == 'J' || *type == 'D' ? 2 : 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a name being declared.
#define descriptor_each_parameter(type, descriptor)                                              \
    for (const char *type = (descriptor) + (*(descriptor) == '('); descriptor_type_length(type); \
         type += descriptor_type_length(type))
// NOLINTEND(bugprone-macro-parentheses)

#endif
