/*
 * Writes gmon.out. gprof charges costs by address, so each method gets a range of addresses (its slot), and
 * its own cost is spread over the histogram's bins in that range.
 */
#include "export/command/interchange/gmon.h"

#include <inttypes.h>
#include <sys/gmon_out.h>

enum {
    BIN_BYTES = 2,          /* Of code: the finest histogram that gprof takes. */
    BIN_FULL = UINT16_MAX,  /* In one record. gprof adds up repeated records, to at most UINT32_MAX. */
    WIDEST_GAP_BINS = 2048, /* Between functions that share a record. */
    FIRST_ADDRESS = 0x1000, /* Of the made-up ones. */
    LONGEST_SYMBOL = 900,   /* gprof reads lines of about 1,000 bytes. */
    MOST_SAMPLES_LOG2 = 41, /* 64 MiB of bins. */
    MOST_CALLS_LOG2 = 53,   /* 2 million records. */
    SCALE_STEP = 1000
};

/* The code of one function, or of the host that called into the profiled code. */
struct gmon_slot {
    uint64_t address, room; /* Room is in bins. */
    uint64_t self, samples;
    uint32_t method; /* NONE for the host. */
};

struct gmon_writer {
    const struct export_data *data;
    struct gmon *gmon;
    ARRAY(struct gmon_slot) slots; /* By address. */
    uint64_t *address_of;          /* By method; UINT64_MAX if it is left out. */
};

static uint64_t divide_up(uint64_t amount, uint64_t by)
{
    return amount / by + (amount % by != 0);
}

static uint64_t self_of(const struct export_data *data, uint32_t method)
{
    return (uint64_t)callgraph_self(&data->graph, method)[data->measure];
}

text_id gmon_find_guest(const struct export_data *data)
{
    const struct profile *profile = data->profile;
    uint32_t hottest = NONE;

    for (uint32_t index = 0; index < profile->methods.count; index++) {
        const struct profile_method *method = &profile->methods.at[index];

        if (!method->file_address || !method->module)
            continue;
        if (strcmp(basename(profile_text(profile, method->module)),
                   profile_text(profile, profile->program)) == 0)
            return method->module;
        if (hottest == NONE || self_of(data, index) > self_of(data, hottest))
            hottest = index;
    }
    return hottest == NONE ? 0 : profile->methods.at[hottest].module;
}

/* ---- Where each function goes ---- */

static int by_address(const void *left, const void *right)
{
    const struct gmon_slot *a = left, *b = right;

    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->method, b->method);
}

static bool gather_slots(struct gmon_writer *writer)
{
    const struct export_data *data = writer->data;
    struct gmon *gmon = writer->gmon;

    for (uint32_t index = 0; index < data->profile->methods.count; index++) {
        const struct profile_method *method = &data->profile->methods.at[index];
        struct gmon_slot slot = {executable_code_address(gmon->executable, method->file_address), UINT32_MAX,
                                 self_of(data, index), 0, index};

        writer->address_of[index] = UINT64_MAX;
        if (gmon->guest && (method->module != gmon->guest || !method->file_address))
            gmon->left_out += slot.self;
        else if (export_data_shows(data, index) && !array_push(&writer->slots, slot))
            return false;
    }
    return (gmon->guest && writer->slots.count) ||
           array_push(&writer->slots, (struct gmon_slot){.room = 1, .method = NONE});
}

/* Confines each function to the bins that gprof will charge to it. */
static void fit_to_guest(struct gmon_writer *writer)
{
    const struct executable *executable = writer->gmon->executable;
    const struct boundary *boundaries = executable->boundaries.at;
    uint32_t next = 0;

    array_sort(&writer->slots, by_address);
    array_each (slot, &writer->slots) {
        struct gmon_slot *after = slot + 1 < writer->slots.at + writer->slots.count ? slot + 1 : NULL;

        while (next < executable->boundaries.count && boundaries[next].address <= slot->address)
            next++;
        if (!next || boundaries[next - 1].address != slot->address || !boundaries[next - 1].known_to_gprof)
            writer->gmon->needs_symbols = true;

        uint64_t end =
            next < executable->boundaries.count ? boundaries[next].address : slot->address + BIN_BYTES;

        slot->room =
            (after && after->address < end ? after->address : end) / BIN_BYTES - slot->address / BIN_BYTES;
        if (!slot->room && after && after->address == slot->address) {
            after->self += slot->self; /* Two names for one function. */
            slot->self = 0;
        } else if (!slot->room) {
            writer->gmon->left_out +=
                slot->self; /* One byte of code, in a bin that gprof gives to the next. */
            slot->self = 0;
        }
    }
}

