/*
 * Each form of hook in a tight loop over eight counters, on one thread and on two. With profiling off, it
 * compares a loop that asked for emitted counters with one that did not.
 */
#include "bench/hooks/loops.h"
#include "bench/timing.h"
#include "tests/emit/thunk.h"

#include <iprof/code.h>
#include <iprof/context.h>
#include <iprof/inline.h>

#include <pthread.h>
#include <stdio.h>

enum {
    ROUNDS = 15
};

void empty_hook(uint32_t id);

static iprof_hook *preserving_hook;
iprof_block_id ids[COUNTERS];
static _Alignas(64) volatile uint64_t shared[COUNTERS];

DEFINE_LOOP(shared_add, shared[i]++)
DEFINE_LOOP(locked_add, __atomic_fetch_add(&shared[i], 1, __ATOMIC_RELAXED))
DEFINE_LOOP(empty_call, empty_hook(ID(i)))
DEFINE_LOOP(hook_call, iprof_block_enter(ID(i)))
DEFINE_LOOP(hook_preserving, preserving_hook(ID(i)))
DEFINE_LOOP(hook_inline, iprof_block_enter_inline(ID(i)))

#if defined(__x86_64__)
#define WORK "\x48\x0F\xAF\xC0" /* imul rax, rax */

static size_t end_loop(uint8_t *code, size_t size)
{
    memcpy(code + size, (uint8_t[]){0x48, 0xFF, 0xCE, 0x0F, 0x85}, 5); /* dec rsi; jnz */
    memcpy(code + size + 5, &(int32_t){-(int32_t)size - 9}, 4);
    return size + 9;
}

/* A call from a JIT that has values in the general registers that C may clobber, and none in vectors. */
static int emit_saving_call(void *code, size_t room, uint32_t id, const iprof_emit_options *options)
{
    iprof_hook *hook = iprof_block_enter;
    uint8_t *at =
        mempcpy(code, "\x50\x51\x52\x56\x57\x41\x50\x41\x51\x41\x52\x50\xBF", 13); /* push...; mov edi */

    (void)room, (void)options;
    at = mempcpy(at, &id, 4);
    at = mempcpy(mempcpy(at, "\x49\xBB", 2), &hook, 8); /* mov r11 */
    at = mempcpy(at, "\x41\xFF\xD3\x58\x41\x5A\x41\x59\x41\x58\x5F\x5E\x5A\x59\x58",
                 15); /* call r11; pop... */
    return (int)(at - (uint8_t *)code);
}
#else
#define WORK "\x42\x7C\x02\x9B" /* mul x2, x2, x2 */

static size_t end_loop(uint8_t *code, size_t size)
{
    uint32_t back = (uint32_t)-(size / 4 + 1) & 0x7FFFF;

    memcpy(code + size, (uint32_t[]){0xF1000421, 0x54000001 | back << 5}, 8); /* subs x1, x1, 1; b.ne */
    return size + 8;
}
#endif

static int emit_thread_check(void *code, size_t room, uint32_t id, const iprof_emit_options *options)
{
    (void)id;
    return iprof_emit_thread_check(code, room, options);
}

static loop *generate(emitter_function *emit, iprof_addressing addressing, bool preserve_flags,
                      const char *work)
{
    iprof_emit_options options = {sizeof options, .addressing = addressing, .base_register = FIRST_ARGUMENT,
                                  .preserve_flags = preserve_flags};
    uint8_t *code = executable_memory(4096);
    size_t size = 0;

    for (int i = 0; i < COUNTERS; i++) {
        int length = emit ? emit(code + size, IPROF_EMIT_MAX_BYTES, ids[i], &options) : 0;

        if (length < 0)
            abort();
        size = (size_t)(stpcpy((char *)code + size + length, work) - (char *)code);
    }
    memcpy(code + end_loop(code, size), RETURN_CODE, sizeof RETURN_CODE);
    __builtin___clear_cache((char *)code, (char *)code + 4096);
    return (loop *)code;
}

