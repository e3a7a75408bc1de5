/* A flame graph: each frame is as wide as its inclusive cost, and stands on its caller's. */
#include "export/output/charts/frame.h"
#include "export/output/tables/numbers.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LEFT_PIXELS = 18,
    GRAPH_PIXELS = PLOT_WIDTH - 2 * LEFT_PIXELS,
    ROW_PIXELS = 18,
    FRAME_PIXELS = 90,
    CHARACTER_PIXELS = 7,
    LEAST_CHARACTERS = 4,
    MOST_ROWS = 60,
    MOST_CHARACTERS = 100,
    SCALE = 1000000
};

struct flame_frame {
    cost width, left;
    cost next_left; /* Of its next callee. */
};

struct flame {
    const struct profile *profile;
    const struct stacks *stacks;
    struct flame_frame *frames; /* By stack. */
    cost total;
    uint32_t *drawn, drawn_count; /* Stacks that are at least a pixel wide. */
    uint32_t rows;
};

static void measure_frames(struct flame *flame)
{
    const struct stacks *stacks = flame->stacks;
    uint32_t measures = profile_measure_count(flame->profile);

    for (uint32_t index = stacks->all.count; index--;) {
        uint32_t parent = stacks->all.at[index].parent;

        flame->frames[index].width += MAX(stacks->costs.at[(size_t)index * measures], 0);
        *(parent == NONE ? &flame->total : &flame->frames[parent].width) += flame->frames[index].width;
    }
    for (uint32_t index = 0; flame->total && index < stacks->all.count; index++) {
        if (flame->frames[index].width * GRAPH_PIXELS < flame->total ||
            stacks->all.at[index].depth > MOST_ROWS)
            continue;
        flame->drawn[flame->drawn_count++] = index;
        flame->rows = MAX(flame->rows, stacks->all.at[index].depth);
    }
}

static const char *name_of(const struct flame *flame, uint32_t stack)
{
    return profile_text(flame->profile, flame->profile->methods.at[flame->stacks->all.at[stack].method].name);
}

/* The lowest row first, and in each the widest. Ties go by name, so that equal profiles give equal files. */
static int compare_frames(const void *left, const void *right, void *context)
{
    const struct flame *flame = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct stack *all = flame->stacks->all.at;

    if (all[a].depth != all[b].depth)
        return COMPARE(all[a].depth, all[b].depth);
    if (flame->frames[a].width != flame->frames[b].width)
        return COMPARE(flame->frames[b].width, flame->frames[a].width);
    return strcmp(name_of(flame, a), name_of(flame, b));
}

static void place_frames(struct flame *flame)
{
    cost next_root = 0;

    qsort_r(flame->drawn, flame->drawn_count, sizeof *flame->drawn, compare_frames, flame);
    for (const uint32_t *index = flame->drawn; index < flame->drawn + flame->drawn_count; index++) {
        uint32_t parent = flame->stacks->all.at[*index].parent;
        cost *next = parent == NONE ? &next_root : &flame->frames[parent].next_left;

        flame->frames[*index].left = flame->frames[*index].next_left = *next;
        *next += flame->frames[*index].width;
    }
}

/* A warm colour that depends only on the name. */
static uint32_t colour_of(const char *name)
{
    uint64_t hash = hash_bytes(name, strlen(name), 0);

    return (uint32_t)((235 + hash % 20) << 16 | (135 + hash / 20 % 85) << 8 | (70 + hash / 1700 % 50));
}

/* The name, and its share if there is room for that too. */
static void write_caption(struct plot *plot, const struct flame *flame, uint32_t stack)
{
    cost width = flame->frames[stack].width,
         room = (width * GRAPH_PIXELS / flame->total - 4) / CHARACTER_PIXELS;
    size_t most = (size_t)MIN(MAX(room, 0), MOST_CHARACTERS);
    char share[NUMBER_TEXT_BYTES], caption[MOST_CHARACTERS + 1];

    if (most < LEAST_CHARACTERS) {
        frame_text(plot, "", 1);
        return;
    }

    char *readable = plot->demangle(name_of(flame, stack));
    const char *name = readable ? readable : name_of(flame, stack);
    int length = snprintf(caption, sizeof caption, "%s  %s%s", name, flame->stacks->partial ? "\u2265" : "",
                          number_share(share, width, flame->total));

    frame_text(plot, length > 0 && (size_t)length <= most ? caption : name, most);
    free(readable);
}

static void draw(struct plot *plot, const struct flame *flame)
{
    uint32_t height = FRAME_PIXELS + flame->rows * ROW_PIXELS;
    char title[128];

    snprintf(title, sizeof title, "Call stacks, by %s", profile_measure(flame->profile, 0).name);
    frame_begin(plot, &(struct chart){.file = "flame", .title = title},
                flame->stacks->estimate ||
                    array_any(shape, &flame->profile->shapes, shape->flags & SHAPE_ESTIMATE),
                height);
    sink_text(&plot->data, "\n\n");
    for (const uint32_t *index = flame->drawn; index < flame->drawn + flame->drawn_count; index++) {
        const struct flame_frame *frame = &flame->frames[*index];

        frame_row(plot, flame->stacks->all.at[*index].depth);
        frame_number(plot, SCALE * frame->left / flame->total);
        frame_number(plot, SCALE * (frame->left + frame->width) / flame->total);
        frame_number(plot, colour_of(name_of(flame, *index)));
        write_caption(plot, flame, *index);
    }
    if (flame->stacks->partial)
        sink_text(&plot->script,
                  "set label 'Each method stands on the callers that it always had, so widths are "
                  "lower bounds.' at screen 0.985, 1 - 46 / height right textcolor rgb '#666666'\n");
    sink_printf(
        &plot->script,
        "unset border; unset tics; set xrange [0:%d]; set yrange [0.5:%" PRIu32 ".5]\n"
        "set lmargin at screen 0.015; set rmargin at screen 0.985; set bmargin at screen 20 / height\n"
        "plot data index rows using 2:1:2:3:($1 - 0.5):($1 + 0.5):4 with boxxyerror \\\n"
        "    lc rgb variable fill solid border lc rgb 'white', \\\n"
        "  data index rows using 2:1:(text(5)) with labels left offset 0.3, 0 font face(' Mono', 8)\n",
        SCALE, flame->rows);
}

bool plot_flame(struct plot *plot, const struct profile *profile, const struct stacks *stacks)
{
    struct flame flame = {profile, stacks, calloc(stacks->all.count + 1UL, sizeof *flame.frames),
                          .drawn = calloc(stacks->all.count + 1UL, sizeof *flame.drawn)};
    bool allocated = flame.frames && flame.drawn;

    if (allocated)
        measure_frames(&flame);
    if (flame.drawn_count) {
        place_frames(&flame);
        draw(plot, &flame);
    }
    free(flame.frames);
    free(flame.drawn);
    return allocated;
}
