/* Shortens a long name by emptying its brackets and then cutting out part of its middle. */
#include "export/output/tables/shorten.h"

#include "export/base/text.h"

static const char *next_character(const char *text)
{
    size_t length = text_printable_length(text);

    return text + (length ? length : 1);
}

static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text = next_character(text))
        count++;
    return count;
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; *text && count; count--)
        text = next_character(text);
    return text;
}

static const char *find_closer(const char *opener, const char *brackets)
{
    size_t depth = 0;

    for (const char *at = opener; *at; at++)
        if (*at == brackets[0])
            depth++;
        else if (*at == brackets[1] && !--depth)
            return at;
    return NULL;
}

static bool ends_a_word(char character)
{
    return !strchr(" .:", character);
}

/* Empties the brackets that follow a word, so not those of "Foo.<init>" or " (module)". */
static const char *collapse(struct sink *out, const char *name, size_t most, const char *brackets,
                            const char *gap)
{
    const char *copied = name, *closer;

    if (count_characters(name) <= most)
        return name;
    for (const char *at = name; (at = strchr(at, brackets[0])) && (closer = find_closer(at, brackets));
         at = closer) {
        if (at > name && ends_a_word(at[-1]) && closer - at > 4) {
            sink_bytes(out, copied, (size_t)(at + 1 - copied));
            sink_text(out, gap);
            copied = closer;
        }
    }
    sink_bytes(out, copied, strlen(copied) + 1);
    return out->error ? name : out->bytes;
}

void shorten_name(struct sink *out, const char *name, size_t most, const char *gap)
{
    struct sink first = SINK_IN_MEMORY, second = SINK_IN_MEMORY;
    const char *text = collapse(&second, collapse(&first, name, most, "<>", gap), most, "()", gap);
    size_t count = count_characters(text), gap_count = count_characters(gap);

    if (count > most && most > gap_count) {
        size_t head = (most - gap_count) / 4, tail = most - gap_count - head;

        sink_bytes(out, text, (size_t)(skip_characters(text, head) - text));
        sink_text(out, gap);
        text = skip_characters(text, count - tail);
    }
    sink_bytes(out, text, strlen(text) + 1);
    sink_finish(&first);
    sink_finish(&second);
}
