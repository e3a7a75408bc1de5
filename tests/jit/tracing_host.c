/*
 * tracing_host THREADS GENERATIONS [fork]
 *
 * A model of a tracing JIT, whose threads walk its traces one instruction at a time. In each generation it
 * compiles the same loops, grows side traces from their exits, and retires everything. It prints what it saw
 * as lines of: table, row, column, count. With `fork`, a child takes over in mid-generation and prints its
 * own.
 */
#include "tests/support/random.h"

#include <iprof/control.h>
#include <iprof/plan.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Trace t is a loop if t < LOOPS, and otherwise a side trace of trace t - LOOPS. */
enum {
    LOOPS = 3,
    TRACES = 3 * LOOPS,
    INTERPRETER = TRACES,
    SIZE = 8,         /* Instructions in each block. There is a guard before each. */
    OUTER_FIRST = 2,  /* Instructions 2 to 5 are in an inlined function... */
    INNER_FIRST = 3,  /* ...and 3 and 4 in one that is inlined in that. */
    LINKED_GUARD = 4, /* Of a trace's last block. */
    INTERPRETED_SIZE = 5,
    MOST_THREADS = 8,
    WALKS = 300
};

static struct trace {
    iprof_method_id method;
    iprof_inline_id frames[3];             /* By depth. */
    iprof_block_id blocks[2], counters[2]; /* A loop has a peeled first trip, and a body. */
    _Atomic iprof_exit_id exits[2][SIZE];  /* Registered when first taken. */
    bool linked;
    uint64_t runs_before, instructions_before; /* What earlier compilations counted. */
} traces[TRACES];

static struct counts {
    uint64_t entries[TRACES], last_runs[TRACES], executed[TRACES][SIZE], exits[TRACES][SIZE];
    uint64_t links[TRACES][TRACES + 1], interpreted, bytes;
} thread_counts[MOST_THREADS], total;

static pthread_mutex_t compiler = PTHREAD_MUTEX_INITIALIZER;
static iprof_block_id interpreted_block;
static iprof_stat_id bytes_stat;
static uint32_t thread_count, abandoned[2];
static _Atomic uint64_t next_seed;

static uint32_t block_count(uint32_t t)
{
    return t < LOOPS ? 2 : 1;
}

static uint32_t depth_at(uint32_t at)
{
    return at >= INNER_FIRST && at < SIZE - INNER_FIRST ? 2 : at >= OUTER_FIRST && at < SIZE - OUTER_FIRST;
}

/* Numbers from SIZE on stand for the lines that call the inlined functions. */
static uint32_t line_at(uint32_t t, uint32_t at)
{
    return 100 * t + at + 1;
}

/* Where a side trace goes at its end. */
static uint32_t successor(uint32_t t)
{
    return t % 2 ? t % LOOPS : INTERPRETER;
}

/* The text lasts until the next call. */
static const char *name_of(const char *prefix, uint32_t number)
{
    static _Thread_local char name[32];

    snprintf(name, sizeof name, "%s%u", prefix, number);
    return name;
}

/* ---- Compiling ---- */

static void plan_loop(struct trace *trace)
{
    iprof_plan_block blocks[] = {{.id = trace->blocks[0], .flags = IPROF_LEAVES_BY_EXITS},
                                 {.id = trace->blocks[1], .flags = IPROF_LEAVES_BY_EXITS}};
    iprof_plan_edge edges[] = {{.from = 0, .to = 1, .flags = IPROF_UNSPLITTABLE},
                               {.from = 1, .to = 1, .flags = IPROF_UNSPLITTABLE}};

    if (iprof_plan_make(trace->method, &(iprof_plan){blocks, edges, 2, 2, ""}) != IPROF_OK)
        abort();
    trace->counters[0] = blocks[0].counter;
    trace->counters[1] = blocks[1].counter;
}

static iprof_exit_id exit_at(uint32_t t, uint32_t block, uint32_t at)
{
    struct trace *trace = &traces[t];

    pthread_mutex_lock(&compiler);
    if (!trace->exits[block][at]) {
        iprof_exit_id exit = iprof_exit_register(trace->blocks[block], at);

        iprof_exit_set_reason(exit, name_of("guard", line_at(t, at)));
        iprof_exit_set_position(exit, trace->frames[depth_at(at)], line_at(t, at));
        iprof_exit_set_target(exit, IPROF_INTERPRETER);
        trace->exits[block][at] = exit;
    }
    pthread_mutex_unlock(&compiler);
    return trace->exits[block][at];
}

static uint64_t instructions_of(uint32_t t, uint32_t first, uint32_t end)
{
    uint64_t sum = 0;

    for (uint32_t at = first; at < end; at++)
        sum += total.executed[t][at];
    return sum;
}

