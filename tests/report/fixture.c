/*
 * report_fixture FOLDER writes the folder of a profile that stdin describes, one item on each line, with
 * fields separated by tabs. Counts are given for each thread in turn. In a name, %XX stands for a byte.
 *
 *     program NAME      unit NAME      flags NUMBER      thread NAME [pooled]
 *     method NAME [MODULE [TIER [SHAPE_FLAGS [SOURCE [UNIT]]]]]   begins a compilation
 *     block SIZE COUNT...                                the lines below belong to the latest block
 *     opcodes NAME...   code HEX_BYTES   offset NUMBER   exit EXECUTED COUNT...   edge TO_BLOCK COUNT...
 *     helper NAME COUNT...             calls NAME COUNT...
 *     time NS [helper|native NAME [WALL_NS]]             time NS unplaced
 *     tick START_MS END_MS INSTRUCTIONS                 stat NAME COUNT...
 *     at FIRST LINE [FUNCTION FILE CALL_LINE]...         a position, with its inlined functions outermost
 * first link TARGET COUNT...                               TARGET is NAME TIER UNIT, or "interpreter" and two
 * blanks reason TEXT      to TARGET                         these two describe the latest exit
 */
#include "export/output/folder.h"

#include <iprof/emit.h>
#include <stdio.h>

static struct profile profile;
static struct profile_shape shape = {.method = NONE};
static struct error error;
static char *rest;

static void require(bool holds)
{
    if (!holds) {
        fprintf(stderr, "report_fixture: %s\n", *error.text ? error.text : "bad input");
        exit(1);
    }
}

static const char *word(void)
{
    return rest ? strsep(&rest, "\t") : "";
}

static uint64_t number(void)
{
    return strtoull(word(), NULL, 10);
}

