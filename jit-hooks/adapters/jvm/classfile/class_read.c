#include "jit-hooks/adapters/jvm/classfile/class.h"

#define MAGIC 0xCAFEBABE

/* What follows the tag of a constant; for a string, its length. 0 for a tag that we do not know. */
static size_t constant_size(enum constant_tag tag)
{
    switch (tag) {
    case CONSTANT_UTF8:
    case CONSTANT_CLASS:
    case CONSTANT_STRING:
    case CONSTANT_METHOD_TYPE:
    case CONSTANT_MODULE:
    case CONSTANT_PACKAGE:
        return 2;
    case CONSTANT_METHOD_HANDLE:
        return 3;
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT:
    case CONSTANT_FIELD:
    case CONSTANT_METHOD:
    case CONSTANT_INTERFACE_METHOD:
    case CONSTANT_NAME_AND_TYPE:
    case CONSTANT_DYNAMIC:
    case CONSTANT_INVOKE_DYNAMIC:
        return 4;
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE:
        return 8;
    }
    return 0;
}

enum constant_tag class_tag(const struct class_file *class, uint32_t index)
{
    if (index >= class->constants.count || class->constants.at[index] == NONE)
        return 0;
    return class->pool.at[class->constants.at[index]];
}

/* Two-byte word number `word` of a constant with that tag, or 0. */
static uint16_t constant_word(const struct class_file *class, uint32_t index, enum constant_tag tag,
                              uint32_t word)
{
    if (class_tag(class, index) != tag)
        return 0;
    return read_u2(
        &(struct byte_reader){class->pool.at + class->constants.at[index] + 1 + 2 * word, 2, false});
}

const char *class_text(const struct class_file *class, uint32_t index)
{
    return class_tag(class, index) == CONSTANT_UTF8 ? class->texts + class->constants.at[index] + 3 : "";
}

const char *class_name_at(const struct class_file *class, uint32_t index)
{
    return class_text(class, constant_word(class, index, CONSTANT_CLASS, 0));
}

struct member_reference class_reference(const struct class_file *class, uint32_t index)
{
    enum constant_tag tag = class_tag(class, index);
    bool has_owner = tag >= CONSTANT_FIELD && tag <= CONSTANT_INTERFACE_METHOD;
    uint16_t pair = has_owner || tag == CONSTANT_INVOKE_DYNAMIC ? constant_word(class, index, tag, 1) : 0;

    return (struct member_reference){
        class_name_at(class, has_owner ? constant_word(class, index, tag, 0) : 0),
        class_text(class, constant_word(class, pair, CONSTANT_NAME_AND_TYPE, 0)),
        class_text(class, constant_word(class, pair, CONSTANT_NAME_AND_TYPE, 1))};
}

uint16_t class_find_text(const struct class_file *class, const char *text)
{
    for (uint32_t index = 1; index < class->constants.count; index++)
        if (class_tag(class, index) == CONSTANT_UTF8 && strcmp(class_text(class, index), text) == 0)
            return (uint16_t)index;
    return 0;
}

static bool copy_texts(struct class_file *class)
{
    class->texts = malloc(class->pool.left + 1);
    if (!class->texts)
        return false;
    memcpy(class->texts, class->pool.at, class->pool.left);
    for (uint32_t index = 1; index < class->constants.count; index++)
        if (class_tag(class, index) == CONSTANT_UTF8) /* The NUL takes the place of the next tag. */
            class->texts[class->constants.at[index] + 3 + constant_word(class, index, CONSTANT_UTF8, 0)] =
                '\0';
    return true;
}