struct row {
    const char *name;
    loop *run;
    uint64_t trips;
    double ns[2]; /* Per count: the best round on one thread, and on two. */
};

static pthread_barrier_t together;

static void *work(void *data)
{
    const struct row *row = data;
    uint64_t *base = iprof_context_base(NULL);

    row->run(base, 100);
    pthread_barrier_wait(&together);
    row->run(base, row->trips);
    pthread_barrier_wait(&together);
    return NULL;
}

static double time_round(struct row *row, unsigned threads)
{
    uint64_t *base = iprof_context_base(NULL);
    pthread_t other;

    pthread_barrier_init(&together, NULL, threads);
    if (threads == 2 && pthread_create(&other, NULL, work, row) != 0)
        abort();
    pthread_barrier_wait(&together);

    double start = seconds_now();

    row->run(base, row->trips);
    pthread_barrier_wait(&together);

    double ns = (seconds_now() - start) * 1e9 / (double)(row->trips * COUNTERS);

    if (threads == 2)
        pthread_join(other, NULL);
    pthread_barrier_destroy(&together);
    return ns;
}

/* Rounds are interleaved, so that a slow spell of the machine falls on every row. Each lasts about 10 ms. */
static void measure(struct row *rows, size_t count)
{
    for (unsigned threads = 1; threads <= 2; threads++) {
        for (int round = -1; round < ROUNDS; round++) {
            for (struct row *row = rows; row < rows + count; row++) {
                row->trips = round < 0 ? 50000 : row->trips;

                double ns = time_round(row, threads);

                if (round < 0)
                    row->trips = (uint64_t)(1e7 / ns / COUNTERS);
                else if (round == 0 || ns < row->ns[threads - 1])
                    row->ns[threads - 1] = ns;
            }
        }
    }
}

static void print_ratio(const char *label, const struct row *row, const struct row *peer, const char *target)
{
    printf("%-54s %9.2fx %9.2fx  %s\n", label, row->ns[0] / peer->ns[0], row->ns[1] / peer->ns[1], target);
}

static void compare_forms(void)
{
    enum {
        PLAIN,
        LOCKED,
        EMPTY,
        CALL
    };
    struct row rows[] = {
        [PLAIN] = {"shared plain add (loses counts)", .run = shared_add},
        [LOCKED] = {"shared lock inc", .run = locked_add},
        [EMPTY] = {"empty function in a shared library", .run = empty_call},
        [CALL] = {"iprof_block_enter()", .run = hook_call},
#if defined(__x86_64__)
        {"the same, saving 8 registers", .run = generate(emit_saving_call, IPROF_THREAD_LOCAL, false, "")},
#endif
        {"iprof_preserving_hook()", .run = hook_preserving},
        {"iprof_block_enter_inline()", .run = hook_inline},
        {"thread-local", .run = generate(iprof_emit_block_enter, IPROF_THREAD_LOCAL, false, "")},
        {"thread-local, keeping flags",
         .run = generate(iprof_emit_block_enter, IPROF_THREAD_LOCAL, true, "")},
        {"pinned", .run = generate(iprof_emit_block_enter, IPROF_PINNED, false, "")},
        {"pinned, keeping flags", .run = generate(iprof_emit_block_enter, IPROF_PINNED, true, "")},
#if defined(__x86_64__)
        {"%gs", .run = generate(iprof_emit_block_enter, IPROF_GS, false, "")},
        {"%gs, keeping flags", .run = generate(iprof_emit_block_enter, IPROF_GS, true, "")},
#endif
        {"thread check", .run = generate(emit_thread_check, IPROF_THREAD_LOCAL, false, "")},
    };
    size_t count = sizeof rows / sizeof *rows;

    measure(rows, count);
    printf("%-36s %17s %21s %21s\n", "", "ns per count", "against plain add", "against lock inc");
    printf("%-36s %8d %8d %10d %10d %10d %10d\n", "Threads", 1, 2, 1, 2, 1, 2);
    for (const struct row *row = rows; row < rows + count; row++)
        printf("%-36s %8.2f %8.2f %9.2fx %9.2fx %9.2fx %9.2fx\n", row->name, row->ns[0], row->ns[1],
               row->ns[0] / rows[PLAIN].ns[0], row->ns[1] / rows[PLAIN].ns[1],
               row->ns[0] / rows[LOCKED].ns[0], row->ns[1] / rows[LOCKED].ns[1]);
    print_ratio("iprof_block_enter() / empty function", &rows[CALL], &rows[EMPTY], "target: at most 1.25x");
}

