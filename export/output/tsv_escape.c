/* Escapes the bytes of a name that would break a row, or that a spreadsheet would evaluate or convert. */
#include "export/output/tsv_escape.h"

#include "export/base/array.h"
#include "export/base/text.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* Nothing here uses <ctype.h>, which follows the host's locale. */
static bool is_letter(char character)
{
    return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (is_letter(text[length]))
        length++;
    return length;
}

static bool word_begins(const char *word, size_t length, const char *lower_case)
{
    size_t same = 0;

    while (same < length && (word[same] | 0x20) == lower_case[same])
        same++;
    return same == length;
}

static bool word_is(const char *word, size_t length, const char *lower_case)
{
    return strlen(lower_case) == length && word_begins(word, length, lower_case);
}

/* Whether the word can be part of a number, a date or a time. */
static bool is_numeric_word(const char *word, size_t length, bool after_digit)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const suffixes[] = {"e", "t", "z", "am", "pm"};

    for (size_t i = 0; after_digit && i < COUNT_OF(suffixes); i++)
        if (word_is(word, length, suffixes[i]))
            return true;
    for (size_t i = 0; length >= 3 && i < COUNT_OF(months); i++)
        if (word_begins(word, length, months[i]))
            return true;
    return false;
}

/* Gnumeric reads the digits of any script as a number. Each script's ten follow its zero. */
static bool is_digit(uint32_t point)
{
    static const uint16_t zeros[] = {'0',    0x660,  0x6f0,  0x7c0,  0xe50,  0xed0,  0xf20,
                                     0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80,
                                     0x1a90, 0x1b50, 0x1bb0, 0x1c40, 0x1c50, 0xff10};

    if (point >= 0x900 && point < 0xe00) /* Devanagari to Sinhala: ten scripts that are laid out alike. */
        return point % 0x80 - 0x66 < 10;
    for (size_t i = 0; i < COUNT_OF(zeros) && zeros[i] <= point; i++)
        if (point - zeros[i] < 10)
            return true;
    return false;
}

static bool is_numeric_sign(uint32_t point)
{
    static const uint32_t others[] = {0xa0,   0xa3,   0xa5,  0x20ac,
                                      0x2212, 0xff0b, 0xff0d}; /* Currencies and signs. */

    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (point == others[i])
            return true;
    return point < 0x80 && strchr(" .,:/+-%$()'", (int)point);
}

/* Whether the text has a digit, and nothing that could not be part of a number, a date or a time. */
static bool reads_as_number(const char *text)
{
    bool digits = false;

    for (size_t length; *text; text += length) {
        uint32_t point;

        if ((length = word_length(text))) {
            if (!is_numeric_word(text, length, digits))
                return false;
            continue;
        }
        length = text_decode(text, &point);
        if (length && is_digit(point))
            digits = true;
        else if (!length || !is_numeric_sign(point))
            return false;
    }
    return digits;
}

static bool reads_as_boolean(const char *text)
{
    size_t length = word_length(text);

    return (word_is(text, length, "true") || word_is(text, length, "false")) &&
           !text[length + strspn(text + length, " ")];
}

/* Whether any byte of the word is below `limit`, which is 128 at most. */
static bool has_byte_below(uint64_t word, uint8_t limit)
{
    return (word - EACH_BYTE * limit) & ~word & EACH_BYTE * 0x80;
}

static bool is_plain_ascii(const char *eight_bytes)
{
    uint64_t word;

    memcpy(&word, eight_bytes, sizeof word);
    return !(word & EACH_BYTE * 0x80) && !has_byte_below(word, ' ') &&
           !has_byte_below(word ^ EACH_BYTE * '"', 1) && !has_byte_below(word ^ EACH_BYTE * '\\', 1) &&
           !has_byte_below(word ^ EACH_BYTE * 0x7f, 1);
}

/* The length of the text that needs no escape. */
static size_t plain_length(const char *text, const char *end)
{
    size_t plain = 0, size = (size_t)(end - text);

    while (size - plain >= sizeof(uint64_t) && is_plain_ascii(text + plain))
        plain += sizeof(uint64_t);
    if (plain && size - plain < sizeof(uint64_t) && is_plain_ascii(end - sizeof(uint64_t)))
        return size;
    for (size_t length; text[plain] != '"' && text[plain] != '\\'; plain += length) {
        length = text[plain] >= ' ' && text[plain] <= '~' ? 1 : text_printable_length(text + plain);
        if (!length)
            break;
    }
    return plain;
}

void tsv_write_text(struct sink *out, const char *text)
{
    const char *end = text + strlen(text);
    bool convertible = *text && (strchr("=+-@#' ", *text) || reads_as_number(text) || reads_as_boolean(text));

    for (size_t plain = convertible ? 0 : plain_length(text, end);; plain = plain_length(text, end)) {
        sink_bytes(out, text, plain);
        text += plain;
        if (!*text)
            return;
        do /* gnuplot would read a digit that follows an escape as part of it. */
            sink_printf(out, "\\%03o", (unsigned char)*text++);
        while (*text >= '0' && *text <= '7');
    }
}
