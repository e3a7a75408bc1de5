/* Writes what all charts have in common: the script's preamble, their headings, and the data file's cells. */
#include "export/output/charts/frame.h"

#include "export/base/text.h"
#include "export/output/charts/outline.h"
#include "export/output/tables/shorten.h"
#include "export/output/tsv_escape.h"
#include "export/profile/model/unit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    HEADING_CHARACTERS = 70
};

static const char safe_in_file_names[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";

/* A path that began with '<' or '|' would be run as a command, hence the "./". */
static const char preamble[] =
    "# Draws this folder's charts from " PLOT_DATA_NAME ", beside it.\n"
    "#   gnuplot " PLOT_SCRIPT_NAME "           as PNG\n"
    "#   gnuplot -c " PLOT_SCRIPT_NAME " svg    as SVG\n"
    "svg = ARGC > 0 && (ARG1 eq 'svg' || ARG1 eq 'SVG')\n"
    "folder = ARG0\n"
    "while (strlen(folder) > 0 && folder[strlen(folder):] ne '/') { folder = folder[:strlen(folder) - 1] }\n"
    "if (folder[1:1] ne '/') { folder = './' . folder }\n"
    "data = folder . '" PLOT_DATA_NAME "'\n"
    "# The default passes UTF-8 through, and changing it in the C locale draws a warning.\n"
    "if (GPVAL_ENCODING ne 'default') { set encoding utf8 }\n"
    "face(style, size) = sprintf('DejaVu Sans%s,%d', style, svg ? size * 4 / 3 : size)\n"
    "mono = face(' Mono', 10); small = face('', 9); bold = face(':Bold', 10); large = face(':Bold', 14)\n"
    "form(both, cut) = cut == 0 ? both : svg ? both[cut + 1:] : both[1:cut - 1]\n"
    "text(n) = form(strcol(n), strstrt(strcol(n), \"\\001\"))\n"
    "colour(n) = word('#3b6fb6 #e8853a #4c9f70 #c8474f #8b6bb7 #4fb3c4 #d9b43c #d27fb2 #8c6d52 #9bbf4e "
    "#a6adb5', n)\n"
    "prepare = \"reset; set datafile separator tab; set style fill solid noborder; unset key;\" . \\\n"
    "    \"set border 3 lc rgb '#888888'; set tics nomirror out scale 0.5 textcolor rgb '#222222'\"\n";

void plot_open(struct plot *plot, const struct profile *profile)
{
    *plot = (struct plot){.script = SINK_IN_MEMORY,
                          .data = SINK_IN_MEMORY,
                          .subject = profile_text(profile, profile->program),
                          .unit = unit_for_heading(profile),
                          .incomplete = profile->flags & PROFILE_INCOMPLETE,
                          .demangle = outline_name};
    sink_text(&plot->script, preamble);
    sink_text(&plot->data, "# The data of " PLOT_SCRIPT_NAME "'s charts.");
}

void plot_set_unit(struct plot *plot, const struct profile *profile, uint32_t number)
{
    const char *unit = plot->unit = profile ? unit_for_heading(profile) : "";

    if (!profile)
        *plot->suffix = '\0';
    else if (!unit[strspn(unit, safe_in_file_names)] && strlen(unit) + 1 < sizeof plot->suffix)
        snprintf(plot->suffix, sizeof plot->suffix, ".%s", unit);
    else
        snprintf(plot->suffix, sizeof plot->suffix, ".unit%" PRIu32, number + 1);
}

void plot_close(struct plot *plot)
{
    sink_finish(&plot->script);
    sink_finish(&plot->data);
}

/* ---- The data file ---- */

void frame_row(struct plot *plot, uint64_t number)
{
    sink_char(&plot->data, '\n');
    sink_u64(&plot->data, number);
}

void frame_number(struct plot *plot, cost number)
{
    cost magnitude = cost_magnitude(number);
    int exponent = 0;

    for (; magnitude > UINT64_MAX; magnitude /= 10)
        exponent++;
    sink_text(&plot->data, number < 0 ? "\t-" : "\t");
    sink_u64(&plot->data, (uint64_t)magnitude);
    if (exponent)
        sink_printf(&plot->data, "e%d", exponent);
}

/* What DejaVu Sans has of the scripts that names are commonly written in. */
static bool is_in_font(uint32_t point)
{
    static const uint32_t ranges[][2] = {{0x20, 0x2e9},    {0x300, 0x34f},   {0x38e, 0x3a1},
                                         {0x3a3, 0x525},   {0x1e00, 0x1efb}, {0x2000, 0x2064},
                                         {0x20a0, 0x20b5}, {0x2190, 0x2311}};

    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (point >= ranges[i][0] && point <= ranges[i][1])
            return true;
    return false;
}

/*
 * Controls and bad bytes would corrupt an SVG file, so they become U+FFFD. In a PNG, gnuplot draws a
 * character that no font has as a box larger than the chart, so those that may be missing are spelt out.
 */
static void write_drawable(struct sink *out, const char *text, size_t most, bool for_png)
{
    struct sink whole = SINK_IN_MEMORY;

    for (size_t length; *text; text += length ? length : 1) {
        uint32_t point;

        if (!(length = text_decode(text, &point)))
            sink_text(&whole, "\ufffd");
        else if (for_png && !is_in_font(point))
            sink_printf(&whole, "\\u%04" PRIx32, point);
        else
            sink_bytes(&whole, text, length);
    }
    sink_char(&whole, '\0');
    shorten_name(out, whole.error ? "" : whole.bytes, most, WIDE_GAP);
    sink_finish(&whole);
}

/* gnuplot copies "&#x" into an SVG file as markup. */
static void write_for_svg(struct sink *out, const char *text)
{
    for (; *text; text++) {
        sink_char(out, *text);
        if (strncmp(text, "&#x", 3) == 0)
            sink_text(out, "#x26;");
    }
    sink_char(out, '\0');
}

/* Where the two forms differ, the cell holds both, with a control character between. */
void frame_text(struct plot *plot, const char *text, size_t most_characters)
{
    struct sink png = SINK_IN_MEMORY, svg = SINK_IN_MEMORY;

    write_drawable(&png, *text ? text : " ", most_characters, true);
    write_drawable(&svg, *text ? text : " ", most_characters, false);
    if (!png.error && !svg.error && (strcmp(png.bytes, svg.bytes) != 0 || strstr(svg.bytes, "&#x"))) {
        png.bytes[png.size - 1] = '\001';
        write_for_svg(&png, svg.bytes);
    }
    sink_char(&plot->data, '\t');
    if (png.error || svg.error)
        plot->data.error = ENOMEM;
    else
        tsv_write_text(&plot->data, png.bytes);
    sink_finish(&png);
    sink_finish(&svg);
}

bool frame_has_estimates(const struct table *table, uint32_t rows)
{
    if (!table->estimate || column_is_untouched(table->estimate))
        return false;
    for (uint32_t i = 0; i < rows; i++)
        if (column_number(table->estimate, table->order.at[i]))
            return true;
    return false;
}

/* ---- The script ---- */

static void write_file_name(struct sink *script, const char *name)
{
    for (; *name; name++)
        sink_bytes(script, strchr(safe_in_file_names, *name) ? name : "_", 1);
}

static void write_headings(struct plot *plot, const struct chart *chart)
{
    sink_text(&plot->data, plot->datasets ? "\n\n" : "");
    frame_row(plot, 0);
    frame_text(plot, chart->title, HEADING_CHARACTERS);
    frame_text(plot, plot->subject, HEADING_CHARACTERS);
    frame_text(plot, plot->unit, HEADING_CHARACTERS);
}

void frame_begin(struct plot *plot, const struct chart *chart, bool estimates, uint32_t height)
{
    struct sink *script = &plot->script;

    write_headings(plot, chart);
    sink_printf(script,
                "\nheight = %" PRIu32 ".0; heading = %" PRIu32 "; rows = heading + 1\n"
                "eval sprintf('set terminal %%s size %d,%%d noenhanced background \"white\" font \"%%s\"', "
                "svg ? 'svg' : 'pngcairo', height, face('', 10))\n"
                "set output folder . '",
                height, plot->datasets, PLOT_WIDTH);
    write_file_name(script, chart->file);
    sink_text(script, plot->suffix);
    sink_printf(script,
                ".' . (svg ? 'svg' : 'png')\n"
                "eval prepare\n"
                "stats data index heading using (what = text(2), who = text(3), unit = text(4), 0) nooutput\n"
                "set label what at screen 0.015, 1 - 22 / height font large\n"
                "set label who%s at screen 0.015, 1 - 46 / height textcolor rgb '#666666'\n"
                "set tmargin at screen 1 - 70 / height\n",
                *plot->unit ? " . '   (unit: ' . unit . ')'" : "");
    if (plot->incomplete || estimates)
        sink_printf(script,
                    "set label '%s%s' at screen 0.985, 1 - 22 / height right textcolor rgb '#c8272f' "
                    "font bold\n",
                    plot->incomplete ? "INCOMPLETE: counts may be missing.  " : "",
                    estimates ? "Includes estimates (~)." : "");
    plot->datasets += 2;
}

void frame_begin_rows(struct plot *plot, uint32_t series)
{
    sink_text(&plot->data, "\n\n");
    sink_printf(&plot->script,
                "series = %" PRIu32 "; array names[series]\n"
                "do for [n = 1:series] { stats data index heading using (name = text(4 + n), 0) nooutput; "
                "names[n] = name }\n",
                series);
}
