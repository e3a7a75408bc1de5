/*
 * The Callgrind reader's state. read.c finds the lines, header.c takes `key: value`, body.c takes `key=value`
 * and costs, functions.c turns names into methods, and positions.c finds each cost's row.
 */
#ifndef EXPORT_COMMAND_INTERCHANGE_CALLGRIND_READER_H
#define EXPORT_COMMAND_INTERCHANGE_CALLGRIND_READER_H

#include "export/base/lookup.h"
#include "export/profile/model/profile.h"

enum {
    MOST_EVENTS = 64,
    MOST_SUBPOSITIONS = 3
};

/* Part of a line. Every line ends with a newline, so a scan that stops at one needs no other bound. */
struct slice {
    const char *at, *end;
};

enum name_kind {
    NAME_OBJECT,
    NAME_FILE,
    NAME_FUNCTION,
    NAME_KINDS
};

struct callgrind_name {
    text_id text;
    bool defined;
    bool nested; /* It was written f'2: an activation within another of the same function. */
};

/* A function as the file names it. Where a call or jump leaves out the object or file, that is NONE. */
struct callgrind_function {
    text_id object, file;
    struct callgrind_name name;
};

#define NO_FUNCTION ((struct callgrind_function){NONE, NONE, {.text = NONE}})

struct callgrind_place {
    text_id source;
    uint32_t line;
    uint64_t address;
};

/* The rows of profile.positions that one thread has in one method. */
struct visit {
    uint32_t thread, method;
    struct span run; /* Those that are adjacent and sorted. The rest are in `stragglers`. */
};

/* A call or jump, kept until the end of the file because its target may not have appeared yet. */
struct transfer {
    enum {
        TRANSFER_NONE,
        TRANSFER_CALL,
        TRANSFER_JUMP
    } kind;
    uint32_t visit;
    struct callgrind_function target;
    struct callgrind_place from, to;
    uint64_t count, taken;
    uint32_t costs; /* A call's, in reader.call_costs. */
};

struct known_name {
    uint64_t key[2];
    struct callgrind_name name;
    uint32_t index; /* Of a method or a visit. */
};

struct callgrind_reader {
    struct profile *profile;
    struct error *error;
    bool by_function; /* Lines, addresses and jumps are checked but not kept. */
    uint64_t line_number;

    /* From the header. */
    uint32_t subpositions, address_column, line_column; /* A column is NONE if there is no such. */
    text_id thread_name;
    bool ends_with_totals;  /* This producer always writes them. */
    bool ends_with_summary; /* This one writes a summary last, unless it is killed. */
    bool versioned, describes_caches, has_summary;

    /* The current part. */
    bool has_costs;
    uint32_t claimed_count; /* How many events its `totals:` gave. */
    cost claimed[MOST_EVENTS], sums[MOST_EVENTS];

    /* What the next cost line refers to. */
    struct callgrind_function function, callee, jump_target;
    text_id source;
    bool source_is_new, callee_was_used;
    uint32_t thread, visit; /* NONE until a cost line needs them. */
    uint64_t subposition[MOST_SUBPOSITIONS];
    struct transfer transfer;

    ARRAY(struct callgrind_name) small_ids[NAME_KINDS];
    ARRAY(struct known_name) names;
    struct lookup name_lookup, stragglers;
    ARRAY(struct visit) visits;
    bool rows_are_final; /* Jumps refer to positions by index, so none may move. */
    ARRAY(struct transfer) transfers;
    ARRAY(cost) call_costs;
};

/* Sets the error, with the line's number. */
void reader_complain(struct callgrind_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define reader_fail(reader, ...) (reader_complain(reader, __VA_ARGS__), false)

/* How much of a slice to quote in a message, with "%.*s". */
#define QUOTED(slice) (int)((slice).end - (slice).at < 60 ? (slice).end - (slice).at : 60), (slice).at

bool header_line(struct callgrind_reader *reader, struct slice key, struct slice value);
bool header_finish(struct callgrind_reader *reader);

bool body_line(struct callgrind_reader *reader, struct slice key, struct slice value);

/* Each takes what follows on a line and returns the next line, or NULL on failure. */
const char *body_cost_line(struct callgrind_reader *reader, const char *at);
const char *body_costs(struct callgrind_reader *reader, const char *at, cost *costs, uint32_t *count);

/* Reads "(1) name", "(1)" or "name". */
bool functions_read_name(struct callgrind_reader *reader, enum name_kind kind, struct slice value,
                         struct callgrind_name *name);

/* Sets reader->thread and reader->visit. */
bool functions_enter(struct callgrind_reader *reader);

/* Adds the calls and jumps to the profile. */
bool functions_finish(struct callgrind_reader *reader);

/* Finds or adds the row, whose index holds until the next call. NONE if memory ran out. */
uint32_t positions_find(struct callgrind_reader *reader, struct visit *visit, struct callgrind_place place);

static inline bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline const char *skip_blanks(const char *at)
{
    while (is_blank(*at))
        at++;
    return at;
}

static inline bool slice_is(struct slice slice, const char *word)
{
    return (size_t)(slice.end - slice.at) == strlen(word) && strncasecmp(slice.at, word, strlen(word)) == 0;
}

/* Reads a decimal or 0x number, and returns what follows it. NULL if there is none, or it passes 2^64. */
static inline const char *scan_number(const char *at, uint64_t *number)
{
    uint64_t value = 0;
    const char *first = at;

    if (at[0] == '0' && (at[1] | ' ') == 'x') {
        for (first = at += 2; is_digit(*at) || ((*at | ' ') >= 'a' && (*at | ' ') <= 'f'); at++) {
            if (value >> 60)
                return NULL;
            value = value << 4 | (uint64_t)(is_digit(*at) ? *at - '0' : (*at | ' ') - 'a' + 10);
        }
    } else {
        for (; is_digit(*at); at++)
            if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *at - '0', &value))
                return NULL;
    }
    *number = value;
    return at == first ? NULL : at;
}

#endif