static void compile(uint32_t t)
{
    struct trace *trace = &traces[t];

    *trace = (struct trace){.method = iprof_method_register("unnamed"),
                            .runs_before = total.last_runs[t],
                            .instructions_before = instructions_of(t, 0, SIZE)};
    iprof_method_set_tier(trace->method, t < LOOPS ? "root" : "side");
    iprof_method_set_source(trace->method, "main.lua");
    iprof_method_set_fragment(trace->method);
    trace->frames[1] = iprof_inline_register(trace->method, "outer", "library.lua", 0, line_at(t, SIZE));
    trace->frames[2] =
        iprof_inline_register(trace->method, "inner", NULL, trace->frames[1], line_at(t, SIZE + 1));
    for (uint32_t block = 0; block < block_count(t); block++) {
        trace->counters[block] = trace->blocks[block] = iprof_block_register(trace->method, 0);
        for (uint32_t at = SIZE; at--;) /* As a JIT that emits backwards would. */
            iprof_block_set_position(trace->blocks[block], at, trace->frames[depth_at(at)], line_at(t, at));
        iprof_block_set_size(trace->blocks[block], SIZE);
    }
    if (t < LOOPS) {
        plan_loop(trace);
        return;
    }
    iprof_block_set_target(trace->blocks[0],
                           successor(t) == INTERPRETER ? IPROF_INTERPRETER : traces[successor(t)].method);
    iprof_exit_link(exit_at(t - LOOPS, block_count(t - LOOPS) - 1, LINKED_GUARD), trace->blocks[0]);
    traces[t - LOOPS].linked = true;
}

static void fail_to_compile(uint32_t reason)
{
    iprof_method_id method = iprof_method_register("trace0");

    iprof_method_set_tier(method, "root");
    iprof_exit_register(iprof_block_register(method, 1000), 1);
    iprof_method_abandon(method, name_of("reason", reason));
    abandoned[reason]++;
}

/* ---- Running ---- */

/* Returns the guard that failed, or SIZE. */
static uint32_t run_block(uint32_t t, uint32_t block, struct counts *counts, uint64_t *seed)
{
    uint32_t at = 0;

    iprof_block_enter(traces[t].counters[block]);
    counts->last_runs[t] += block == block_count(t) - 1;
    for (; at < SIZE && random_below(seed, at == LINKED_GUARD ? 3 : 40); at++)
        counts->executed[t][at]++;
    return at;
}

/* Returns where control goes. */
static uint32_t run_trace(uint32_t t, struct counts *counts, uint64_t *seed)
{
    uint32_t block = 0, at;

    counts->entries[t]++;
    while ((at = run_block(t, block, counts, seed)) == SIZE && t < LOOPS)
        block = 1;
    if (at == SIZE)
        return successor(t);
    counts->exits[t][at]++;
    if (traces[t].linked && at == LINKED_GUARD && block == block_count(t) - 1)
        return t + LOOPS;
    iprof_exit_take(exit_at(t, block, at));
    return INTERPRETER;
}

static void *walk(void *data)
{
    struct counts *counts = data;
    uint64_t seed = ++next_seed;

    for (uint32_t i = 0; i < WALKS; i++) {
        iprof_block_enter(interpreted_block);
        iprof_stat_add(bytes_stat, i);
        counts->interpreted += INTERPRETED_SIZE;
        counts->bytes += i;
        for (uint32_t t = i % LOOPS, next; t != INTERPRETER; t = next)
            counts->links[t][next = run_trace(t, counts, &seed)]++;
    }
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[MOST_THREADS];

    memset(thread_counts, 0, sizeof thread_counts);
    for (uint32_t i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, walk, &thread_counts[i]) != 0)
            abort();
    for (uint32_t i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        for (size_t word = 0; word < sizeof total / sizeof(uint64_t); word++)
            ((uint64_t *)&total)[word] += ((const uint64_t *)&thread_counts[i])[word];
    }
}

static void expect_read(const char *what, uint32_t t, uint64_t read, uint64_t counted)
{
    if (read == counted)
        return;
    fprintf(stderr, "%s of trace %u: read %" PRIu64 " of %" PRIu64 "\n", what, t, read, counted);
    exit(1);
}

static void check_reads(uint32_t trace_count)
{
    expect_read("the statistic", 0, iprof_counter_read(bytes_stat), total.bytes);
    for (uint32_t t = 0; t < trace_count; t++) {
        const struct trace *trace = &traces[t];
        iprof_block_id counter = trace->counters[block_count(t) - 1];

        expect_read("instructions", t, iprof_method_read(trace->method),
                    instructions_of(t, 0, SIZE) - trace->instructions_before);
        expect_read("runs", t, iprof_counter_read(counter), total.last_runs[t] - trace->runs_before);
    }
}

