/*
 * export-bench SHAPE METHODS PARTS SEED registers and runs that many methods, and exits. By SHAPE, each has:
 *
 *   plain      PARTS blocks
 *   detailed   the same, with lines, opcodes and calls to helpers, run by eight threads
 *   fragments  PARTS compilations of one block, as an emulator makes them
 *   exits      one block with PARTS exits, each followed by a call that the block always makes
 *   calling    one block, which calls the method before and PARTS - 1 others at random
 *   wordy      one block, and a name that starts with the same PARTS bytes as every other
 */
#include "tests/support/random.h"

#include <iprof/iprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_INSTRUCTIONS = 30,
    NAME_BYTES = 64,
    OPCODES = 200,
    HELPERS = 50,
    THREADS = 8
};

static uint64_t form = 1, run_seed;
static iprof_opcode_id opcodes[OPCODES];
static iprof_helper_id helpers[HELPERS];

/* What the threads of `detailed` run. */
static struct step {
    iprof_block_id block;
    iprof_site_id site;
} *steps;
static size_t step_count;

/* Few runs, since counting is not what is timed; enough that sorting scatters the rows. */
static void run(iprof_block_id block)
{
    for (uint32_t runs = random_below(&run_seed, 4); runs; runs--)
        iprof_block_enter(block);
}

static uint32_t some_size(void)
{
    return 1 + random_below(&form, MOST_INSTRUCTIONS);
}

static void add_plain(const char *name, uint32_t parts)
{
    iprof_method_id method = iprof_method_register(name);

    for (uint32_t i = 0; i < parts; i++)
        run(iprof_block_register(method, some_size()));
}

static void add_detailed(const char *name, uint32_t parts)
{
    iprof_method_id method = iprof_method_register(name);

    for (uint32_t i = 0; i < parts; i++) {
        uint32_t size = 1 + random_below(&form, 8);
        iprof_block_id block = iprof_block_register(method, size);
        iprof_site_id site = i % 4 ? 0 : iprof_site_register(block, helpers[random_below(&form, HELPERS)]);

        iprof_block_set_line(block, 1 + random_below(&form, 900));
        iprof_block_set_opcodes(block, opcodes + random_below(&form, OPCODES - size), size);
        steps[step_count++] = (struct step){block, site};
    }
}

static void add_fragments(const char *name, uint32_t parts)
{
    for (uint32_t i = 0; i < parts; i++) {
        iprof_method_id method = iprof_method_register(name);
        iprof_block_id block = iprof_block_register(method, some_size());

        iprof_method_set_module(method, "/usr/bin/guest");
        if (i)
            iprof_method_set_fragment(method);
        iprof_block_set_offset(block, 4 * MOST_INSTRUCTIONS * i);
        run(block);
    }
}

static void add_exits(const char *name, uint32_t parts)
{
    iprof_block_id block = iprof_block_register(iprof_method_register(name), parts);

    for (uint32_t i = 0; i < parts; i++) {
        iprof_block_enter(block);
        iprof_exit_take(iprof_exit_register(block, i));
        iprof_block_always_calls(block, i, helpers[i % HELPERS]);
    }
}

static void add_calling(const char *name, uint32_t parts)
{
    static iprof_method_id first;
    iprof_method_id method = iprof_method_register(name);
    iprof_block_id block = iprof_block_register(method, some_size());

    first = first ? first : method;
    for (uint32_t i = 0; method != first && i < parts;
         i++) /* Nothing is retired, so the ids are consecutive. */
        iprof_block_always_calls(block, 0, i ? first + random_below(&form, method - first) : method - 1);
    iprof_block_enter(block);
}

static void add_wordy(const char *name, uint32_t parts)
{
    char *longer = malloc(parts + NAME_BYTES);

    if (!longer)
        abort();
    memset(longer, 'w', parts);
    snprintf(longer + parts, NAME_BYTES, "%s", name);
    add_plain(longer, 1);
    free(longer);
}

/* Each thread runs a quarter of the stretches of code. */
static void *run_steps(void *seed_pointer)
{
    uint64_t seed = *(uint64_t *)seed_pointer;

    for (size_t first = 0; first < step_count; first += 16) {
        size_t end = random_below(&seed, 4) ? first : first + 16;

        for (size_t i = first; i < end && i < step_count; i++) {
            iprof_block_enter(steps[i].block);
            iprof_site_call(steps[i].site);
        }
    }
    return NULL;
}

static void run_threads(void)
{
    for (int i = 0; i < THREADS; i++) {
        uint64_t seed = random_below(&run_seed, UINT32_MAX);
        pthread_t thread;

        if (pthread_create(&thread, NULL, run_steps, &seed) || pthread_join(thread, NULL))
            abort();
    }
}

static void register_names(uint32_t *ids, int count, const char *prefix, uint32_t add(const char *))
{
    for (int i = 0; i < count; i++) {
        char name[NAME_BYTES];

        snprintf(name, sizeof name, "%s%d", prefix, i);
        ids[i] = add(name);
    }
}

/* With snprintf(), a million names would take as long as the mawk pass that they are held against. */
static char *append(char *to, const char *word, uint32_t number)
{
    to = stpcpy(to, word);
    do
        *to++ = (char)('0' + number % 10);
    while (number /= 10);
    *to = 0;
    return to;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*add)(const char *, uint32_t);
    } shapes[] = {{"plain", add_plain},
                  {"detailed", add_detailed},
                  {"fragments", add_fragments},
                  {"exits", add_exits},
                  {"calling", add_calling},
                  {"wordy", add_wordy},
                  {0}};
    size_t shape = 0;

    while (argc == 5 && shapes[shape].name && strcmp(shapes[shape].name, argv[1]) != 0)
        shape++;
    if (argc != 5 || !shapes[shape].name)
        return 2;

    uint32_t methods = (uint32_t)strtoul(argv[2], NULL, 10), parts = (uint32_t)strtoul(argv[3], NULL, 10);

    run_seed = strtoull(argv[4], NULL, 10);
    register_names(opcodes, OPCODES, "op", iprof_opcode_register);
    register_names(helpers, HELPERS, "helper", iprof_helper_register);
    if (shapes[shape].add == add_detailed && !(steps = calloc((size_t)methods * parts, sizeof *steps)))
        abort();
    for (uint32_t i = 0; i < methods; i++) {
        char name[NAME_BYTES], *end = append(name, "package", random_below(&form, 100));

        append(append(end, ".Class", random_below(&form, 1000)), ".method", i);
        shapes[shape].add(name, parts);
    }
    if (steps)
        run_threads();
    free(steps);
    return 0;
}