static bool read_pool(struct class_file *class, struct byte_reader *in)
{
    uint32_t count = read_u2(in);
    const uint8_t *start = in->at;

    if (!count || !array_append(&class->constants, NULL, count))
        return false;
    memset(class->constants.at, 0xff, count * sizeof *class->constants.at);
    for (uint32_t index = 1; index < count; index++) {
        class->constants.at[index] = (uint32_t)(in->at - start);

        enum constant_tag tag = read_u1(in);

        read_bytes(in, tag == CONSTANT_UTF8 ? read_u2(in) : constant_size(tag));
        index += tag == CONSTANT_LONG || tag == CONSTANT_DOUBLE;
        if (in->failed || !constant_size(tag) || index == count)
            return false;
    }
    class->pool = read_since(in, start);
    return copy_texts(class);
}

struct byte_reader class_read_attribute(const struct class_file *class, struct byte_reader *in,
                                        const char **name)
{
    *name = class_text(class, read_u2(in));
    return read_bytes(in, read_u4(in));
}

static struct class_member read_member(const struct class_file *class, struct byte_reader *in)
{
    const uint8_t *start = in->at;
    struct class_member member = {.access = read_u2(in), .new_code = SINK_IN_MEMORY};

    member.name = class_text(class, read_u2(in));
    member.descriptor = class_text(class, read_u2(in));
    for (uint32_t left = read_u2(in); left && !in->failed; left--) {
        const char *name;
        struct byte_reader body = class_read_attribute(class, in, &name);

        if (strcmp(name, "Code") == 0)
            member.code = body;
        else if (strcmp(name, "RuntimeVisibleAnnotations") == 0)
            member.annotations = body;
    }
    member.whole = read_since(in, start);
    return member;
}

static bool read_members(const struct class_file *class, struct byte_reader *in, member_list *members)
{
    for (uint32_t left = read_u2(in); left && !in->failed; left--)
        if (!array_push(members, read_member(class, in)))
            return false;
    return true;
}

static void read_header(struct class_file *class, struct byte_reader *in)
{
    const uint8_t *start = in->at;

    class->access = read_u2(in);
    class->this_class = read_u2(in);
    class->name = class_name_at(class, class->this_class);
    class->super_name = class_name_at(class, read_u2(in));
    read_bytes(in, 2 * read_u2(in)); /* The interfaces. */
    class->header = read_since(in, start);
}

static void read_attributes(struct class_file *class, struct byte_reader *in)
{
    class->attributes = *in;
    class->source_file = "";
    for (uint32_t left = read_u2(in); left && !in->failed; left--) {
        const char *name;
        struct byte_reader body = class_read_attribute(class, in, &name);

        if (strcmp(name, "SourceFile") == 0)
            class->source_file = class_text(class, read_u2(&body));
    }
}

bool class_read(struct class_file *class, const void *bytes, size_t size)
{
    struct byte_reader in = {bytes, size, false};

    *class = (struct class_file){.start = bytes};
    class->new_constants.bytes = class->new_fields.bytes = class->new_methods.bytes = SINK_IN_MEMORY;
    if (size > INT32_MAX || read_u4(&in) != MAGIC)
        return false;
    class->major_version = (uint16_t)read_u4(&in); /* The minor version is the upper half. */
    if (!read_pool(class, &in))
        return false;
    read_header(class, &in);
    if (!read_members(class, &in, &class->fields) || !read_members(class, &in, &class->methods))
        return false;
    read_attributes(class, &in);
    return read_to_end(&in) && *class->name;
}

void class_free(struct class_file *class)
{
    array_each (method, &class->methods)
        sink_finish(&method->new_code);
    array_free(&class->fields);
    array_free(&class->methods);
    array_free(&class->constants);
    free(class->texts);
    sink_finish(&class->new_constants.bytes);
    sink_finish(&class->new_fields.bytes);
    sink_finish(&class->new_methods.bytes);
    array_free(&class->new_constant_hashes);
    lookup_free(&class->new_constant_lookup);
}

size_t descriptor_type_length(const char *type)
{
    const char *element = type + strspn(type, "["), *last = *element == 'L' ? strchr(element, ';') : element;

    return last && *last && *last != ')' ? (size_t)(last - type) + 1 : 0;
}
