/*
 * Runs every feature together against plain counts, while threads are stopped, cancelled and forked at random
 * points. STRESS_SECONDS sets how long each configuration runs, and STRESS_SEED the seed.
 */
/* Needs: bin/iprof */
#include "tests/support/test.h"

#include "export/base/clock.h"
#include "export/command/cli/files/input.h"
#include "export/profile/totals.h"
#include "tests/stress/lane.h"

#include <iprof/calls.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LANES = 3,
    CHILD_STEPS = 1500,
    HANG_SECONDS = 120
};

static struct worker {
    struct lane lane;
    pthread_t thread;
} workers[LANES];

static uint64_t seed;
static bool sanitized, paused;
static struct expected adjustment; /* As the library's own. */
static struct expected *children;  /* In shared memory. */
static pthread_rwlock_t stepping = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static sem_t acknowledged;
static atomic_bool stopping, finished;
static iprof_block_id empty_block;
static _Atomic uint64_t empty_runs;

static uint64_t setting(const char *name, uint64_t otherwise)
{
    return getenv(name) ? strtoull(getenv(name), NULL, 10) : otherwise;
}

/* ---- Comparing ---- */

static struct expected counted_so_far(void)
{
    struct expected sum = {0};

    for (int i = 0; i < LANES; i++)
        expected_add(&sum, &workers[i].lane.counted, 1);
    return sum;
}

static struct expected expected_now(void)
{
    struct expected sum = adjustment, counted = counted_so_far();

    expected_add(&sum, &counted, !paused);
    return sum;
}

static void compare_snapshot(const struct expected *expected)
{
    uint64_t instructions[NAMES + 1] = {0};
    iprof_counts threads = {0};
    iprof_snapshot *snapshot;
    iprof_row row;

    require_equal(iprof_snapshot_take(&snapshot), IPROF_OK);
    for (size_t i = 0; iprof_snapshot_method(snapshot, i, &row); i++)
        instructions[*row.name - 'a'] += row.counts.instructions;
    for (size_t i = 0; iprof_snapshot_thread(snapshot, i, &row); i++) {
        threads.instructions += row.counts.instructions;
        threads.helper_calls += row.counts.helper_calls;
    }
    for (int i = 0; i <= NAMES; i++)
        require_equal(instructions[i], expected->instructions[i]);
    require_equal(threads.instructions, iprof_snapshot_total(snapshot).instructions);
    require_equal(threads.helper_calls, expected->helper_calls);
    require_equal(iprof_snapshot_total(snapshot).helper_calls, expected->helper_calls);
    iprof_snapshot_free(snapshot);
}

static struct expected found_in(const struct profile *profile, const struct totals *totals)
{
    struct expected found = {.helper_calls = totals->all.helper_calls};

    array_each (method, &profile->methods)
        if (method->kind == METHOD_GENERATED)
            found.instructions[*profile_text(profile, method->name) - 'a'] +=
                totals->methods[method - profile->methods.at].instructions;
    array_each (site, &profile->sites)
        found.method_calls += profile->methods.at[site->callee].kind == METHOD_GENERATED ? site->calls : 0;
    array_each (call, &profile->calls)
        found.method_calls += profile->methods.at[call->callee].kind == METHOD_GENERATED ? call->calls : 0;
    array_each (exit, &profile->exits)
        found.exits += exit->taken;
    array_each (stat, &profile->stats)
        found.events += stat->count;
    return found;
}

static void compare_folder(char *folder, const struct expected *expected)
{
    struct profile profile = {0};
    struct totals totals;
    struct error error;
    uint64_t in_frames = 0;

    input_load(&profile, &folder, 1, false);
    require_equal(totals_compute(&totals, &profile, &error), true);
    require_equal(profile.flags & PROFILE_INCOMPLETE, 0);

    struct expected found = found_in(&profile, &totals);

    for (size_t i = 0; i < sizeof found / sizeof(uint64_t); i++)
        require_equal(((uint64_t *)&found)[i], ((const uint64_t *)expected)[i]);
    array_each (frame, &profile.frames)
        in_frames += frame->entries || frame->parent != NONE ? frame->instructions : 0;
    if (profile.flags & PROFILE_STACKS) /* So no instruction had to be put in a root frame of its own. */
        require_equal(in_frames, totals.all.instructions);
    totals_free(&totals);
    profile_free(&profile);
}

