/* Builds random profiles for tests, and compares and saves profiles. */
#include "tests/support/profiles.h"

#include "export/profile/model/schema.h"
#include "export/profile/native/native.h"
#include "tests/support/random.h"

#include <fcntl.h>
#include <iprof/emit.h>
#include <stdio.h>
#include <unistd.h>

static void must(bool succeeded)
{
    if (!succeeded)
        abort();
}

static text_id numbered(struct profile *profile, const char *prefix, uint32_t number)
{
    char text[64];

    snprintf(text, sizeof text, "%s%u", prefix, number);
    return profile_intern(profile, text);
}

static uint32_t add_method(struct profile *profile, uint64_t *seed, uint32_t number)
{
    return profile_add_method(
        profile, &(struct profile_method){
                     .module = number % 3 ? numbered(profile, "module", number % 3) : 0,
                     .name = numbered(profile, "method", number / 2),
                     .tier = number % 2 ? profile_intern(profile, "optimized") : 0,
                     .source = random_below(seed, 2) ? numbered(profile, "file", random_below(seed, 2)) : 0,
                     .file_address = 4096UL * random_below(seed, 3),
                     .unit = profile->unit});
}

static uint32_t add_helper(struct profile *profile, uint32_t number)
{
    return profile_add_method(profile, &(struct profile_method){.kind = METHOD_HELPER,
                                                                .name = numbered(profile, "helper", number)});
}

static void add_code(struct profile *profile, uint64_t *seed, uint32_t block, uint32_t size)
{
    struct profile_code code = {
        block, IPROF_ISA_X86_64, (int64_t)random_below(seed, 64) - 32, {profile->code_bytes.count, size}};

    for (uint32_t i = 0; i < size; i++)
        must(array_push(&profile->code_bytes, random_below(seed, 16) ? 0x90 : 0xf8)); /* nop or clc */
    must(array_push(&profile->codes, code));
}

/* A chain of up to two inlined functions. Returns the innermost, or NONE. */
static uint32_t add_inlines(struct profile *profile, uint64_t *seed)
{
    uint32_t inlined = NONE;

    for (uint32_t depth = random_below(seed, 3); depth; depth--) {
        uint32_t number = random_below(seed, 4);

        inlined = profile_add_inline(profile,
                                     &(struct profile_inline){inlined, numbered(profile, "inlined", number),
                                                              numbered(profile, "header", number / 2), 7});
        must(inlined != NONE);
    }
    return inlined;
}

/* `form` decides what a shape's identity covers, and `seed` the rest. */
static void add_block(struct profile *profile, uint64_t *seed, uint64_t *form, uint32_t per_thread)
{
    static const char *const opcodes[] = {"load", "store", "add", "branch", "call"};
    uint32_t index = profile->blocks.count, size = 1 + random_below(form, 9);
    uint64_t runs = random_below(seed, 4) ? random_below(seed, 1U << random_below(seed, 24)) : 0;
    struct profile_block block = {
        .instructions = size, .offset = NONE, .line = random_below(form, 50), .runs = runs};

    if (random_below(form, 4))
        block.offset = 10 * (index - per_thread);
    if (!random_below(form, 8))
        block.source = profile_intern(profile, "inlined.h");
    block.opcodes = (struct span){profile->opcodes.count, random_below(form, 2) ? size : 0};
    for (uint32_t i = 0; i < block.opcodes.count; i++)
        must(array_push(&profile->opcodes,
                        profile_declare_opcode(profile, opcodes[random_below(form, COUNT_OF(opcodes))])));
    must(array_push(&profile->blocks, block));
    for (uint32_t first = random_below(form, 20); first < size; first += 1 + random_below(form, 4))
        must(array_push(
            &profile->locations,
            (struct profile_location){index, first, add_inlines(profile, form), random_below(form, 50)}));
    if (!random_below(form, 3))
        must(array_push(
            &profile->sites,
            (struct profile_site){index, add_helper(profile, random_below(form, 4)), NONE, runs / 2}));
    if (index > per_thread && random_below(form, 2))
        must(array_push(&profile->edges, (struct profile_edge){index - 1, index, runs / 4}));
    for (uint32_t pieces = random_below(form, 3); pieces; pieces--)
        add_code(profile, seed, index, 1 + random_below(form, 6));
}

