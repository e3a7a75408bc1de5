/* Parses a Callgrind file's `key: value` lines, and checks each of the parts that they divide it into. */
#include "export/command/interchange/callgrind/callgrind.h"
#include "export/command/interchange/callgrind/reader.h"

#include <stdio.h>

static bool take_prefix(struct slice *value, const char *prefix)
{
    size_t size = strlen(prefix);
    bool found = (size_t)(value->end - value->at) >= size && strncasecmp(value->at, prefix, size) == 0;

    value->at += found ? size : 0;
    return found;
}

static struct slice take_word(struct slice *value)
{
    struct slice word = {value->at, value->at};

    while (word.end < value->end && !is_blank(*word.end))
        word.end++;
    value->at = word.end < value->end ? skip_blanks(word.end) : word.end;
    return word;
}

static text_id intern(struct callgrind_reader *reader, struct slice text)
{
    return profile_intern_bytes(reader->profile, text.at, strnlen(text.at, (size_t)(text.end - text.at)));
}

/* `summary:` is often wrong, but `totals:` is the sum of the self costs, so it shows up a damaged file. */
static bool end_part(struct callgrind_reader *reader)
{
    const struct profile *profile = reader->profile;

    if (reader->transfer.kind == TRANSFER_CALL || (reader->ends_with_totals && !reader->claimed_count))
        return fail_input(reader->error, "it is cut short, with %s; copy or record it again",
                          reader->transfer.kind == TRANSFER_CALL ? "no costs after 'calls='"
                                                                 : "no 'totals:' line");
    for (uint32_t event = 0; event < reader->claimed_count; event++)
        if (reader->claimed[event] != reader->sums[event])
            return fail_input(
                reader->error,
                "its %s costs do not add up to its 'totals:' line, so it is cut short or damaged; "
                "copy or record it again",
                profile_text(profile, profile->events.at[event]));
    if (reader->ends_with_summary && !reader->has_summary) {
        reader->profile->flags |= PROFILE_INCOMPLETE;
        profile_note(reader->profile,
                     "the file is cut short, with no 'summary:' line; Xdebug writes a call when "
                     "it returns, so those still running are missing");
    }
    reader->has_summary = false;
    memset(reader->claimed, 0, sizeof reader->claimed);
    memset(reader->sums, 0, sizeof reader->sums);
    reader->claimed_count = 0;
    reader->has_costs = false;
    return true;
}

static bool read_events(struct callgrind_reader *reader, struct slice value)
{
    struct profile *profile = reader->profile;
    bool first = !profile->events.count, same = true;
    uint32_t count = 0;

    for (; value.at < value.end; count++) {
        struct slice word = take_word(&value);
        text_id event = intern(reader, word);

        if (!*word.at)
            return reader_fail(reader,
                               "it holds a zero byte, so the file is damaged; copy or record it again");
        if (count == MOST_EVENTS)
            return reader_fail(reader, "more events than the limit of %d", MOST_EVENTS);
        for (uint32_t earlier = 0; first && earlier < count; earlier++)
            if (profile->events.at[earlier] == event)
                return reader_fail(reader, "the event '%.*s' is named twice", QUOTED(word));
        if (first && !array_push(&profile->events, event))
            return fail_memory(reader->error);
        same &= count < profile->events.count && profile->events.at[count] == event;
    }
    if (!count)
        return reader_fail(reader, "'events:' names no event");
    return (same && count == profile->events.count) ||
           reader_fail(reader, "this part's events differ from the first part's; put them in separate files");
}

static bool read_positions(struct callgrind_reader *reader, struct slice value)
{
    reader->subpositions = 0;
    reader->address_column = reader->line_column = NONE;
    for (; value.at < value.end; reader->subpositions++) {
        struct slice word = take_word(&value);

        if (reader->subpositions == MOST_SUBPOSITIONS)
            return reader_fail(reader, "'positions:' takes at most instr, bb and line");
        if (slice_is(word, "line"))
            reader->line_column = reader->subpositions;
        else if (!slice_is(word, "instr") && !slice_is(word, "addr") && !slice_is(word, "bb"))
            return reader_fail(reader, "'positions:' takes instr, bb and line, not '%.*s'", QUOTED(word));
        else if (reader->address_column == NONE)
            reader->address_column = reader->subpositions;
    }
    return reader->subpositions || reader_fail(reader, "'positions:' names no position");
}

