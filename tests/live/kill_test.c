/* Kills a host at seeded moments: while threads come and go, methods are recompiled, or it exports. */
#include "tests/support/test.h"

#include "export/command/cli/files/input.h"
#include "export/profile/totals.h"

#include <glob.h>
#include <iprof/control.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KILLS = 200,
    BATCH = 50
};

/* A batch is announced, counted, and then published. */
static struct progress {
    _Atomic uint64_t announced, published;
} *progress;

static char tags[60000]; /* So that compaction comes round within a few milliseconds. */

static void *run_one_compilation(void *unused)
{
    iprof_method_id method = iprof_method_register("work");
    iprof_block_id block = iprof_block_register(method, 1);

    iprof_method_set_tags(method, tags);
    progress->announced += BATCH;
    for (int i = 0; i < BATCH; i++)
        iprof_block_enter(block);
    progress->published += BATCH;
    iprof_method_retire(method);
    return unused;
}

static void *churn(void *compilations)
{
    pthread_t thread;

    for (uintptr_t i = 0; i < (uintptr_t)compilations; i++)
        if (pthread_create(&thread, NULL, run_one_compilation, NULL) == 0)
            pthread_join(thread, NULL);
    return NULL;
}

static void be_host(const char *folder, uintptr_t compilations, int ready)
{
    pthread_t other;

    memset(tags, 'x', sizeof tags - 1);
    iprof_configure("IPROF", "1");
    iprof_configure("IPROF_OUT", folder);
    run_one_compilation(NULL);
    close(ready);
    pthread_create(&other, NULL, churn, (void *)compilations);
    churn((void *)compilations);
    pthread_join(other, NULL);
    freopen("/dev/null", "w", stderr);
    iprof_shutdown();
    pause();
}

static void check_folder(char *folder)
{
    struct profile profile = {0};
    struct totals totals;
    struct error error;
    char pattern[64];
    glob_t names;

    input_load(&profile, &folder, 1, false);
    assert_true(totals_compute(&totals, &profile, &error));
    assert_in_range(totals.all.instructions, progress->published, progress->announced);
    assert_false(profile.flags & PROFILE_INCOMPLETE);
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    assert_int_equal(glob(pattern, GLOB_PERIOD, NULL, &names), 0);
    assert_int_equal(names.gl_pathc, 4); /* ".", "..", the run and "latest". */
    globfree(&names);
    totals_free(&totals);
    profile_free(&profile);
}

static void every_profile_holds_the_progress_made(void **state)
{
    uint64_t seed = 1;

    (void)state;
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < KILLS; i++) {
        bool exporting = i % 3 == 0;
        char folder[32];
        int ready[2];

        snprintf(folder, sizeof folder, "out%d", i);
        progress->announced = progress->published = 0;
        assert_int_equal(pipe(ready), 0);

        pid_t host = fork();

        if (host == 0)
            be_host(folder, exporting ? 1 : UINTPTR_MAX, ready[1]);
        close(ready[1]);
        assert_int_equal(read(ready[0], folder, 1), 0);
        close(ready[0]);
        usleep(random_below(&seed, exporting ? 2500 : 20000));
        kill(host, SIGKILL);
        waitpid(host, NULL, 0);
        check_folder(folder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_profile_holds_the_progress_made)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