static void compare_embedded(void)
{
    struct row rows[] = {
        {"iprof_block_enter()", .run = embedded.call},
        {.run = hook_call},
        {"iprof_block_enter_inline()", .run = embedded.inline_hook},
        {.run = hook_inline},
        {"thread-local", .run = generate(embedded.emit, IPROF_THREAD_LOCAL, false, "")},
        {.run = generate(iprof_emit_block_enter, IPROF_THREAD_LOCAL, false, "")},
    };
    size_t count = sizeof rows / sizeof *rows - (iprof_enabled() ? 0 : 2); /* Off, nothing is emitted. */

    measure(rows, count);
    for (const struct row *row = rows; row < rows + count; row += 2) {
        char label[80];

        snprintf(label, sizeof label, "%s%s: embedded / linked", row->name,
                 iprof_enabled() ? "" : " when off");
        print_ratio(label, row, row + 1, "target: at most 1.05x");
    }
}

static void compare_when_off(void)
{
    struct row rows[] = {
        {"with", .run = generate(iprof_emit_block_enter, IPROF_THREAD_LOCAL, false, WORK)},
        {"without", .run = generate(NULL, IPROF_THREAD_LOCAL, false, WORK)},
    };

    measure(rows, 2);
    print_ratio("emitted code when off / never instrumented", &rows[0], &rows[1], "target: 1.00x");
}

/* What a JIT pays for each block when it compiles: 48 bytes of its own code follow the counter. */
static void compare_compiling(void)
{
    enum {
        BLOCKS = 100000
    };
    static iprof_block_id blocks[BLOCKS];
    iprof_method_id method = iprof_method_register("large");
    uint8_t code[IPROF_EMIT_MAX_BYTES + 48];
    double times[4] = {seconds_now()};
    size_t size = 0;

    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = iprof_block_register(method, 12);
    times[1] = seconds_now();
    for (int i = 0; i < BLOCKS; i++)
        size = emitted(iprof_emit_block_enter(code, sizeof code, blocks[i], NULL));
    times[2] = seconds_now();
    for (int i = 0; i < 12; i++, size += 4)
        memcpy(code + size, WORK, 4); // NOLINT(bugprone-not-null-terminated-result): it is machine code.
    for (int i = 0; i < BLOCKS; i++)
        iprof_block_add_code(blocks[i], IPROF_ISA_HOST, 0, code, size);
    times[3] = seconds_now();
    printf("ns per block: %.0f to register, %.0f to emit, %.0f to hand over its code\n",
           (times[1] - times[0]) * 1e9 / BLOCKS, (times[2] - times[1]) * 1e9 / BLOCKS,
           (times[3] - times[2]) * 1e9 / BLOCKS);
}

int main(void)
{
    iprof_method_id method = iprof_method_register("loop");

    iprof_use_gs();
    preserving_hook = iprof_preserving_hook();
    for (int i = 0; i < COUNTERS; i++)
        ids[i] = iprof_block_register(method, 1);
    if (iprof_enabled()) {
        compare_forms();
        compare_compiling();
    } else {
        compare_when_off();
    }
    compare_embedded();
    return 0;
}
