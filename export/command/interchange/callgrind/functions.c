/*
 * Resolves a Callgrind file's names, which may be abbreviated to ids such as "(1)", into methods, and adds
 * the calls and jumps between them. The format identifies a function by its object, file and name.
 */
#include "export/base/sink.h"
#include "export/command/interchange/callgrind/reader.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_CONTEXT_BYTES = 1 << 16,
    SMALL_IDS = 1 << 18 /* These index an array, and larger ones are hashed. */
};

/*
 * One hash table holds names by id, functions and visits. A key is tagged with a name_kind or one of these.
 */
enum {
    KEY_FUNCTION = NAME_KINDS,
    KEY_VISIT
};

/* NULL if it is not there, or if it is to be added and memory ran out. */
static struct known_name *find(struct callgrind_reader *reader, uint64_t high, uint64_t low, bool add)
{
    struct known_name key = {.key = {high, low}, .index = NONE};
    uint64_t hash = hash_bytes(key.key, sizeof key.key, 0);

    uint32_t index =
        lookup_find(&reader->name_lookup, hash, i, !memcmp(reader->names.at[i].key, key.key, sizeof key.key));

    if (index != NONE)
        return &reader->names.at[index];
    if (!add || !lookup_add(&reader->name_lookup, hash, reader->names.count) ||
        !array_push(&reader->names, key))
        return NULL;
    return &reader->names.at[reader->names.count - 1];
}

static struct known_name *find_function(struct callgrind_reader *reader, text_id object, text_id file,
                                        text_id name, bool add)
{
    return find(reader, (uint64_t)name << 32 | KEY_FUNCTION, (uint64_t)object << 32 | file, add);
}

/* NULL if memory ran out. */
static struct callgrind_name *find_id(struct callgrind_reader *reader, enum name_kind kind, uint64_t id)
{
    uint32_t count = reader->small_ids[kind].count;

    if (id < SMALL_IDS)
        return id < count || array_append(&reader->small_ids[kind], NULL, id + 1 - count)
                   ? &reader->small_ids[kind].at[id]
                   : NULL;

    struct known_name *known = find(reader, kind, id, true);

    return known ? &known->name : NULL;
}

/* Reads a depth of 2 or more, and returns what follows it, or NULL. A name such as 0x1150 is no depth. */
static const char *scan_depth(const char *at)
{
    uint64_t depth = 0;
    const char *end = *at == '0' ? NULL : scan_number(at, &depth);

    return depth > 1 ? end : NULL;
}

/* The 'N of f'N, or of f'N'caller under --separate-callers. Empty if there is none. */
static struct slice depth_mark(struct slice name)
{
    const char *first = memchr(name.at, '\'', (size_t)(name.end - name.at));
    const char *end = first ? scan_depth(first + 1) : NULL;

    /* The last test leaves alone a character literal in a template argument, as in f<'2'>. */
    if (end && *end == '\'' && end + 1 < name.end && !strchr(",>)", end[1]))
        return (struct slice){first, end};

    const char *last = first ? memrchr(name.at, '\'', (size_t)(name.end - name.at)) : NULL;

    if (last && last > name.at && scan_depth(last + 1) == name.end)
        return (struct slice){last, name.end};
    return (struct slice){name.end, name.end};
}

static bool intern_name(struct callgrind_reader *reader, enum name_kind kind, struct slice text,
                        struct callgrind_name *name)
{
    size_t size = (size_t)(text.end - text.at);
    struct slice mark = kind == NAME_FUNCTION ? depth_mark(text) : (struct slice){text.end, text.end};

    if (memchr(text.at, 0, size))
        return reader_fail(reader,
                           "a name holds a zero byte, so the file is damaged; copy or record it again");
    *name = (struct callgrind_name){.defined = true, .nested = mark.at < mark.end};
    if (kind != NAME_FUNCTION && slice_is(text, "???"))
        return true;
    if (mark.end == text.end) {
        name->text = profile_intern_bytes(reader->profile, text.at, (size_t)(mark.at - text.at));
        return true;
    }

    char *joined = malloc(size), *end;

    if (!joined)
        return fail_memory(reader->error);
    end = mempcpy(mempcpy(joined, text.at, (size_t)(mark.at - text.at)), mark.end,
                  (size_t)(text.end - mark.end));
    name->text = profile_intern_bytes(reader->profile, joined, (size_t)(end - joined));
    free(joined);
    return true;
}

/* Reads "(1)", and returns what follows it, or NULL. */
static const char *scan_id(const char *at, uint64_t *id)
{
    const char *close = *at == '(' ? scan_number(at + 1, id) : NULL;

    return close && *close == ')' ? close + 1 : NULL;
}