static uint8_t hex_byte(const char *digits)
{
    return (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
}

static text_id name(void)
{
    struct sink bytes = SINK_IN_MEMORY;

    for (const char *at = word(); *at; at += *at == '%' ? 3 : 1)
        sink_char(&bytes, (char)(*at == '%' ? hex_byte(at + 1) : *at));

    text_id text = profile_intern_bytes(&profile, bytes.bytes, bytes.size);

    sink_finish(&bytes);
    return text;
}

static uint32_t method_of_kind(enum method_kind kind)
{
    return profile_add_method(&profile, &(struct profile_method){kind, .name = name()});
}

static uint32_t block_index(void)
{
    require(profile.blocks.count);
    return profile.blocks.count - 1;
}

static struct profile_block *block(void)
{
    return &profile.blocks.at[block_index()];
}

/* Reads each thread's count, each worth `instructions` instructions, and gives their sum. */
static uint64_t counts(enum count_kind kind, uint32_t index, int64_t instructions, bool helper)
{
    uint64_t sum = 0;

    array_each (thread, &profile.threads) {
        uint64_t count = number();

        sum += count;
        thread->block_runs += kind == COUNT_BLOCK ? count : 0;
        thread->instructions += count * (uint64_t)instructions;
        thread->helper_calls += helper ? count : 0;
        if (count && !thread->pooled)
            require(array_push(&thread->counts, (struct profile_thread_count){kind, index, count}));
    }
    return sum;
}

static void end_shape(void)
{
    uint32_t count = profile.shapes.count;

    if (shape.method == NONE)
        return;
    require(profile_shape_end(&profile, &shape, &error) == count); /* Or the rows would move. */
}

static void read_method(void)
{
    struct profile_method method = {.name = name()};

    method.module = name();
    method.tier = name();

    uint32_t flags = (uint32_t)number();

    method.source = name();
    method.unit = name();
    end_shape();
    shape = profile_shape_begin(&profile, profile_add_method(&profile, &method));
    shape.flags = flags;
    shape.source = method.source;
}

static void read_block(void)
{
    uint32_t size = (uint32_t)number();
    uint64_t runs = counts(COUNT_BLOCK, profile.blocks.count, size, false);

    require(
        array_push(&profile.blocks, (struct profile_block){profile.shapes.count, size, NONE, .runs = runs}));
}

static void read_opcodes(void)
{
    for (block()->opcodes.first = profile.opcodes.count; rest; block()->opcodes.count++)
        require(
            array_push(&profile.opcodes, profile_declare_opcode(&profile, profile_text(&profile, name()))));
}

static void read_code(void)
{
    struct profile_code code = {block_index(), IPROF_ISA_X86_64, 0, {profile.code_bytes.count, 0}};

    for (const char *at = word(); *at; at += 2, code.bytes.count++)
        require(array_push(&profile.code_bytes, hex_byte(at)));
    require(array_push(&profile.codes, code));
}

static void read_exit(void)
{
    uint32_t executed = (uint32_t)number();
    uint64_t taken =
        counts(COUNT_EXIT, profile.exits.count, (int64_t)executed - block()->instructions, false);

    require(array_push(&profile.exits, (struct profile_exit){block_index(), executed, NONE, taken,
                                                             .inlined = NONE, .target = NONE}));
}

static uint32_t target(void)
{
    struct profile_method method = {.name = name()};

    method.tier = name();
    method.unit = name();
    if (strcmp(profile_text(&profile, method.name), "interpreter") == 0)
        return profile_interpreter(&profile);
    return profile_add_method(&profile, &method);
}

static void read_reason(void)
{
    require(profile.exits.count);
    profile.exits.at[profile.exits.count - 1].reason = name();
}

static void read_target(void)
{
    require(profile.exits.count);
    profile.exits.at[profile.exits.count - 1].target = target();
}

static void read_link(void)
{
    uint32_t to = target();

    for (uint32_t thread = 0; thread < profile.threads.count; thread++)
        require(array_push(&profile.links, (struct profile_link){thread, block_index(), to, number()}));
}

static void read_stat(void)
{
    text_id stat = name();

    for (uint32_t thread = 0; thread < profile.threads.count; thread++)
        require(array_push(&profile.stats, (struct profile_stat){thread, stat, number()}));
}

static void read_location(void)
{
    struct profile_location location = {block_index(), (uint32_t)number(), .inlined = NONE};

    location.line = (uint32_t)number();
    while (rest) {
        struct profile_inline inlined = {location.inlined, .function = name()};

        inlined.source = name();
        inlined.call_line = (uint32_t)number();
        location.inlined = profile_add_inline(&profile, &inlined);
    }
    require(array_push(&profile.locations, location));
}

static void read_edge(void)
{
    uint32_t to = shape.blocks.first + (uint32_t)number();
    uint64_t taken = counts(COUNT_EDGE, profile.edges.count, 0, false);

    require(array_push(&profile.edges, (struct profile_edge){block_index(), to, taken}));
}

static void read_site(enum method_kind kind)
{
    uint32_t callee = method_of_kind(kind);
    uint64_t calls = counts(COUNT_SITE, profile.sites.count, 0, kind == METHOD_HELPER);

    require(array_push(&profile.sites, (struct profile_site){block_index(), callee, NONE, calls}));
}

static void read_time(void)
{
    uint64_t ns = number();
    const char *kind = word();
    struct profile_time time = {0, shape.method, block_index(), NONE, ns, ns / 1000000, 0};

    if (*kind && *kind != 'u')
        time.callee = method_of_kind(*kind == 'h' ? METHOD_HELPER : METHOD_NATIVE);
    if (*kind == 'n' || *kind == 'u')
        time.method = time.block = NONE;
    time.wall_ns = number();
    profile.flags |= PROFILE_TIMED;
    require(array_push(&profile.times, time));
}

static void read_tick(void)
{
    struct profile_tick tick = {.start_ms = number(), .method = shape.method};

    tick.end_ms = number();
    tick.instructions = number();
    require(array_push(&profile.ticks, tick));
}

static void read_thread(void)
{
    uint32_t thread = profile_add_thread(&profile, name(), 0);

    profile.threads.at[thread].pooled = *word();
}

static bool read_setting(const char *item)
{
    if (strcmp(item, "program") == 0)
        profile.program = name();
    else if (strcmp(item, "unit") == 0)
        profile.unit = name();
    else if (strcmp(item, "flags") == 0)
        profile.flags |= (uint32_t)number();
    else if (strcmp(item, "offset") == 0)
        block()->offset = (uint32_t)number();
    else if (strcmp(item, "helper") == 0 || strcmp(item, "calls") == 0)
        read_site(*item == 'h' ? METHOD_HELPER : METHOD_GENERATED);
    else
        return !*item || *item == '#';
    return true;
}

static void read_line(void)
{
    static const struct {
        const char *item;
        void (*read)(void);
    } readers[] = {{"method", read_method}, {"block", read_block},   {"opcodes", read_opcodes},
                   {"code", read_code},     {"exit", read_exit},     {"edge", read_edge},
                   {"time", read_time},     {"tick", read_tick},     {"thread", read_thread},
                   {"at", read_location},   {"reason", read_reason}, {"to", read_target},
                   {"link", read_link},     {"stat", read_stat}};
    const char *item = word();

    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (strcmp(item, readers[i].item) == 0) {
            readers[i].read();
            return;
        }
    }
    require(read_setting(item));
}

int main(int argc, char **argv)
{
    char *line = NULL;
    size_t room = 0;

    require(argc == 2);
    profile.runs = 1;
    while (getline(&line, &room, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        rest = line;
        read_line();
    }
    end_shape();
    require(!profile.out_of_memory && folder_write(&profile, argv[1], FOLDER_ON_THIS_THREAD, &error));
    free(line);
    profile_free(&profile);
    return 0;
}