static void add_shape(struct profile *profile, uint64_t *seed, uint32_t number)
{
    struct profile_shape shape = profile_shape_begin(profile, add_method(profile, seed, number));
    uint64_t form = 3UL * number + random_below(seed, 3);
    struct error error;

    random_below(&form, 1);
    shape.bytecode_size = random_below(&form, 500);
    shape.compilations = random_below(seed, 3);
    for (uint32_t count = random_below(&form, 8); count; count--)
        add_block(profile, seed, &form, shape.blocks.first);
    must(profile_shape_end(profile, &shape, &error) != NONE);
}

static void add_exit(struct profile *profile, uint64_t *seed, uint32_t index)
{
    const struct profile_block *block = &profile->blocks.at[index];
    struct profile_exit exit = {index, random_below(seed, block->instructions + 1), NONE, .target = NONE};

    exit.reason = random_below(seed, 2) ? numbered(profile, "reason", random_below(seed, 3)) : 0;
    exit.inlined = add_inlines(profile, seed);
    exit.line = random_below(seed, 3);
    if (random_below(seed, 2))
        exit.target = random_below(seed, 2) ? profile_interpreter(profile) : profile->shapes.at[0].method;

    uint32_t row = profile_find_exit(profile, &exit);

    must(row != NONE);
    profile->exits.at[row].taken += block->runs / 6 * 2;
}

static void add_thread_count(struct profile *profile, struct profile_thread *thread,
                             struct profile_thread_count per_thread)
{
    if (per_thread.kind == COUNT_BLOCK) {
        thread->block_runs += per_thread.count;
        thread->instructions += per_thread.count * profile->blocks.at[per_thread.index].instructions;
    } else if (per_thread.kind == COUNT_EXIT) {
        const struct profile_exit *exit = &profile->exits.at[per_thread.index];

        thread->instructions -=
            per_thread.count * (profile->blocks.at[exit->block].instructions - exit->executed);
    } else if (per_thread.kind == COUNT_SITE) {
        thread->helper_calls += per_thread.count;
    }
    if (per_thread.count && !thread->pooled)
        must(array_push(&thread->counts, per_thread));
}

/* Two threads, picked by the block, share each of its counts evenly. */
static void share(struct profile *profile, uint32_t block, struct profile_thread_count total)
{
    uint32_t first = block % profile->threads.count, second = block / 2 % profile->threads.count;
    struct profile_thread_count half = {total.kind, total.index, first == second ? 0 : total.count / 2};

    total.count -= half.count;
    add_thread_count(profile, &profile->threads.at[first], total);
    add_thread_count(profile, &profile->threads.at[second], half);
}

static void add_threads(struct profile *profile, uint64_t *seed)
{
    for (uint32_t count = 1 + random_below(seed, 4); count; count--)
        must(profile_add_thread(profile, numbered(profile, "thread", random_below(seed, 5)), 0) != NONE);
    profile->threads.at[0].pooled = !random_below(seed, 8);
    for (uint32_t i = 0; i < profile->blocks.count; i++)
        share(profile, i, (struct profile_thread_count){COUNT_BLOCK, i, profile->blocks.at[i].runs});
    for (uint32_t i = 0; i < profile->edges.count; i++)
        share(profile, profile->edges.at[i].to,
              (struct profile_thread_count){COUNT_EDGE, i, profile->edges.at[i].taken});
    for (uint32_t i = 0; i < profile->sites.count; i++)
        share(profile, profile->sites.at[i].block,
              (struct profile_thread_count){COUNT_SITE, i, profile->sites.at[i].calls});
    for (uint32_t i = 0; i < profile->exits.count; i++)
        share(profile, profile->exits.at[i].block,
              (struct profile_thread_count){COUNT_EXIT, i, profile->exits.at[i].taken});
}