/*
 * With --mangle-names=no, Callgrind gives a function in its context as ids, such as "(2)'(1)" or "(2)'3'(1)".
 * Spells those out. False for any other name.
 */
static bool expand_context(struct callgrind_reader *reader, struct slice text, struct sink *out)
{
    for (const char *at = text.at;; at++) {
        uint64_t id;
        const char *end = scan_id(at, &id);
        const struct callgrind_name *known = end ? find_id(reader, NAME_FUNCTION, id) : NULL;

        if (known && known->defined)
            sink_text(out, profile_text(reader->profile, known->text));
        else if (at > text.at && (end = scan_depth(at)))
            sink_bytes(out, at, (size_t)(end - at));
        else
            return false;
        if (end == text.end || *end != '\'' || out->size > LONGEST_CONTEXT_BYTES)
            return end == text.end && at > text.at;
        sink_char(out, *(at = end));
    }
}

static bool define_name(struct callgrind_reader *reader, enum name_kind kind, struct slice text,
                        struct callgrind_name *name)
{
    struct sink context = SINK_IN_MEMORY;
    bool expanded = kind == NAME_FUNCTION && expand_context(reader, text, &context);

    if (expanded) {
        sink_char(&context, '\n');
        text = context.error ? text : (struct slice){context.bytes, context.bytes + context.size - 1};
    }

    bool defined = context.error ? fail_memory(reader->error) : intern_name(reader, kind, text, name);

    sink_finish(&context);
    return defined;
}

/* yappi calls functions that it never names. Each id stays apart from the others. */
static void name_by_id(struct callgrind_reader *reader, uint64_t id, struct callgrind_name *name)
{
    char text[48];

    snprintf(text, sizeof text, "(unnamed %" PRIu64 ")", id);
    *name = (struct callgrind_name){.text = profile_intern(reader->profile, text)};
    profile_note(reader->profile,
                 "the file calls functions by ids that no earlier line names; each is shown as "
                 "(unnamed ID)");
}

bool functions_read_name(struct callgrind_reader *reader, enum name_kind kind, struct slice value,
                         struct callgrind_name *name)
{
    uint64_t id;
    const char *rest = scan_id(value.at, &id);

    if (!rest || *rest == '\'')
        return define_name(reader, kind, value, name);

    bool defines = rest < value.end;

    if (defines && !define_name(reader, kind, (struct slice){skip_blanks(rest), value.end}, name))
        return false;

    struct callgrind_name *known = find_id(reader, kind, id);

    if (!known)
        return fail_memory(reader->error);
    if (defines)
        *known = *name;
    *name = *known;
    /* Old versions of Callgrind never spell out an empty object or file. */
    if (known->defined || kind != NAME_FUNCTION)
        return true;
    if (name != &reader->callee.name)
        return reader_fail(reader, "no earlier line gives the name that (%" PRIu64 ") stands for", id);
    name_by_id(reader, id, name);
    return true;
}

static uint32_t add_method(struct callgrind_reader *reader, text_id object, text_id file, text_id name)
{
    struct profile *profile = reader->profile;

    return profile_add_method(
        profile, &(struct profile_method){
                     .module = object, .source = file, .name = name ? name : profile_intern(profile, "???")});
}

static uint32_t define_method(struct callgrind_reader *reader, const struct callgrind_function *function)
{
    struct known_name *known =
        find_function(reader, function->object, function->file, function->name.text, true);
    uint32_t method;

    if (!known || known->index != NONE)
        return known ? known->index : NONE;
    method = known->index = add_method(reader, function->object, function->file, function->name.text);
    if (!(known = find_function(reader, NONE, NONE, function->name.text, true)))
        return NONE;
    if (known->index == NONE)
        known->index = method;
    return method;
}

static uint32_t find_visit(struct callgrind_reader *reader, uint32_t thread, uint32_t method)
{
    struct known_name *known = thread == NONE || method == NONE
                                   ? NULL
                                   : find(reader, KEY_VISIT, (uint64_t)thread << 32 | method, true);

    if (known && known->index == NONE &&
        array_push(&reader->visits, (struct visit){.thread = thread, .method = method}))
        known->index = reader->visits.count - 1;
    return known ? known->index : NONE;
}

bool functions_enter(struct callgrind_reader *reader)
{
    if (reader->thread == NONE)
        reader->thread = profile_add_thread(
            reader->profile,
            reader->thread_name ? reader->thread_name : profile_intern(reader->profile, "(all)"), 0);
    reader->visit = find_visit(reader, reader->thread, define_method(reader, &reader->function));
    return reader->visit != NONE || fail_memory(reader->error);
}

