/*
 * merge-bench FOLDER RUNS BLOCKS PERCENT THREADS
 *
 * Writes FOLDER/N.iprof for each run: methods of ten blocks, PERCENT of which no other run has. Prints the
 * shortest time that building one profile took, and the shortest that storing one did.
 */
#include "bench/timing.h"
#include "export/profile/native/native.h"
#include "tests/support/random.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    METHOD_BLOCKS = 10
};

struct plan {
    uint32_t runs, blocks, own_percent, threads;
};

static void must(bool succeeded)
{
    if (!succeeded) {
        perror("merge-bench");
        exit(1);
    }
}

static void add_method(struct profile *profile, const char *name, uint64_t form, uint64_t *seed)
{
    uint32_t method =
        profile_add_method(profile, &(struct profile_method){.name = profile_intern(profile, name)});
    struct profile_shape shape = profile_shape_begin(profile, method);
    uint32_t heat = 2U << random_below(&form, 24);
    struct error error;

    for (uint32_t i = 0; i < METHOD_BLOCKS; i++) {
        struct profile_block block = {.instructions = 1 + random_below(&form, 20),
                                      .offset = 8 * i,
                                      .line = random_below(&form, 900),
                                      .runs = random_below(seed, heat)};
        struct profile_thread *thread = &profile->threads.at[random_below(seed, profile->threads.count)];

        thread->block_runs += block.runs;
        thread->instructions += block.runs * block.instructions;
        must(!block.runs || array_push(&thread->counts, (struct profile_thread_count){
                                                            COUNT_BLOCK, profile->blocks.count, block.runs}));
        must(array_push(&profile->blocks, block));
    }
    must(profile_shape_end(profile, &shape, &error) != NONE);
}

static void build(struct profile *profile, const struct plan *plan, uint32_t run)
{
    uint64_t seed = run;
    char name[80];

    profile->runs = 1;
    profile->whole = run + 1;
    for (uint32_t i = 0; i < plan->threads; i++) {
        snprintf(name, sizeof name, "worker %u", i);
        must(profile_add_thread(profile, profile_intern(profile, name), 0) != NONE);
    }
    for (uint32_t i = 0; i < plan->blocks / METHOD_BLOCKS; i++) {
        uint32_t owner = random_below(&seed, 100) < plan->own_percent ? run + 1 : 0;

        snprintf(name, sizeof name, "org_example_Class%u_method%u_%u", i * 7919 % 1000, i, owner);
        add_method(profile, name, hash_bytes(&i, sizeof i, 0), &seed);
    }
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
    must(argc == 6);

    struct plan plan = {number(argv[2]), number(argv[3]), number(argv[4]), number(argv[5])};
    double building = 1e9, storing = 1e9;

    for (uint32_t run = 0; run < plan.runs; run++) {
        struct profile profile = {0};
        char path[4096];

        snprintf(path, sizeof path, "%s/%u.iprof", argv[1], run);

        struct sink out = SINK_TO(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
        double started = seconds_now();

        build(&profile, &plan, run);

        double built = seconds_now();

        native_write(&profile, &out);
        must(!sink_finish(&out) && !close(out.fd));

        double stored = seconds_now();

        building = built - started < building ? built - started : building;
        storing = stored - built < storing ? stored - built : storing;
        profile_free(&profile);
    }
    printf("%.4f %.4f\n", building, storing);
    return 0;
}
