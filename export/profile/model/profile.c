/* Frees a profile, and finds or adds its notes, methods, threads and other rows. */
#include "export/profile/model/profile.h"

#include "export/profile/model/index.h"

void profile_free(struct profile *profile)
{
    array_each (thread, &profile->threads)
        array_free(&thread->counts);
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        free(schema_rows(profile, table)->at);
    array_free(&profile->members);
    array_free(&profile->launches);
    array_free(&profile->notes);
    array_free(&profile->events);
    array_free(&profile->opcodes);
    array_free(&profile->code_bytes);
    array_free(&profile->declared_opcodes);
    array_free(&profile->costs);
    index_free(profile->index);
    *profile = (struct profile){0};
}

void index_note(struct profile *profile, text_id text)
{
    if (!text || profile->index->texts.at[text].noted)
        return;
    profile->index->texts.at[text].noted = true;
    if (!array_push(&profile->notes, text))
        index_fail(profile);
}

void profile_note(struct profile *profile, const char *note)
{
    index_note(profile, profile_intern(profile, note));
}

text_id index_declare_opcode(struct profile *profile, text_id text)
{
    if (!index_of(profile) || profile->index->texts.at[text].declared)
        return text;
    profile->index->texts.at[text].declared = true;
    if (!array_push(&profile->declared_opcodes, text))
        index_fail(profile);
    return text;
}

text_id profile_declare_opcode(struct profile *profile, const char *name)
{
    return index_declare_opcode(profile, profile_intern(profile, name));
}

text_id index_choose_text(const struct profile *profile, text_id a, text_id b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    return strcmp(profile_text(profile, a), profile_text(profile, b)) < 0 ? a : b;
}

void index_describe_method(struct profile *profile, uint32_t index, const struct profile_method *method)
{
    struct profile_method *known = &profile->methods.at[index];

    known->source = index_choose_text(profile, known->source, method->source);
    known->tags = index_choose_text(profile, known->tags, method->tags);
    if (method->file_address - 1 < known->file_address - 1) /* 0 wraps around, and so loses. */
        known->file_address = method->file_address;
}

uint32_t profile_add_method(struct profile *profile, const struct profile_method *method)
{
    struct profile_method copy = *method; /* It may be a row of the array that is about to grow. */
    uint32_t index = schema_find_or_add(profile, TABLE_METHODS, &copy);

    if (index != NONE)
        index_describe_method(profile, index, &copy);
    return index;
}

uint32_t profile_interpreter(struct profile *profile)
{
    return profile_add_method(
        profile, &(struct profile_method){METHOD_NATIVE, .name = profile_intern(profile, "(interpreter)")});
}

uint32_t profile_add_inline(struct profile *profile, const struct profile_inline *inlined)
{
    struct profile_inline key = *inlined;

    if (!key.source && key.caller != NONE)
        key.source = profile->inlines.at[key.caller].source;
    return schema_find_or_add(profile, TABLE_INLINES, &key);
}

void index_settle_units(struct profile *profile)
{
    if (!profile->unit ||
        !array_any(method, &profile->methods, !method->unit && method->kind == METHOD_GENERATED))
        return;

    bool may_collide = array_any(method, &profile->methods, method->unit == profile->unit);

    array_each (method, &profile->methods) {
        struct profile_method settled = *method;

        if (method->unit || method->kind != METHOD_GENERATED)
            continue;
        settled.unit = profile->unit;
        if (!may_collide || schema_find(profile, TABLE_METHODS, &settled) == NONE)
            *method = settled;
    }
    lookup_free(&profile->index->finders[TABLE_METHODS].lookup);
    profile->index->finders[TABLE_METHODS] = (struct finder){0};
}

uint32_t profile_add_thread(struct profile *profile, text_id name, uint64_t serial)
{
    uint32_t index =
        schema_find_or_add(profile, TABLE_THREADS, &(struct profile_thread){.name = name, .serial = serial});

    if (index != NONE)
        profile->threads.at[index].name = name;
    return index;
}

uint32_t profile_find_exit(struct profile *profile, const struct profile_exit *key)
{
    return schema_find_or_add(profile, TABLE_EXITS, key);
}

uint32_t profile_find_link(struct profile *profile, const struct profile_link *key)
{
    return schema_find_or_add(profile, TABLE_LINKS, key);
}

uint32_t profile_find_stat(struct profile *profile, const struct profile_stat *key)
{
    return schema_find_or_add(profile, TABLE_STATS, key);
}

uint32_t profile_find_call(struct profile *profile, const struct profile_call *key)
{
    return schema_find_or_add(profile, TABLE_CALLS, key);
}

uint32_t profile_find_time(struct profile *profile, const struct profile_time *key)
{
    return schema_find_or_add(profile, TABLE_TIMES, key);
}

uint32_t profile_find_frame(struct profile *profile, const struct profile_frame *key)
{
    return schema_find_or_add(profile, TABLE_FRAMES, key);
}

uint32_t profile_find_jump(struct profile *profile, const struct profile_jump *key)
{
    return schema_find_or_add(profile, TABLE_JUMPS, key);
}

uint32_t profile_find_tick(struct profile *profile, const struct profile_tick *key)
{
    return schema_find_or_add(profile, TABLE_TICKS, key);
}
