#include "export/base/text.h"

#include <stdio.h>
#include <unistd.h>

/* Not mbrtowc(), which follows the host's locale. */
size_t text_decode(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = bytes[0] < 0x7f ? 1 : bytes[0] < 0xc2 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t point = length == 1 ? bytes[0] : bytes[0] & (0xffU >> length);

    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3f);
    }

    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);

    if (point < smallest[length] || point > 0x10ffff || (point & 0xfffe) == 0xfffe || surrogate || reorders)
        return 0;
    *code_point = point;
    return length;
}

size_t text_printable_length(const char *text)
{
    uint32_t point;

    return text_decode(text, &point);
}

void text_write_printable(struct sink *out, const char *text)
{
    while (*text) {
        size_t length = text_printable_length(text);

        if (length)
            sink_bytes(out, text, length);
        else
            sink_printf(out, "\\%03o", (unsigned char)*text);
        text += length ? length : 1;
    }
}

void text_say(const char *format, va_list arguments)
{
    struct sink out = SINK_TO(STDERR_FILENO);
    char line[4096];

    vsnprintf(line, sizeof line, format, arguments);
    sink_text(&out, "iprof: ");
    text_write_printable(&out, line);
    sink_char(&out, '\n');
    sink_finish(&out);
}
