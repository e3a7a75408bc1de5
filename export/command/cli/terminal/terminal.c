/* Detects what the terminal can show, and measures, cuts and colours text for it. */
#include "export/command/cli/terminal/terminal.h"

#include "export/base/text.h"
#include "export/output/tables/shorten.h"

#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    ESCAPE_COLUMNS = 4, /* \ooo */
    WIDEST = 10000
};

static bool locale_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    bool utf8 = locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;

    if (locale)
        freelocale(locale);
    return utf8;
}

struct terminal terminal_open(int fd)
{
    const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize window = {0};
    bool is_terminal = ioctl(fd, TIOCGWINSZ, &window) == 0;

    return (struct terminal){
        .out = SINK_TO(fd),
        .width = width > 0 && width <= WIDEST ? (int)width : window.ws_col,
        .height = window.ws_row,
        .colour = is_terminal && !(no_colour && *no_colour) && !(kind && strcmp(kind, "dumb") == 0),
        .unicode = locale_is_utf8(),
    };
}

void terminal_style(struct terminal *terminal, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "",   [STYLE_BOLD] = ";1",  [STYLE_DIM] = ";2",   [STYLE_HOT] = ";31",
        [STYLE_WARM] = ";33", [STYLE_COOL] = ";36", [STYLE_GOOD] = ";32",
    };

    if (terminal->colour)
        sink_printf(&terminal->out, "\033[0%sm", codes[style]);
}

/* Names are UTF-8 whatever the user's locale is. */
static int point_width(uint32_t point)
{
    static locale_t utf8;

    if (point < 0x80)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    locale_t before = uselocale(utf8);
    int width = wcwidth((wchar_t)point);

    uselocale(before);
    return width < 0 ? 1 : width;
}

/* Steps over one character or escaped byte, and gives its width. */
static int step(const char **text)
{
    uint32_t point;
    size_t length = text_decode(*text, &point);

    *text += length ? length : 1;
    return length ? point_width(point) : ESCAPE_COLUMNS;
}

int terminal_text_width(const char *text)
{
    int width = 0;

    while (*text && width < INT_MAX / 2)
        width += step(&text);
    return width;
}

/* Writes as much of the text's start as fits. */
static int write_head(struct terminal *terminal, const char *text, int width)
{
    int used = 0;

    for (const char *next = text; *text; text = next) {
        int more = step(&next);
        char character[8] = {0};

        if (used + more > width)
            break;
        used += more;
        text_write_printable(&terminal->out, memcpy(character, text, (size_t)(next - text)));
    }
    return used;
}

const char *terminal_gap(const struct terminal *terminal)
{
    return terminal->unicode ? WIDE_GAP : NARROW_GAP;
}

int terminal_fit(struct terminal *terminal, const char *text, int width)
{
    const char *gap = terminal_gap(terminal);
    int left = terminal_text_width(text), room = width - terminal_text_width(gap);

    if (left <= width || room < 2)
        return write_head(terminal, text, width);

    int used = write_head(terminal, text, room * 2 / 3) + write_head(terminal, gap, width);

    while (*text && left > width - used)
        left -= step(&text);
    return used + write_head(terminal, text, width - used);
}

void terminal_pad(struct terminal *terminal, int count)
{
    if (count > 0)
        sink_printf(&terminal->out, "%*s", count, "");
}

int terminal_bar(struct terminal *terminal, double fraction, int width)
{
    static const char *const blocks[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                         "\u258b", "\u258a", "\u2589", "\u2588"};
    int steps = terminal->unicode ? 8 : 1, used = 0;
    int left = fraction > 0 ? (int)(MIN(fraction, 1) * width * steps + 0.5) : 0;

    for (; left > 0; left -= steps, used++)
        sink_text(&terminal->out, terminal->unicode ? blocks[left < steps ? left : steps] : "#");
    return used;
}