/*
 * A target's object and file default to the caller's. Many producers leave them out even when they differ,
 * so where that names no function, the first one of that name will do.
 */
static uint32_t target_method(struct callgrind_reader *reader, const struct transfer *transfer)
{
    uint32_t caller = reader->visits.at[transfer->visit].method;
    const struct profile_method *from = &reader->profile->methods.at[caller];
    const struct callgrind_function *target = &transfer->target;
    text_id object = target->object == NONE ? from->module : target->object;
    text_id file = target->file == NONE ? transfer->from.source : target->file;
    bool jump = transfer->kind == TRANSFER_JUMP;
    const struct known_name *known;

    if (jump && (target->name.text == NONE || target->name.text == from->name))
        return caller;
    if ((known = find_function(reader, object, file, target->name.text, false)))
        return known->index;
    if (target->file == NONE &&
        (known = find_function(reader, object, from->source, target->name.text, false)))
        return known->index;
    if ((known = find_function(reader, NONE, NONE, target->name.text, false))) {
        const struct profile_method *first = &reader->profile->methods.at[known->index];

        if ((target->object == NONE || first->module == object) &&
            (target->file == NONE || jump || first->source == file))
            return known->index;
    }
    return add_method(reader, object, file, target->name.text);
}

static bool too_large(struct callgrind_reader *reader)
{
    return fail_input(reader->error, "its costs or counts add up to more than 2^64");
}

static bool add_call(struct callgrind_reader *reader, const struct transfer *transfer, uint32_t callee)
{
    struct profile *profile = reader->profile;
    struct callgrind_place from = reader->by_function ? (struct callgrind_place){0} : transfer->from;
    struct visit visit = reader->visits.at[transfer->visit];
    uint32_t index =
        profile_find_call(profile, &(struct profile_call){visit.thread, visit.method, callee, from.source,
                                                          from.line, from.address, 0, 0});

    if (index == NONE)
        return fail_memory(reader->error);

    struct profile_call *call = &profile->calls.at[index];

    for (uint32_t event = 0; event < profile->events.count; event++)
        profile->costs.at[call->costs + event] += reader->call_costs.at[transfer->costs + event];
    return profile_count_add(&call->calls, transfer->count) || too_large(reader);
}

static uint32_t find_jump(struct callgrind_reader *reader, const struct transfer *transfer, uint32_t target)
{
    uint32_t visit = find_visit(reader, reader->visits.at[transfer->visit].thread, target);

    if (visit == NONE)
        return NONE;

    uint32_t from = positions_find(reader, &reader->visits.at[transfer->visit], transfer->from);
    uint32_t to = positions_find(reader, &reader->visits.at[visit], transfer->to);

    if (from == NONE || to == NONE)
        return NONE;
    return profile_find_jump(reader->profile, &(struct profile_jump){.from = from, .to = to});
}

static bool add_jump(struct callgrind_reader *reader, const struct transfer *transfer, uint32_t target)
{
    uint32_t index = find_jump(reader, transfer, target);

    if (index == NONE)
        return fail_memory(reader->error);

    struct profile_jump *jump = &reader->profile->jumps.at[index];

    return (profile_count_add(&jump->executed, transfer->count) &&
            profile_count_add(&jump->taken, transfer->taken)) ||
           too_large(reader);
}

/* Whether the magnitudes of the costs add up to less than 2^64, so that no sum of them can overflow. */
static bool costs_fit(const struct profile *profile)
{
    cost magnitudes[MOST_EVENTS] = {0};

    array_each (position, &profile->positions)
        for (uint32_t event = 0; event < profile->events.count; event++) {
            cost own = profile->costs.at[position->costs + event];

            if ((magnitudes[event] += cost_magnitude(own)) > UINT64_MAX)
                return false;
        }
    array_each (call, &profile->calls)
        for (uint32_t event = 0; event < profile->events.count; event++)
            if (cost_magnitude(profile->costs.at[call->costs + event]) > UINT64_MAX)
                return false;
    return true;
}

bool functions_finish(struct callgrind_reader *reader)
{
    reader->rows_are_final = true;
    array_each (transfer, &reader->transfers) {
        uint32_t target = target_method(reader, transfer);

        if (target == NONE)
            return fail_memory(reader->error);
        if (!(transfer->kind == TRANSFER_CALL ? add_call(reader, transfer, target)
                                              : add_jump(reader, transfer, target)))
            return false;
    }
    return costs_fit(reader->profile) || too_large(reader);
}