/* ---- The other threads ---- */

static void *work(void *lane)
{
    for (;;) {
        pthread_rwlock_rdlock(&stepping);
        for (int i = 0; i < 5; i++)
            lane_step(lane);
        pthread_rwlock_unlock(&stepping);
        pthread_testcancel();
    }
    return NULL;
}

static void *take_snapshots(void *unused)
{
    while (!finished) {
        iprof_snapshot *snapshot;

        require_equal(iprof_snapshot_take(&snapshot), IPROF_OK);
        iprof_snapshot_free(snapshot);
        usleep(3000);
    }
    return unused;
}

/* As a collector stops a thread, which may also be making its first hook. */
static void stand_still(int signal)
{
    (void)signal;
    iprof_block_enter(empty_block); // NOLINT(bugprone-signal-handler): that is what this tests.
    empty_runs++;
    sem_post(&acknowledged);
    while (stopping)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL); // NOLINT(bugprone-signal-handler)
    sem_post(&acknowledged);
}

/* ---- What the main thread does to them ---- */

/* ThreadSanitizer holds back the signal of a thread that waits for a lock, which a stopped one may have. */
static int stopped_count(void)
{
    return sanitized ? 1 : LANES;
}

static void await_workers(void)
{
    for (int i = 0; i < stopped_count(); i++)
        while (sem_wait(&acknowledged) != 0)
            continue;
}

static void stop_the_world(void)
{
    iprof_method_id dead = iprof_method_register("a");
    iprof_context *context = iprof_context_new("collector");

    stopping = true;
    for (int i = 0; i < stopped_count(); i++)
        pthread_kill(workers[i].thread, SIGUSR1);
    await_workers();
    iprof_method_retire(dead);
    iprof_context_switch(context);
    iprof_call_indirect(empty_block, 0);
    iprof_context_switch(NULL);
    require_equal(iprof_counter_read(empty_block), empty_runs);
    stopping = false;
    await_workers();
    iprof_context_free(context);
}

static void cancel(struct worker *worker)
{
    pthread_cancel(worker->thread);
    pthread_join(worker->thread, NULL);
}

static void start(struct worker *worker)
{
    require_equal((uint64_t)pthread_create(&worker->thread, NULL, work, &worker->lane), 0);
}

static void control_at_rest(void)
{
    uint32_t choice = random_below(&seed, 10);

    pthread_rwlock_wrlock(&stepping);
    iprof_plan_set_at_rest(true);

    struct expected counted = counted_so_far();

    if (choice < 5 && paused != (choice == 0)) {
        paused = !paused;
        expected_add(&adjustment, &counted, paused ? 1 : -1);
        require_equal(paused ? iprof_pause() : iprof_resume(), IPROF_OK);
    } else if (choice == 5 && random_below(&seed, 5) == 0) {
        adjustment = (struct expected){0};
        expected_add(&adjustment, &counted, paused ? 0 : -1);
        require_equal(iprof_zero(), IPROF_OK);
    }
    counted = expected_now();
    compare_snapshot(&counted);
    iprof_plan_set_at_rest(false);
    pthread_rwlock_unlock(&stepping);
}

/* It goes on with code that it inherited, may fork in turn, and ends in one of three ways. */
static void work_as_child(struct lane *lane)
{
    lane->counted = (struct expected){0};
    lane->region_instructions = 0;
    for (int i = 0; i < LANE_METHODS; i++)
        lane->code[i].instructions = lane->code[i].site_calls = 0;
    alarm(HANG_SECONDS);
    usleep(random_below(&lane->seed, 20000)); /* The parent may rewrite its log meanwhile. */
    require_equal(iprof_resume(), IPROF_OK);
    for (uint32_t steps = random_below(&lane->seed, random_below(&lane->seed, 2) ? CHILD_STEPS : 40);
         steps--;)
        lane_step(lane);
    compare_snapshot(&lane->counted);
    expected_add(children, &lane->counted, 1);
}