static bool read_totals(struct callgrind_reader *reader, struct slice value)
{
    cost costs[MOST_EVENTS];
    uint32_t count;

    if (!reader->profile->events.count)
        return true;
    if (!body_costs(reader, value.at, costs, &count))
        return false;
    for (uint32_t event = 0; event < count; event++)
        reader->claimed[event] += costs[event];
    reader->claimed_count = MAX(count, reader->claimed_count);
    return true;
}

static bool read_version(struct callgrind_reader *reader, struct slice value)
{
    uint64_t major;

    reader->versioned = true;
    if (scan_number(value.at, &major) && major > 1)
        return reader_fail(
            reader, "version %.*s of the Callgrind format is newer than the version 1 that iprof reads",
            QUOTED(value));
    return true;
}

static void read_creator(struct callgrind_reader *reader, struct slice value)
{
    reader->ends_with_totals = take_prefix(&value, "callgrind-") || take_prefix(&value, "iprof ");
    reader->ends_with_summary = take_prefix(&value, "xdebug ");
}

static void read_command(struct callgrind_reader *reader, struct slice value)
{
    struct slice program = take_word(&value);
    const char *slash = memrchr(program.at, '/', (size_t)(program.end - program.at));

    if (!reader->profile->program)
        reader->profile->program =
            intern(reader, (struct slice){slash ? slash + 1 : program.at, program.end});
}

static void read_description(struct callgrind_reader *reader, struct slice value)
{
    bool incomplete = take_prefix(&value, CALLGRIND_INCOMPLETE);

    reader->profile->flags |= incomplete ? PROFILE_INCOMPLETE : 0;
    if (incomplete || take_prefix(&value, CALLGRIND_NOTE))
        profile_note(reader->profile, profile_text(reader->profile, intern(reader, value)));
    else if (take_prefix(&value, CALLGRIND_OUTERMOST))
        reader->profile->flags |= PROFILE_OUTERMOST_COSTS;
    else if (take_prefix(&value, CALLGRIND_GUESSED))
        reader->profile->flags |= PROFILE_GUESSED_COSTS;
    else
        reader->describes_caches |= take_prefix(&value, "I1 cache:");
}

static void read_thread(struct callgrind_reader *reader, struct slice value)
{
    char name[80];

    snprintf(name, sizeof name, "thread %.*s", QUOTED(value));
    reader->thread_name = profile_intern(reader->profile, name);
    reader->thread = reader->visit = NONE;
}

bool header_line(struct callgrind_reader *reader, struct slice key, struct slice value)
{
    bool new_part = slice_is(key, "version") || slice_is(key, "creator") || slice_is(key, "part") ||
                    slice_is(key, "thread") || slice_is(key, "events");

    if (new_part && reader->has_costs && !end_part(reader))
        return false;
    if (slice_is(key, "events"))
        return read_events(reader, value);
    if (slice_is(key, "positions"))
        return read_positions(reader, value);
    if (slice_is(key, "totals"))
        return read_totals(reader, value);
    if (slice_is(key, "version"))
        return read_version(reader, value);
    if (slice_is(key, "creator"))
        read_creator(reader, value);
    else if (slice_is(key, "cmd"))
        read_command(reader, value);
    else if (slice_is(key, "desc"))
        read_description(reader, value);
    else if (slice_is(key, "thread"))
        read_thread(reader, value);
    else if (slice_is(key, "summary"))
        reader->has_summary = true;
    return true;
}

bool header_finish(struct callgrind_reader *reader)
{
    bool cachegrind = reader->describes_caches && !reader->versioned;

    if (cachegrind && !reader->has_summary && !reader->claimed_count)
        return fail_input(reader->error, "it is cut short, with no 'summary:' line; copy or record it again");
    return end_part(reader);
}
