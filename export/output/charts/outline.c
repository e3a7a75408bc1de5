/* Reads just the qualified name of a symbol in the Itanium C++ ABI's mangling, and steps over the rest. */
#include "export/output/charts/outline.h"

#include "export/base/array.h"
#include "export/base/sink.h"
#include "export/output/tables/shorten.h"

#define DIGITS "0123456789"

struct outliner {
    const char *at;
    struct sink out;
    const char *last; /* The latest identifier, which names a constructor. */
    size_t last_length;
    bool failed;
};

static bool take(struct outliner *reader, const char *code)
{
    bool found = strncmp(reader->at, code, strlen(code)) == 0;

    reader->at += found ? strlen(code) : 0;
    return found;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Reads "3foo". The identifier is the `length` bytes before the new position. */
static size_t take_identifier(struct outliner *reader)
{
    char *start;
    size_t length = strtoul(reader->at, &start, 10);

    reader->failed |= !length || strnlen(start, length) < length;
    reader->at = reader->failed ? "" : start + length;
    return reader->failed ? 0 : length;
}

static void skip_index(struct outliner *reader, const char *digits)
{
    size_t length = strspn(reader->at, digits);

    reader->at += reader->at[length] == '_' ? length + 1 : 0;
}

/* Steps over one piece of a type. Returns 1 if it opens a list that ends with 'E', and -1 if it is that 'E'.
 */
static int skip_piece(struct outliner *reader)
{
    if (is_one_of(*reader->at, DIGITS)) {
        take_identifier(reader);
        return 0;
    }
    if (take(reader, "Ul") || take(reader, "L_Z") || take(reader, "Dt") || take(reader, "DT"))
        return 1;

    char code = *reader->at++;
    bool is_abbreviation = is_one_of(code, "SDC") && is_one_of(*reader->at, "abcdefhinopstuv");
    bool is_constructor =
        is_one_of(code, "CD") && is_one_of(*reader->at, "012") && is_one_of(reader->at[1], "EIB");

    if (is_abbreviation || is_constructor)
        reader->at++;
    else if (is_one_of(code, "STA"))
        skip_index(reader, code == 'S' ? DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ" : DIGITS);
    return code == 'E' ? -1 : is_one_of(code, "INXJFZ");
}

/* A literal's value, or a lambda's number, would read as an identifier's length. */
static void skip_number(struct outliner *reader, bool in_literal)
{
    size_t length = strspn(reader->at, DIGITS);

    if (length && (in_literal ? reader->at[length] == 'E'
                              : reader->at[length] == '_' && reader->at[-1] == 'E' &&
                                    is_one_of(reader->at[length + 1], "EJ")))
        reader->at += length;
}

/* Steps past the 'E' that ends the list just opened. */
static void skip_list(struct outliner *reader)
{
    uint64_t literals = 0; /* A bit for each open list, innermost lowest. */

    for (int depth = 1; depth && !(reader->failed |= !*reader->at);) {
        bool is_literal = reader->at[0] == 'L' && reader->at[1] != '_';
        int step = is_literal ? (reader->at++, 1) : skip_piece(reader);

        depth += step;
        literals = step > 0 ? literals << 1 | is_literal : literals >> -step;
        if (depth && !is_literal)
            skip_number(reader, literals & 1);
    }
}

static void write_part(struct outliner *reader, const char *prefix, const char *text, size_t length)
{
    sink_text(&reader->out, reader->out.size ? "::" : "");
    sink_text(&reader->out, prefix);
    sink_bytes(&reader->out, text, length);
}

/* Takes a code from a list such as "pl+ mi-", and writes the text that follows it there. */
static bool take_listed(struct outliner *reader, const char *prefix, const char *list)
{
    for (size_t length; *list; list += length + !!list[length]) {
        length = strcspn(list, " ");
        if (strncmp(reader->at, list, 2) == 0) {
            reader->at += 2;
            write_part(reader, prefix, reader->last = list + 2, reader->last_length = length - 2);
            return true;
        }
    }
    return false;
}

static void read_identifier(struct outliner *reader)
{
    size_t length = take_identifier(reader);
    const char *text = reader->at - length;
    bool is_rust_hash =
        length == 17 && *text == 'h' && *reader->at == 'E' && strspn(text + 1, DIGITS "abcdef") == 16;

    if (length > 10 && strncmp(text, "_GLOBAL__N", 10) == 0)
        write_part(reader, "(anonymous namespace)", "", 0);
    else if (!is_rust_hash)
        write_part(reader, "", reader->last = text, reader->last_length = length);
}

static void read_part(struct outliner *reader)
{
    static const char standard[] = "Saallocator Sbbasic_string Ssstring Siistream Soostream Sdiostream";
    static const char operators[] =
        "cl() ix[] aS= eq== ne!= lt< gt> le<= ge>= ss<=> pl+ mi- ml* dv/ rm% an& or| eo^ "
        "pL+= mI-= mL*= dV/= rM%= aN&= oR|= eO^= ls<< rs>> lS<<= rS>>= nt! co~ ng- de* ad& "
        "pp++ mm-- pt-> aa&& oo|| nw_new na_new[] dl_delete da_delete[]";

    if (take(reader, "St")) {
        write_part(reader, "std", "", 0);
    } else if (take(reader, "I")) {
        skip_list(reader);
        sink_text(&reader->out, "<" WIDE_GAP ">");
    } else if (take(reader, "Ul")) {
        skip_list(reader);
        skip_index(reader, DIGITS);
        write_part(reader, "{lambda}", "", 0);
    } else if (take(reader, "B")) {
        take_identifier(reader);
    } else if (is_one_of(*reader->at, DIGITS)) {
        read_identifier(reader);
    } else if (is_one_of(*reader->at, "CD") && is_one_of(reader->at[1], DIGITS) && reader->last) {
        write_part(reader, *reader->at == 'D' ? "~" : "", reader->last, reader->last_length);
        reader->at += 2;
    } else if (!take(reader, "L") && !take_listed(reader, "std::", standard)) {
        reader->failed |= !take_listed(reader, "operator", operators);
    }
}

static void read_name(struct outliner *reader)
{
    if (take(reader, "N")) {
        reader->at += strspn(reader->at, "rVKRO");
        while (!reader->failed && !take(reader, "E"))
            read_part(reader);
        return;
    }
    if (take(reader, "St"))
        write_part(reader, "std", "", 0);
    take(reader, "L");
    do
        read_part(reader);
    while (!reader->failed && is_one_of(*reader->at, "IB"));
}

char *outline_name(const char *name)
{
    struct outliner reader = {name, SINK_IN_MEMORY, NULL, 0, false};

    if (!take(&reader, "_Z"))
        return NULL;

    bool is_local = take(&reader, "Z"); /* It is declared within the function that comes first. */

    read_name(&reader);
    if (reader.failed && reader.out.size) /* What was read so far says more than the mangled name. */
        write_part(&reader, WIDE_GAP, "", 0);
    else if (!reader.failed && *reader.at && *reader.at != '.')
        sink_text(&reader.out, *reader.at == 'v' ? "()" : "(" WIDE_GAP ")");
    if (is_local && !reader.failed)
        write_part(&reader, WIDE_GAP, "", 0);
    sink_char(&reader.out, '\0');
    if (reader.out.size > 1 && !reader.out.error)
        return reader.out.bytes;
    sink_finish(&reader.out);
    return NULL;
}
