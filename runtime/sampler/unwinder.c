#include "runtime/sampler/unwinder.h"

#include "runtime/host/guard.h"
#include "runtime/host/messages.h"

#ifdef HAVE_LIBUNWIND

#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUOTE(name) #name
#define EXPANDED(name) QUOTE(name)

enum {
    LEAST_PAGE_BYTES = 4096,
    KNOWN_PAGES = 32,
    MOST_READS = 100000, /* In one walk, so that not even a damaged table can hold it up. */
    STACK_BYTES = 16384  /* That libunwind may need. */
};

/* clone() by its other name, which sanitizers do not mistake for a fork. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

struct library {
    __typeof__(unw_create_addr_space) *create_addr_space;
    __typeof__(unw_set_caching_policy) *set_caching_policy;
    __typeof__(unw_get_accessors) *get_accessors;
    __typeof__(unw_init_remote) *init_remote;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);
    unw_addr_space_t space;
};

static _Atomic(struct library *) library;
static _Atomic bool unavailable;

static _Atomic uint32_t walkers; /* Threads that are in libunwind, and so may hold its locks. */

struct unwind_state {
    const ucontext_t *interrupted;
    uintptr_t readable[KNOWN_PAGES];
    uint32_t reads;
};

static bool read_register(const ucontext_t *context, int number, unw_word_t *value)
{
#if defined(__x86_64__)
    static const int places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

    if ((unsigned)number >= COUNT_OF(places))
        return false;
    *value = (unw_word_t)context->uc_mcontext.gregs[places[number]];
    return true;
#elif defined(__aarch64__)
    if ((unsigned)number > UNW_AARCH64_PC)
        return false;
    *value = number == UNW_AARCH64_PC   ? context->uc_mcontext.pc
             : number == UNW_AARCH64_SP ? context->uc_mcontext.sp
                                        : context->uc_mcontext.regs[number];
    return true;
#else
    (void)context, (void)number, (void)value;
    return false;
#endif
}

/* ---- Callbacks ---- */

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                           void *state)
{
    (void)space;
    return !write && read_register(((struct unwind_state *)state)->interrupted, number, value) ? 0
                                                                                               : -UNW_EBADREG;
}

static int access_float(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write,
                        void *state)
{
    (void)space, (void)number, (void)value, (void)write, (void)state;
    return -UNW_EBADREG;
}

/* The kernel reads the set before it rejects the request, and every sandbox allows this call. */
static bool is_readable(struct unwind_state *walk, uintptr_t address)
{
    uintptr_t page = address / LEAST_PAGE_BYTES, *known = &walk->readable[page % KNOWN_PAGES];

    if (page && *known != page &&
        syscall(SYS_rt_sigprocmask, -1, page * LEAST_PAGE_BYTES, NULL, sizeof(uint64_t)) < 0 &&
        errno == EINVAL)
        *known = page;
    return page && *known == page;
}

/* A stack holds poisoned bytes, and whole words are read to get at one byte of a table. */
__attribute__((no_sanitize("address", "thread"))) static int
access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *state)
{
    struct unwind_state *walk = state;

    (void)space;
    if (write || address % sizeof *value || ++walk->reads > MOST_READS || !is_readable(walk, address))
        return -UNW_EINVAL;
    *value = *(const unw_word_t *)address;
    return 0;
}

/* The start of .eh_frame_hdr, as linkers write it. */
struct table_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
};

static bool is_searchable(const struct table_header *header)
{
    enum {
        UDATA4 = 0x03,
        PC_SDATA4 = 0x1b,
        DATA_SDATA4 = 0x3b
    };

    return header->version == 1 && header->frame_encoding == PC_SDATA4 && header->count_encoding == UDATA4 &&
           header->table_encoding == DATA_SDATA4;
}

/* Any error but UNW_ENOINFO keeps libunwind from guessing at frame pointers. */
static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *info, int need_rules,
                          void *state)
{
    struct dl_find_object object;

    if (_dl_find_object((void *)address, &object) != 0 ||
        !is_readable(state, (uintptr_t)object.dlfo_eh_frame) || !is_searchable(object.dlfo_eh_frame))
        return -UNW_EINVAL;

    const struct table_header *header = object.dlfo_eh_frame;
    unw_dyn_info_t table = {
        .start_ip = (uintptr_t)object.dlfo_map_start,
        .end_ip = (uintptr_t)object.dlfo_map_end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (uintptr_t)header,
                  .table_data = (uintptr_t)(header + 1),
                  .table_len = header->count * (2 * sizeof(int32_t)) / sizeof(unw_word_t)}};

    return library->search_table(space, address, &table, info, need_rules, state) == 0 ? 0 : -UNW_EINVAL;
}

static void put_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *state)
{
    (void)space, (void)info, (void)state;
}

static int find_dynamic_list(unw_addr_space_t space, unw_word_t *address, void *state)
{
    (void)space, (void)address, (void)state;
    return -UNW_ENOINFO;
}

/* ---- Loading ---- */

