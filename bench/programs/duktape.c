/* Duktape: start a JavaScript engine, and run calls, objects, strings, sorting, JSON and exceptions. */
#define DUK_COMPILING_DUKTAPE
#include <duktape/duktape.h>

/* Random numbers choose a sort's pivots. */
#define DUK_USE_GET_RANDOM_DOUBLE(user) 0.4
#include <duktape/duktape.c> // NOLINT(bugprone-suspicious-include): Debian ships it to be compiled in.

#include "bench/programs/driver.h"

#include <sys/mman.h>

static const char script[] =
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
    "var sum = fib(16), rows = [], seen = {};\n"
    "for (var i = 0; i < 200; i++) rows.push({id: i, name: 'row' + i * 7919 % 211, score: i * 31 % 97 / "
    "4});\n"
    "rows.sort(function (a, b) { return a.score - b.score; });\n"
    "JSON.parse(JSON.stringify(rows)).forEach(function (row) {\n"
    "  seen[row.name.replace(/[0-9]$/, '')] = row.id;\n"
    "  try { if (row.id % 16 == 0) throw new Error(row.name); } catch (e) { sum += e.message.length; }\n"
    "});\n"
    "for (var i = 0; i < 4000; i++) sum = (sum * 3 + rows[i % 200].id) % 1000003;\n"
    "sum + Object.keys(seen).join().length;\n";

/*
 * The low half of the heap structure's address seeds its hash tables. That is its first allocation, and
 * giving it one whose low half is fixed makes every run execute the same blocks.
 */
struct heap {
    void *structure;
    int allocated;
};

static pthread_key_t structure_key;

static void *allocate(void *user, duk_size_t size)
{
    struct heap *heap = user;

    return heap->allocated++ ? malloc(size) : heap->structure;
}

static void *reallocate(void *user, void *block, duk_size_t size)
{
    (void)user;
    return realloc(block, size);
}

static void release(void *user, void *block)
{
    if (block != ((struct heap *)user)->structure)
        free(block);
}

static void prepare(void)
{
    pthread_key_create(&structure_key, NULL);
}

static void *structure_of_thread(void)
{
    uintptr_t span = (uintptr_t)1 << 32;

    if (!pthread_getspecific(structure_key)) {
        char *range = mmap(NULL, 2 * span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        char *aligned = range + (span - (uintptr_t)range % span) % span;

        if (range == MAP_FAILED || mprotect(aligned, 1 << 20, PROT_READ | PROT_WRITE))
            exit(1);
        pthread_setspecific(structure_key, aligned);
    }
    return pthread_getspecific(structure_key);
}

static uint64_t run_round(void)
{
    struct heap heap = {.structure = structure_of_thread()};
    duk_context *context = duk_create_heap(allocate, reallocate, release, &heap, NULL);

    duk_eval_string(context, script);

    uint64_t result = duk_get_uint(context, -1);

    duk_destroy_heap(context);
    return result;
}