/* The child's profile starts empty, with its parent's code. The parent just waits. */
static void hand_over_to_child(void)
{
    int status;

    if (fork() > 0)
        _exit(wait(&status) < 0 || status);
    memset(&total, 0, sizeof total);
    memset(abandoned, 0, sizeof abandoned);
    for (uint32_t t = 0; t < TRACES; t++)
        traces[t].runs_before = traces[t].instructions_before = 0;
}

static void run_generation(uint32_t generation, bool forks, bool last)
{
    for (uint32_t t = 0; t < TRACES; t++) {
        compile(t);
        if ((t + 1) % LOOPS)
            continue;
        if (forks && t + 1 == 2 * LOOPS)
            hand_over_to_child();
        run_threads();
        check_reads(t + 1);
        fail_to_compile(t == LOOPS - 1);
    }
    for (uint32_t i = 0; i < TRACES; i++)
        iprof_method_set_name(traces[i].method, name_of("trace", i));
    for (uint32_t i = 0; i < (last ? TRACES / 2 : TRACES); i++) /* In a different order each time. */
        iprof_method_retire(traces[(i * 2 + generation) % TRACES].method);
}

/* ---- The oracle ---- */

static void print(const char *table, const char *row, const char *column, uint64_t count)
{
    if (count)
        printf("%s\t%s\t%s\t%" PRIu64 "\n", table, row, column, count);
}

static void print_positions(uint32_t t)
{
    for (uint32_t at = 0; at < SIZE; at++) {
        print("line", name_of("", line_at(t, at)), "runs", total.executed[t][at]);
        print("line", name_of("", line_at(t, at)), "instructions", total.executed[t][at]);
        print("line", name_of("", line_at(t, at)), "taken", total.exits[t][at]);
        print("reason", name_of("guard", line_at(t, at)), "taken", total.exits[t][at]);
        print("source", depth_at(at) ? "library.lua" : "main.lua", "instructions", total.executed[t][at]);
        print("source", depth_at(at) ? "library.lua" : "main.lua", "taken", total.exits[t][at]);
        print("function", (const char *[]){name_of("trace", t), "outer", "inner"}[depth_at(at)],
              "instructions", total.executed[t][at]);
    }
    print("line", name_of("", line_at(t, SIZE)), "runs", total.executed[t][OUTER_FIRST]);
    print("line", name_of("", line_at(t, SIZE + 1)), "runs", total.executed[t][INNER_FIRST]);
    print("function", "outer", "entries", total.executed[t][OUTER_FIRST]);
    print("function", "inner", "entries", total.executed[t][INNER_FIRST]);
}

static void print_oracle(void)
{
    for (uint32_t t = 0; t < TRACES; t++) {
        print("method", name_of("trace", t), "instructions", instructions_of(t, 0, SIZE));
        print("method", name_of("trace", t), "fragment_entries", total.entries[t]);
        print("tier", t < LOOPS ? "root" : "side", "instructions", instructions_of(t, 0, SIZE));
        print("unit", "ir", "instructions", instructions_of(t, 0, SIZE));
        print_positions(t);
        for (uint32_t to = 0; to <= TRACES; to++) {
            print("from", name_of("trace", t), "taken", total.links[t][to]);
            print("to", to == INTERPRETER ? "(interpreter)" : name_of("trace", to), "taken",
                  total.links[t][to]);
        }
    }
    print("method", "interpreted", "instructions", total.interpreted);
    print("function", "interpreted", "instructions", total.interpreted);
    print("function", "interpreted", "entries", total.interpreted / INTERPRETED_SIZE);
    print("line", "", "instructions", total.interpreted);
    print("source", "", "instructions", total.interpreted);
    print("tier", "interpreter", "instructions", total.interpreted);
    print("unit", "bytecode", "instructions", total.interpreted);
    print("stat", "bytes", "count", total.bytes);
    for (uint32_t reason = 0; reason < 2; reason++)
        print("stat", name_of("abandoned: reason", reason), "count", abandoned[reason]);
}

int main(int argc, char **argv)
{
    uint32_t generations = argc > 2 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;

    thread_count = argc > 2 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MOST_THREADS)
        return 2;
    iprof_set_unit("ir");

    iprof_method_id interpreted = iprof_method_register("interpreted");

    iprof_method_set_unit(interpreted, "bytecode");
    iprof_method_set_tier(interpreted, "interpreter");
    interpreted_block = iprof_block_register(interpreted, INTERPRETED_SIZE);
    bytes_stat = iprof_stat_register("bytes");
    for (uint32_t i = 0; i < generations; i++)
        run_generation(i, argc > 3 && i == generations / 2, i + 1 == generations);
    print_oracle();
    return 0;
}
