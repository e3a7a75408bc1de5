/* Parses the body of a Callgrind file: its `key=value` lines and its cost lines. */
#include "export/command/interchange/callgrind/reader.h"

static bool ends_word(char character)
{
    return is_blank(character) || character == '\n';
}

__attribute__((cold)) static const char *bad_word(struct callgrind_reader *reader, const char *at,
                                                  const char *expected)
{
    struct slice word = {at, at};

    while (!ends_word(*word.end))
        word.end++;
    if (word.at == word.end)
        reader_complain(reader, "it ends where %s should be; is the file cut short?", expected);
    else
        reader_complain(reader, "'%.*s' is not %s", QUOTED(word), expected);
    return NULL;
}

/* Moves `values` by each relative subposition, or sets them. Returns the next word, or NULL on failure. */
__attribute__((always_inline)) static inline const char *read_subpositions(struct callgrind_reader *reader,
                                                                           const char *at, uint64_t *values)
{
    for (uint32_t column = 0; column < reader->subpositions; column++) {
        uint64_t number = 0;
        bool relative = *at == '+' || *at == '-' || *at == '*';
        const char *end = *at == '*' ? at + 1 : scan_number(at + relative, &number);

        if (!end || !ends_word(*end))
            return bad_word(reader, at, "a position");
        values[column] = (relative ? values[column] : 0) + (*at == '-' ? -number : number);
        at = skip_blanks(end);
    }
    return at;
}

static inline struct callgrind_place place_at(const struct callgrind_reader *reader, text_id source,
                                              const uint64_t *values)
{
    uint64_t line = reader->line_column == NONE ? 0 : values[reader->line_column];

    return (struct callgrind_place){source, line <= UINT32_MAX ? (uint32_t)line : 0,
                                    reader->address_column == NONE ? 0 : values[reader->address_column]};
}

__attribute__((always_inline)) static inline const char *
read_costs(struct callgrind_reader *reader, const char *at, cost *costs, uint32_t *count)
{
    uint32_t event = 0, events = reader->profile->events.count;

    for (; *at != '\n'; event++) {
        uint64_t number = 0;
        const char *end = scan_number(at, &number);

        if (!end)
            end = *at == '.' ? at + 1 : *at == '-' ? scan_number(at + 1, &number) : NULL;
        if (!end || !ends_word(*end))
            return bad_word(reader, at, "a whole number below 2^64");
        if (event == events) {
            reader_complain(reader, "it has more costs than 'events:' has names");
            return NULL;
        }
        costs[event] = *at == '-' ? -(cost)number : number;
        at = skip_blanks(end);
    }
    *count = event;
    return at + 1;
}

const char *body_costs(struct callgrind_reader *reader, const char *at, cost *costs, uint32_t *count)
{
    return read_costs(reader, skip_blanks(at), costs, count);
}

/* Completes the call or jump that the line before began. */
static bool keep_transfer(struct callgrind_reader *reader, struct callgrind_place from, const cost *costs,
                          uint32_t count)
{
    struct transfer transfer = reader->transfer;

    reader->transfer.kind = TRANSFER_NONE;
    if (transfer.kind == TRANSFER_JUMP && reader->by_function)
        return true;
    transfer.visit = reader->visit;
    transfer.from = from;
    transfer.costs = reader->call_costs.count;
    if (transfer.kind == TRANSFER_CALL && transfer.target.name.nested) {
        count = 0; /* The call to the outermost activation has this cost already. */
        reader->profile->flags |= PROFILE_OUTERMOST_COSTS;
    }
    if (transfer.kind == TRANSFER_CALL &&
        !(array_append(&reader->call_costs, costs, count) &&
          array_append(&reader->call_costs, NULL, reader->profile->events.count - count)))
        return fail_memory(reader->error);
    return array_push(&reader->transfers, transfer) || fail_memory(reader->error);
}

static bool add_self_costs(struct callgrind_reader *reader, struct callgrind_place place, const cost *costs,
                           uint32_t count)
{
    struct profile *profile = reader->profile;
    struct visit *visit = &reader->visits.at[reader->visit];
    uint32_t position = !reader->by_function ? positions_find(reader, visit, place)
                        : visit->run.count   ? visit->run.first
                                             : positions_find(reader, visit, (struct callgrind_place){0});

    if (position == NONE)
        return fail_memory(reader->error);
    for (uint32_t event = 0; event < count; event++) {
        profile->costs.at[profile->positions.at[position].costs + event] += costs[event];
        reader->sums[event] += costs[event];
    }
    return true;
}

const char *body_cost_line(struct callgrind_reader *reader, const char *at)
{
    cost costs[MOST_EVENTS];
    uint32_t count = 0;

    at = read_subpositions(reader, at, reader->subposition);
    if (at)
        at = read_costs(reader, at, costs, &count);
    if (!at || (reader->visit == NONE && !functions_enter(reader)))
        return NULL;

    struct callgrind_place place = place_at(reader, reader->source, reader->subposition);
    bool inclusive = reader->transfer.kind == TRANSFER_CALL;

    reader->has_costs = true;
    reader->source_is_new = false;
    if (reader->transfer.kind != TRANSFER_NONE && !keep_transfer(reader, place, costs, count))
        return NULL;
    return inclusive || !count || add_self_costs(reader, place, costs, count) ? at : NULL;
}