void unwinder_after_fork(void)
{
    if (!atomic_exchange(&walkers, 0))
        return;
    library = NULL;
    unavailable = true;
    host_say(
        "this child's time in helpers will be shown as native code, since it was forked during a sample");
}

__attribute__((no_sanitize("address", "thread"))) static int initialise(void *argument)
{
    static const struct rlimit none;
    const struct library *loaded = argument;

    if (syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &none, NULL) == 0)
        loaded->get_accessors(loaded->space);
    return 0;
}

/* Its first call opens the pipe. So that call is made by a child that shares our memory and can open nothing.
 */
static void initialise_without_pipe(struct library *loaded)
{
    char *stack = malloc(4 * STACK_BYTES);
    GUARD(guard, GUARD_NO_SIGNALS);

    int child = stack ? __clone(initialise, stack + 4 * STACK_BYTES, CLONE_VM | CLONE_VFORK, loaded) : -1;

    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WALL, NULL);
    loaded->set_caching_policy(loaded->space, UNW_CACHE_GLOBAL);

    free(stack);
}

/* Linking it would put its _Unwind_* functions in place of the C++ runtime's. */
static bool open_library(struct library *loaded)
{
    static unw_accessors_t accessors = {find_procedure, put_procedure,   find_dynamic_list,
                                        access_memory,  access_register, .access_fpreg = access_float};
    void *handle = dlopen("libunwind-" EXPANDED(UNW_TARGET) ".so.8", RTLD_NOW | RTLD_LOCAL);

    return handle && (loaded->create_addr_space = dlsym(handle, EXPANDED(unw_create_addr_space))) &&
           (loaded->set_caching_policy = dlsym(handle, EXPANDED(unw_set_caching_policy))) &&
           (loaded->get_accessors = dlsym(handle, EXPANDED(unw_get_accessors))) &&
           (loaded->init_remote = dlsym(handle, EXPANDED(unw_init_remote))) &&
           (loaded->step = dlsym(handle, EXPANDED(unw_step))) &&
           (loaded->get_reg = dlsym(handle, EXPANDED(unw_get_reg))) &&
           (loaded->search_table = dlsym(handle, EXPANDED(UNW_OBJ(dwarf_search_unwind_table)))) &&
           (loaded->space = loaded->create_addr_space(&accessors, 0));
}

/* Threads that race here each load it, since one that waited might hold the loader's lock. */
void unwinder_load(void)
{

    if (library || unavailable)
        return;

    struct library *loaded = calloc(1, sizeof *loaded), *none = NULL;

    if (loaded && open_library(loaded)) {
        initialise_without_pipe(loaded);
        if (atomic_compare_exchange_strong(&library, &none, loaded))
            return;
        free(loaded->space);
    } else if (!atomic_exchange(&unavailable, true)) {
        const char *why = dlerror();

        host_say("time in helpers will be shown as native code, since libunwind did not load: %s",
                 why ? why : "out of memory");
    }
    free(loaded);
}

/* ---- Walking ---- */

bool unwinder_find_function(uintptr_t address, uintptr_t *start, size_t *size)
{
    struct unwind_state walk = {0};
    unw_proc_info_t info = {0};

    if (!library || find_procedure(library->space, address, &info, false, &walk) != 0)
        return false;
    *start = info.start_ip;
    *size = info.end_ip - info.start_ip;
    return true;
}

__attribute__((noinline)) static bool walk_frames(const struct library *loaded, const ucontext_t *interrupted,
                                                  bool (*visit)(uintptr_t, void *), void *state)
{
    struct unwind_state walk = {.interrupted = interrupted};
    unw_cursor_t cursor;
    unw_word_t address;
    int more = loaded->init_remote(&cursor, loaded->space, &walk) == 0 ? 1 : -1;

    while (more > 0 && (more = loaded->step(&cursor)) > 0)
        if (loaded->get_reg(&cursor, UNW_REG_IP, &address) != 0 || !visit(address - 1, state))
            return false;
    return more == 0;
}

/* The host may have given this thread a small stack for signals. */
static bool has_room(const ucontext_t *interrupted)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)interrupted->uc_stack.ss_sp > STACK_BYTES;
}

bool unwinder_walk(const ucontext_t *interrupted, bool (*visit)(uintptr_t address, void *state), void *state)
{
    walkers++;

    bool whole = library && has_room(interrupted) && walk_frames(library, interrupted, visit, state);

    walkers--;
    return whole;
}

#else

void unwinder_load(void)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;

    if (!atomic_flag_test_and_set(&said))
        host_say("time in helpers will be shown as native code, since iprof was built without libunwind");
}

void unwinder_after_fork(void)
{
}

bool unwinder_find_function(uintptr_t address, uintptr_t *start, size_t *size)
{
    (void)address, (void)start, (void)size;
    return false;
}

bool unwinder_walk(const ucontext_t *interrupted, bool (*visit)(uintptr_t address, void *state), void *state)
{
    (void)interrupted, (void)visit, (void)state;
    return false;
}

#endif