static void choose_scale(struct gmon_writer *writer)
{
    uint64_t *scale = &writer->gmon->scale, total = 0;

    *scale = 1;
    array_each (slot, &writer->slots) {
        total += slot->self;
        while (total / *scale >> MOST_SAMPLES_LOG2 ||
               (slot->self && divide_up(slot->self / *scale + 1, slot->room) > UINT32_MAX))
            *scale *= SCALE_STEP;
    }
    array_each (slot, &writer->slots)
        slot->samples = (uint64_t)(((cost)slot->self + *scale / 2) / *scale);
}

static uint64_t bins_of(const struct gmon_slot *slot)
{
    uint64_t needed = divide_up(slot->samples, BIN_FULL);

    return needed < slot->room ? needed : slot->room;
}

static void make_up_addresses(struct gmon_writer *writer)
{
    uint64_t address = FIRST_ADDRESS;

    array_each (slot, &writer->slots) {
        slot->address = address;
        slot->room = bins_of(slot) + 1;
        address += slot->room * BIN_BYTES;
    }
    writer->gmon->needs_symbols = true;
}

/* ---- Records ---- */

static void write_number(struct gmon_writer *writer, uint64_t number, unsigned size_bytes)
{
    executable_write_number(writer->gmon->executable, &writer->gmon->data, number, size_bytes);
}

static void write_word(struct gmon_writer *writer, uint64_t word)
{
    write_number(writer, word, writer->gmon->executable->word_bytes);
}

static void begin_histogram(struct gmon_writer *writer, uint64_t first_bin, uint64_t bins)
{
    const struct export_data *data = writer->data;
    const char *name = profile_measure(data->profile, data->measure).name;
    char unit[sizeof((struct gmon_hist_hdr *)0)->dimen + 1] = "", *end = unit;
    int steps = 0;

    for (uint64_t scale = writer->gmon->scale; scale > 1; scale /= SCALE_STEP)
        steps++;
    if (steps)
        *end++ = "kMGT"[steps - 1], *end++ = '-';
    for (name = strcmp(name, "instructions") == 0 ? "instrs" : name; *name && end < unit + sizeof unit - 2;
         name++)
        *end++ = (char)(*name > ' ' && *name <= '~' ? *name : '?');
    unit[sizeof unit - 1] = unit[steps ? 2 : 0]; /* The abbreviation. */
    write_number(writer, GMON_TAG_TIME_HIST, 1);
    write_word(writer, first_bin * BIN_BYTES);
    write_word(writer, (first_bin + bins) * BIN_BYTES);
    write_number(writer, bins, 4);
    write_number(writer, 1, 4); /* Samples per unit. */
    sink_bytes(&writer->gmon->data, unit, sizeof unit);
}

/* One record over the slots from `first` to `last`, with as many of their samples as fit. */
static void write_histogram(struct gmon_writer *writer, struct gmon_slot *first, struct gmon_slot *last)
{
    uint64_t start = first->address / BIN_BYTES,
             end = last->address / BIN_BYTES + (last->samples ? bins_of(last) : 1);

    do {
        struct gmon_slot *slot = first;

        begin_histogram(writer, start, end - start);
        for (uint64_t bin = start; bin < end; bin++) {
            while (slot < last && slot[1].address / BIN_BYTES <= bin)
                slot++;

            uint64_t samples = MIN(slot->samples, BIN_FULL);

            slot->samples -= samples;
            write_number(writer, samples, 2);
        }
    } while (last->samples);
}

/* gprof takes time in the square of the number of ranges, so neighbours that fit in one pass share one. */
static void write_histograms(struct gmon_writer *writer)
{
    struct gmon_slot *first = NULL, *last = NULL;

    array_each (slot, &writer->slots) {
        if (!slot->samples)
            continue;
        if (last && (last->samples > last->room * BIN_FULL || slot->samples > slot->room * BIN_FULL ||
                     (slot->address - last->address) / BIN_BYTES > bins_of(last) + WIDEST_GAP_BINS)) {
            write_histogram(writer, first, last);
            first = NULL;
        }
        first = first ? first : slot;
        last = slot;
    }
    /* Without any histogram there is no flat profile. */
    write_histogram(writer, first ? first : writer->slots.at, last ? last : writer->slots.at);
}