/* Works, and may hand over to a child of its own, down to eight generations. */
static void be_child(struct lane *lane)
{
    int status = 0;

    for (int depth = 0;; depth++) {
        work_as_child(lane);
        if (depth == 7 || random_below(&lane->seed, 3) == 0 || fork() != 0)
            break;
    }
    wait(&status);
    require_equal(status == 0 || status == SIGKILL, true);
    if (random_below(&lane->seed, 2))
        iprof_shutdown();
    else if (random_below(&lane->seed, 2))
        raise(SIGKILL);
    _exit(0);
}

static void fork_a_child(struct lane *lane)
{
    int status;

    for (int i = 0; i < 20; i++)
        lane_step(lane);

    pid_t child = fork();

    if (child == 0)
        be_child(lane);
    while (waitpid(child, &status, 0) < 0)
        continue;
    require_equal(status == 0 || status == SIGKILL, true);
}

static void disturb(struct lane *own_lane)
{
    uint32_t choice = random_below(&seed, 100);
    struct worker *worker = &workers[random_below(&seed, LANES)];

    alarm(HANG_SECONDS);
    if (choice < 60) {
        cancel(worker);
        start(worker);
    } else if (choice < 90) {
        stop_the_world();
    } else if (choice < 98) {
        control_at_rest();
    } else if (!sanitized) { /* Sanitizers' allocators do not survive a fork among threads. */
        fork_a_child(own_lane);
        expected_add(&adjustment, &own_lane->counted, !paused);
        own_lane->counted = (struct expected){0};
    }
    usleep(random_below(&seed, 300));
}

static void run_configuration(char *folder)
{
    uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + setting("STRESS_SECONDS", 3) * NS_PER_SECOND;
    struct lane own_lane = {.seed = seed};
    pthread_t reader;

    children = mmap(NULL, sizeof *children, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&acknowledged, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stand_still, .sa_flags = SA_RESTART}, NULL);
    empty_block = iprof_block_register(iprof_method_register("a"), 0);
    for (int i = 0; i < LANES; i++) {
        workers[i].lane.seed = seed + 1 + (uint64_t)i;
        start(&workers[i]);
    }
    pthread_create(&reader, NULL, take_snapshots, NULL);
    while (clock_ns(CLOCK_MONOTONIC) < end_ns)
        disturb(&own_lane);
    for (int i = 0; i < LANES; i++)
        cancel(&workers[i]);
    finished = true;
    pthread_join(reader, NULL);
    iprof_shutdown();

    struct expected expected = expected_now();

    expected_add(&expected, children, 1);
    compare_folder(folder, &expected);
}

/* Settings freeze once per process, so each configuration runs in a child. */
static void run_with(char *variable, const char *value)
{
    const char *sanitizers = getenv("SANITIZE");
    int status;

    seed = setting("STRESS_SEED", 1) * 100;
    sanitized = sanitizers && *sanitizers;
    if (fork() == 0) {
        iprof_configure("IPROF", "1");
        iprof_configure("IPROF_QUIET", "1");
        iprof_configure("IPROF_OUT", variable);
        iprof_configure(variable, value);
        run_configuration(variable);
        _exit(0);
    }
    wait(&status);
    assert_int_equal(status, 0);
}

static void with_default_settings(void **state)
{
    (void)state;
    run_with("IPROF", "1");
}

static void in_atomic_mode(void **state)
{
    (void)state;
    run_with("IPROF_MODE", "atomic");
}

static void with_call_stacks(void **state)
{
    (void)state;
    run_with("IPROF_CALLS", "1");
}

static void with_time_samples(void **state)
{
    (void)state;
    run_with("IPROF_TIME", "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(with_default_settings),
                                       cmocka_unit_test(in_atomic_mode), cmocka_unit_test(with_call_stacks),
                                       cmocka_unit_test(with_time_samples)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
