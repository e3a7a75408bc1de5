/* Spends time in places that are hard to name. Each scenario prints what its parts took, by its own clock. */
#include "tests/time/generated.h"

#include <iprof/context.h>
#include <iprof/sampling.h>

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NAMED __attribute__((noinline)) static

enum {
    PART_NS = 80000000,
    SPINS = 200000,
    BUFFER_BYTES = 1 << 20
};

static uint8_t *memory;
static char buffer[2][BUFFER_BYTES];

static void spend(const char *name, generated *code, uint64_t count, void (*helper)(void))
{
    uint64_t started = thread_ns();

    while (is_before(started + PART_NS))
        code(count, helper);
    printf("%s %" PRIu64 "\n", name, thread_ns() - started);
}

NAMED void native_work(uint64_t count, void (*unused)(void))
{
    (void)unused;
    spin(count);
}

static generated *place(uint32_t id, size_t offset, const uint8_t *code, size_t size)
{
    iprof_code_place(id, memory + offset, size);
    return (generated *)memcpy(memory + offset, code, size);
}

static generated *place_spinning(uint32_t id, size_t offset)
{
    return place(id, offset, spinning_code, sizeof spinning_code);
}

static iprof_block_id new_block(const char *name)
{
    return iprof_block_register(iprof_method_register(name), 1);
}

/* Retires enough for the log to be compacted, and so for ids to be reused. */
static void compact(void)
{
    memset(buffer[0], 'x', BUFFER_BYTES - 1);
    for (int i = 0; i < 4; i++) {
        iprof_method_id filler = iprof_method_register("filler");

        iprof_method_set_tags(filler, buffer[0]);
        iprof_method_retire(filler);
    }
}

static void churn(void)
{
    iprof_method_id retired = iprof_method_register("retired");
    iprof_block_id moved = new_block("moved");

    spend("overwritten", place_spinning(new_block("overwritten"), 0), SPINS, NULL);
    spend("moved", place_spinning(moved, 0), SPINS, NULL);
    iprof_code_remove(memory, 64);
    spend("(no symbol)", (generated *)memory, SPINS, NULL);
    spend("moved", place_spinning(moved, 4094), SPINS, NULL);
    spend("retired", place_spinning(iprof_block_register(retired, 1), 128), SPINS, NULL);
    iprof_method_retire(retired);
    compact();
    spend("whole", place_spinning(iprof_method_register("whole"), 256), SPINS, NULL);
    new_block("heir");
    spend("(no symbol)", (generated *)(memory + 128), SPINS, NULL);
}

NAMED void unregistered(void)
{
    spin(SPINS);
}

NAMED void recurse(unsigned depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        recurse(depth - 1);
    else
        spin(SPINS);
    __asm__ volatile("");
}

NAMED void deep_helper(void)
{
    recurse(12);
    __asm__ volatile("");
}

static void *(*volatile set_bytes)(void *, int, size_t) = memset;

NAMED void jumping_helper(void)
{
    set_bytes(buffer, 1, sizeof buffer);
}

static void call_helper(const char *name, void (*function)(void))
{
    iprof_block_id block = new_block("caller");
    iprof_helper_id helper = iprof_helper_register(name);

    iprof_helper_set_address(helper, (const void *)function);
    iprof_site_call(iprof_site_register(block, helper));
    spend(name, place(block, 64, calling_code, sizeof calling_code), 1, function);
}

static void *call_unregistered(void *unused)
{
    spend("unregistered", place(new_block("caller"), 0, calling_code, sizeof calling_code), 1, unregistered);
    return unused;
}

/* The library is loaded late and is gone again, and the first thread has ended, when the host is killed. */
static void crash(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, call_unregistered, NULL);
    pthread_join(thread, NULL);
    call_helper("deep", deep_helper);
    call_helper("jumping", jumping_helper);
    spend("native_work", native_work, SPINS, NULL);

    void *library = dlopen("libtime-plugin.so", RTLD_NOW);

    spend("plugin_work", (generated *)dlsym(library, "plugin_work"), SPINS, NULL);
    dlclose(library);
    compact();
    fflush(stdout);
    raise(SIGKILL);
}

static iprof_block_id outer_block, inner_block;

NAMED void interpret(uint64_t count, void (*helper)(void))
{
    iprof_block_enter(helper ? outer_block : inner_block);
    if (helper)
        helper();
    spin(count);
}

static generated *volatile interpreter = interpret;

NAMED void calling_back(void)
{
    interpreter(SPINS, NULL);
    __asm__ volatile("");
}

static void reenter(void)
{
    outer_block = new_block("outer");
    inner_block = new_block("inner");
    iprof_interpreter_set_address((const void *)interpret);
    iprof_helper_set_address(iprof_helper_register("calling_back"), (const void *)calling_back);
    spend("inner", interpreter, 0, calling_back);
    spend("native_work", native_work, SPINS, NULL);
}

/* Two functions under one unwind entry, as in an interpreter that is written in assembly. */
void short_helper(void), long_neighbour(uint64_t count, void (*unused)(void));
#ifdef __x86_64__
#define COUNT_DOWN "dec %rdi; jnz long_neighbour"
#else
#define COUNT_DOWN "subs x0, x0, 1; b.ne long_neighbour"
#endif
__asm__(".pushsection .text; .balign 4; .cfi_startproc\n"
        ".type short_helper, %function; short_helper: ret; .size short_helper, . - short_helper\n"
        ".type long_neighbour, %function; long_neighbour: " COUNT_DOWN
        "; ret; .size long_neighbour, . - long_neighbour\n"
        ".cfi_endproc; .popsection");

/* The block's one helper has jumped to another, which only a different block calls. */
static void ruled_out(void)
{
    iprof_block_id block = new_block("caller");
    iprof_helper_id other = iprof_helper_register("other");

    iprof_helper_set_address(iprof_helper_register("short"), (const void *)short_helper);
    spend("long_neighbour", long_neighbour, SPINS, NULL);
    iprof_helper_set_address(other, (const void *)unregistered);
    iprof_site_call(iprof_site_register(new_block("other caller"), other));
    iprof_site_call(iprof_site_register(block, iprof_helper_register("called")));
    spend("called", place(block, 64, calling_code, sizeof calling_code), 1, unregistered);
}

static void *never_attach(void *unused)
{
    spend("[native]", native_work, SPINS, NULL);
    return unused;
}

static void elsewhere(void)
{
    iprof_block_id block = new_block("fiber");
    iprof_context *context = iprof_context_new("fiber");
    pthread_t thread;

    pthread_create(&thread, NULL, never_attach, NULL);
    pthread_join(thread, NULL);
    iprof_context_switch(context);
    spend("fiber", place_spinning(block, 0), SPINS, NULL);
    iprof_context_free(context);
}

static void sleep_in_helper(void)
{
    iprof_block_id block = new_block("sleeper");
    iprof_helper_id helper = iprof_helper_register("nap");
    uint64_t started = clock_ns(CLOCK_MONOTONIC);

    for (int i = 0; i < 3; i++) {
        uint64_t entered = iprof_helper_enter();

        usleep(20000);
        iprof_helper_leave(block, helper, entered);
    }
    printf("elapsed %" PRIu64 "\n", clock_ns(CLOCK_MONOTONIC) - started);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"churn", churn},         {"crash", crash},         {"reenter", reenter},
                     {"ruled_out", ruled_out}, {"elsewhere", elsewhere}, {"sleep", sleep_in_helper}};

    memory = map_code(8192);
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            return scenarios[i].run(), 0;
    return 2;
}