static void write_arc(struct gmon_writer *writer, uint64_t from, uint64_t to, uint64_t calls)
{
    do {
        uint64_t part = MIN(calls, UINT32_MAX);

        write_number(writer, GMON_TAG_CG_ARC, 1);
        write_word(writer, from);
        write_word(writer, to);
        write_number(writer, part, 4);
        calls -= part;
    } while (calls);
}

/* The entries that no arc explains, so that gprof's `calls` column is a method's entries. */
static uint64_t host_calls(const struct gmon_writer *writer, uint32_t method)
{
    const struct export_data *data = writer->data;

    return writer->gmon->guest ? 0 : callgraph_host_calls(&data->graph, data->profile, &data->totals, method);
}

static bool write_arcs(struct gmon_writer *writer, struct error *error)
{
    const struct export_data *data = writer->data;
    uint64_t host = writer->slots.at[writer->slots.count - 1].address;
    cost calls = 0;

    for (uint32_t method = 0; method < data->profile->methods.count; method++)
        calls += data->graph.nodes[method].calls + host_calls(writer, method);
    if (calls >> MOST_CALLS_LOG2)
        return fail_input(
            error, "there are more calls than the 2^%d that a gmon file can hold; use the callgrind format",
            MOST_CALLS_LOG2);
    array_each (arc, &data->graph.arcs)
        if (writer->address_of[arc->caller] != UINT64_MAX && writer->address_of[arc->callee] != UINT64_MAX)
            write_arc(writer, writer->address_of[arc->caller], writer->address_of[arc->callee], arc->calls);
    for (uint32_t method = 0; method < data->profile->methods.count; method++)
        if (host_calls(writer, method))
            write_arc(writer, host, writer->address_of[method], host_calls(writer, method));
    write_arc(writer, 0, 0, 0); /* Between no functions. Without any arc, gprof -q fails. */
    return true;
}

/* As nm lists them. gprof ends a name at a space, and gives the last symbol no samples. */
static void write_symbols(struct gmon_writer *writer)
{
    struct sink *out = &writer->gmon->symbols;
    const struct gmon_slot *last = &writer->slots.at[writer->slots.count - 1];

    array_each (slot, &writer->slots) {
        size_t line = out->size;

        sink_printf(out, "%" PRIx64 " T ", slot->address);
        label_write(out, slot->method == NONE ? "[host]" : writer->data->labels[slot->method], ' ', '_');
        if (out->size > line + LONGEST_SYMBOL)
            for (out->size = line + LONGEST_SYMBOL; (out->bytes[out->size] & 0xc0) == 0x80;)
                out->size--;
        sink_char(out, '\n');
    }
    sink_printf(out, "%" PRIx64 " T [end]\n", last->address + (last->room + 1) * BIN_BYTES);
}

static bool write_file(struct gmon_writer *writer, struct error *error)
{
    struct gmon *gmon = writer->gmon;

    if (!writer->address_of || !gather_slots(writer))
        return fail_memory(error);
    if (gmon->guest)
        fit_to_guest(writer);
    choose_scale(writer);
    if (!gmon->guest)
        make_up_addresses(writer);
    array_each (slot, &writer->slots)
        if (slot->method != NONE)
            writer->address_of[slot->method] = slot->address;
    if (gmon->executable->word_bytes == 4 && writer->slots.at[writer->slots.count - 1].address > UINT32_MAX)
        return fail_input(
            error, "the profile has 64-bit addresses, so this 32-bit executable is not the one that ran");
    sink_text(&gmon->data, GMON_MAGIC);
    write_number(writer, GMON_VERSION, 4);
    sink_bytes(&gmon->data, (char[sizeof((struct gmon_hdr *)0)->spare]){0},
               sizeof((struct gmon_hdr *)0)->spare);
    write_histograms(writer);
    write_symbols(writer);
    return write_arcs(writer, error);
}

bool gmon_write(const struct export_data *data, struct gmon *gmon, struct error *error)
{
    struct gmon_writer writer = {data, gmon,
                                 .address_of = calloc(data->profile->methods.count + 1, sizeof(uint64_t))};

    gmon->data = gmon->symbols = SINK_IN_MEMORY;

    bool done = export_data_is_positive(data, "a gmon file", error) && write_file(&writer, error);

    array_free(&writer.slots);
    free(writer.address_of);
    return done;
}