static void add_activity(struct profile *profile, uint64_t *seed)
{
    uint32_t block = random_below(seed, profile->blocks.count),
             thread = random_below(seed, profile->threads.count);
    uint32_t method = profile->shapes.at[profile->blocks.at[block].shape].method;
    uint32_t other = profile->shapes.at[random_below(seed, profile->shapes.count)].method;
    uint32_t parent = random_below(seed, profile->frames.count + 1) - 1;
    uint32_t helper = random_below(seed, 2) ? add_helper(profile, random_below(seed, 4)) : NONE;
    uint64_t amount = 1 + random_below(seed, 1000), start_ms = 100UL * random_below(seed, 5);

    uint32_t call = profile_find_call(
        profile, &(struct profile_call){.thread = thread, .caller = method, .callee = other});
    uint32_t time = profile_find_time(profile, &(struct profile_time){.thread = thread,
                                                                      .method = method,
                                                                      .block = amount % 3 ? block : NONE,
                                                                      .callee = helper});
    uint32_t frame = profile_find_frame(
        profile,
        &(struct profile_frame){.thread = parent == NONE ? thread : profile->frames.at[parent].thread,
                                .parent = parent,
                                .method = method});
    uint32_t tick = profile_find_tick(profile, &(struct profile_tick){.start_ms = start_ms,
                                                                      .end_ms = start_ms + 100,
                                                                      .method = amount % 4 ? method : NONE});
    uint32_t link = profile_find_link(profile, &(struct profile_link){thread, block, .target = other});
    uint32_t stat = profile_find_stat(
        profile, &(struct profile_stat){thread, .name = numbered(profile, "stat", block % 3)});

    must(!profile->out_of_memory);
    profile->links.at[link].taken += amount;
    profile->stats.at[stat].count += amount;
    profile->calls.at[call].calls += amount;
    profile->times.at[time].cpu_ns += 1000 * amount;
    profile->times.at[time].samples++;
    profile->frames.at[frame].entries++;
    profile->frames.at[frame].instructions += amount;
    profile->ticks.at[tick].block_runs += amount;
    profile->ticks.at[tick].instructions += 3 * amount;
}

void random_profile(struct profile *profile, uint64_t seed, uint32_t size)
{
    profile->whole = hash_bytes(&seed, sizeof seed, 0);
    profile->launch = 1 + seed % 3;
    seed = profile->whole;
    profile->program = profile_intern(profile, "vm");
    profile->unit = profile_intern(profile, "bytecode");
    profile->runs = 1;
    profile->flags = PROFILE_TIMED;
    for (uint32_t i = 0; i < size; i++)
        add_shape(profile, &seed, random_below(&seed, size));
    for (uint32_t i = 0; i < profile->blocks.count; i++)
        for (uint32_t count = random_below(&seed, 8); count < 2; count++)
            add_exit(profile, &seed, i);
    add_threads(profile, &seed);
    for (uint32_t i = 0; profile->blocks.count && i < size; i++)
        add_activity(profile, &seed);
    must(!profile->out_of_memory);
}

static void add_costs(struct profile *profile, uint64_t *seed, uint32_t first)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        profile->costs.at[first + i] += (cost)random_below(seed, 1000) - 10;
}

static void add_position(struct profile *profile, uint64_t *seed, uint32_t size)
{
    uint32_t method = add_method(profile, seed, random_below(seed, size / 8 + 1));
    struct profile_position key = {
        .method = method, .source = profile->methods.at[method].source, .line = random_below(seed, 4)};
    uint32_t position = schema_find_or_add(profile, TABLE_POSITIONS, &key);
    uint32_t call = profile_find_call(
        profile, &(struct profile_call){.caller = method,
                                        .callee = random_below(seed, profile->methods.count),
                                        .line = key.line});
    uint32_t jump = profile_find_jump(
        profile,
        &(struct profile_jump){.from = position, .to = random_below(seed, profile->positions.count)});

    must(!profile->out_of_memory);
    add_costs(profile, seed, profile->positions.at[position].costs);
    add_costs(profile, seed, profile->calls.at[call].costs);
    profile->calls.at[call].calls++;
    profile->jumps.at[jump].executed += 2;
    profile->jumps.at[jump].taken++;
}

void random_callgrind_profile(struct profile *profile, uint64_t seed, uint32_t size)
{
    static const char *const events[] = {"Ir", "Dw", "Dr"};

    seed = hash_bytes(&seed, sizeof seed, 0);
    profile->runs = 1;
    for (uint32_t i = 0, first = random_below(&seed, 3); i < COUNT_OF(events); i++)
        must(array_push(&profile->events, profile_intern(profile, events[(first + i) % COUNT_OF(events)])));
    profile_add_thread(profile, numbered(profile, "thread", random_below(&seed, 2)), 0);
    for (uint32_t i = 0; i < size; i++)
        add_position(profile, &seed, size);
}

struct sink profile_bytes(const struct profile *profile)
{
    struct sink bytes = SINK_IN_MEMORY;

    native_write(profile, &bytes);
    must(!bytes.error);
    return bytes;
}

bool profiles_equal(const struct profile *a, const struct profile *b)
{
    struct sink first = profile_bytes(a), second = profile_bytes(b);
    bool equal = first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0;

    sink_finish(&first);
    sink_finish(&second);
    return equal;
}

void profile_save(const struct profile *profile, const char *path)
{
    struct sink out = SINK_TO(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));

    must(out.fd >= 0);
    native_write(profile, &out);
    must(!sink_finish(&out) && !close(out.fd));
}
