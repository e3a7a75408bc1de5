/* Escapes text and picks colours for Graphviz files. */
#include "export/command/interchange/dot.h"

#include "export/base/text.h"

enum {
    MOST_CHARACTERS = 200
};

void dot_write_text(struct sink *out, const char *text)
{
    for (int characters = 0; *text && characters < MOST_CHARACTERS; characters++) {
        size_t length = text_printable_length(text);

        if (!length)
            sink_printf(out, "\\\\%03o", (unsigned char)*text);
        else if (*text == '&') /* Graphviz decodes entities. */
            sink_text(out, "&amp;");
        else if (*text == '"' || *text == '\\')
            sink_printf(out, "\\%c", *text);
        else
            sink_bytes(out, text, length);
        text += length ? length : 1;
    }
    if (*text)
        sink_text(out, "...");
}

void dot_write_heat(struct sink *out, double share)
{
    double cool = share > 1 ? 0 : share > 0 ? 1 - share : 1;

    /* Blue fades first, so that small shares show as yellow. */
    sink_printf(out, "\"#ff%02x%02x\"", (unsigned)(105 + 150 * cool),
                (unsigned)(85 + 170 * cool * cool * cool * cool));
}