static const char *read_count(struct callgrind_reader *reader, const char *at, uint64_t *count)
{
    const char *end = scan_number(at, count);

    return end && (ends_word(*end) || *end == '/') ? skip_blanks(end)
                                                   : bad_word(reader, at, "a count below 2^64");
}

/* The target's position is of no use to us, and producers disagree on its form. */
static bool read_call(struct callgrind_reader *reader, struct slice value)
{
    if (reader->callee.name.text == NONE)
        return reader_fail(reader, "'calls=' needs a 'cfn=' line before it");
    reader->transfer = (struct transfer){.kind = TRANSFER_CALL, .target = reader->callee};
    reader->callee_was_used = true;
    return read_count(reader, value.at, &reader->transfer.count) != NULL;
}

/* The specification has "jcnd=executed taken", and Valgrind writes "jcnd=taken/executed". */
static bool read_jump(struct callgrind_reader *reader, struct slice value, bool conditional)
{
    struct transfer *jump = &reader->transfer;
    uint64_t target[MOST_SUBPOSITIONS];
    const char *at;

    *jump = (struct transfer){.kind = TRANSFER_JUMP, .target = reader->jump_target};
    reader->jump_target = NO_FUNCTION;
    if (!(at = read_count(reader, value.at, &jump->count)))
        return false;
    jump->taken = jump->count;
    if (conditional)
        at = *at == '/' ? read_count(reader, at + 1, &jump->count) : read_count(reader, at, &jump->taken);
    memcpy(target, reader->subposition, sizeof target); /* A target does not move the base. */
    if (!at || !read_subpositions(reader, at, target))
        return false;
    jump->to = place_at(reader, jump->target.file == NONE ? reader->source : jump->target.file, target);
    return true;
}

static bool read_text(struct callgrind_reader *reader, enum name_kind kind, struct slice value, text_id *text)
{
    struct callgrind_name name;

    if (!functions_read_name(reader, kind, value, &name))
        return false;
    *text = name.text;
    return true;
}

/* cob= and cfi= hold for one callee, and come on either side of its cfn=. */
static struct callgrind_function *next_callee(struct callgrind_reader *reader)
{
    if (reader->callee_was_used)
        reader->callee.object = reader->callee.file = NONE;
    reader->callee_was_used = false;
    return &reader->callee;
}

static bool read_function(struct callgrind_reader *reader, struct slice value)
{
    if (reader->source_is_new) /* Some producers write fi= for fl=. */
        reader->function.file = reader->source;
    reader->source = reader->function.file;
    reader->visit = NONE;
    reader->callee_was_used = true;
    return functions_read_name(reader, NAME_FUNCTION, value, &reader->function.name);
}

static bool read_source(struct callgrind_reader *reader, struct slice value, bool inlined)
{
    if (!read_text(reader, NAME_FILE, value, &reader->source))
        return false;
    reader->source_is_new = true;
    if (!inlined) {
        reader->function.file = reader->source;
        reader->visit = NONE;
    }
    return true;
}

bool body_line(struct callgrind_reader *reader, struct slice key, struct slice value)
{
    if (reader->transfer.kind == TRANSFER_CALL && !slice_is(key, "fi") && !slice_is(key, "fe"))
        return reader_fail(reader, "the line after 'calls=' must give the call's position and costs");
    if (slice_is(key, "calls") || slice_is(key, "rcalls"))
        return read_call(reader, value);
    if (slice_is(key, "cfn"))
        return functions_read_name(reader, NAME_FUNCTION, value, &next_callee(reader)->name);
    if (slice_is(key, "cfi") || slice_is(key, "cfl"))
        return read_text(reader, NAME_FILE, value, &next_callee(reader)->file);
    if (slice_is(key, "cob"))
        return read_text(reader, NAME_OBJECT, value, &next_callee(reader)->object);
    if (slice_is(key, "jump") || slice_is(key, "jcnd"))
        return read_jump(reader, value, slice_is(key, "jcnd"));
    if (slice_is(key, "jfi"))
        return read_text(reader, NAME_FILE, value, &reader->jump_target.file);
    if (slice_is(key, "jfn"))
        return functions_read_name(reader, NAME_FUNCTION, value, &reader->jump_target.name);
    if (slice_is(key, "fn"))
        return read_function(reader, value);
    if (slice_is(key, "fl") || slice_is(key, "fi") || slice_is(key, "fe"))
        return read_source(reader, value, !slice_is(key, "fl"));
    if (slice_is(key, "ob")) {
        reader->visit = NONE;
        return read_text(reader, NAME_OBJECT, value, &reader->function.object);
    }
    if (slice_is(key, "frfn")) /* From --separate-callers with --mangle-names=no. It may define an id. */
        return functions_read_name(reader, NAME_FUNCTION, value, &(struct callgrind_name){0});
    return slice_is(key, "rec") || reader_fail(reader, "'%.*s=' is not in the Callgrind format", QUOTED(key));
}
