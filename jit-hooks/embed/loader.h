/* ---- The loader ---- */

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define IPROF_LIBRARY_NAME "libiprof.so.1"
#define IPROF_NAME(name) #name,

iprof_embed_function *iprof_embed_functions[IPROF_FUNCTION_COUNT];
intptr_t iprof_embed_thread_offset, iprof_embed_stack_offset;
bool iprof_embed_frozen;

/* The same, until all of it has been found. */
struct iprof_embed_library {
    iprof_embed_function *functions[IPROF_FUNCTION_COUNT];
    intptr_t thread_offset, stack_offset;
};

/* What the VM said before it asked for the library. */
static struct {
    char unit[256], program[256];
    char settings[8192]; /* Each variable and then its value, with their NULs. */
    size_t settings_size;
} iprof_embed_kept;

/* Callers take turns. The holder is named by PID, so a forked child finds the turn free. */
static pid_t iprof_embed_holder;

struct iprof_embed_turn {
    int saved_errno, cancel_state;
};

static struct iprof_embed_turn iprof_embed_take_turn(void)
{
    struct iprof_embed_turn turn = {errno, 0};

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &turn.cancel_state);
    while (__atomic_exchange_n(&iprof_embed_holder, getpid(), __ATOMIC_ACQUIRE) == getpid())
        sched_yield();
    return turn;
}

static void iprof_embed_end_turn(struct iprof_embed_turn turn)
{
    __atomic_store_n(&iprof_embed_holder, 0, __ATOMIC_RELEASE);
    pthread_setcancelstate(turn.cancel_state, &turn.cancel_state);
    errno = turn.saved_errno;
}

/* Says it once, and not to a pipe that is full or has no reader, which would stall or kill the VM. */
static void iprof_embed_complain(const char *problem, const char *detail, const char *advice)
{
    static bool said;
    struct pollfd output = {STDERR_FILENO, POLLOUT, 0};
    char line[512];
    int length =
        snprintf(line, sizeof line, "iprof: profiling is off: %s%.300s; %s\n", problem, detail, advice);

    if (!said && length > 0 && poll(&output, 1, 0) == 1 && output.revents == POLLOUT)
        said = write(STDERR_FILENO, line, strlen(line)) > 0;
}

/* Whether a value of IPROF could turn profiling on. The library judges the rest. */
static bool iprof_embed_is_wanted(const char *value)
{
    const char *spaces = " \t\r\n";
    char word[8] = " ";
    size_t length;

    value += strspn(value, spaces);
    length = strcspn(value, spaces);
    if (length > sizeof word - 3 || value[length + strspn(value + length, spaces)])
        return true;
    for (size_t i = 0; i < length; i++)
        word[i + 1] = (char)(value[i] >= 'A' && value[i] <= 'Z' ? value[i] + 'a' - 'A' : value[i]);
    word[length + 1] = ' ';
    return length && !strstr(" 0 off false no ", word);
}

static bool iprof_embed_find(void *library, const char *name, void *address_out)
{
    void *address = dlsym(library, name);

    if (!address) {
        dlerror(); /* The VM should not find our error. */
        iprof_embed_complain(IPROF_LIBRARY_NAME " is too old, and lacks ", name,
                             "install the release that iprof_embed.h came from, or a later one");
    }
    memcpy(address_out, &address, sizeof address);
    return address != NULL;
}

static bool iprof_embed_find_all(void *library, struct iprof_embed_library *found)
{
    static const char *const names[] = {IPROF_FUNCTIONS(IPROF_NAME)};
    uintptr_t thread_pointer, thread, stacks;

    for (size_t i = 0; i < IPROF_FUNCTION_COUNT; i++)
        if (!iprof_embed_find(library, names[i], &found->functions[i]))
            return false;
    if (!iprof_embed_find(library, "iprof_this_thread", &thread) ||
        !iprof_embed_find(library, "iprof_this_stack", &stacks))
        return false;
    IPROF_THREAD_POINTER(thread_pointer);
    found->thread_offset = (intptr_t)(thread - thread_pointer);
    found->stack_offset = (intptr_t)(stacks + IPROF_STACK_LAYOUT * sizeof(void *) - thread_pointer);
    return true;
}

static void iprof_embed_publish(const struct iprof_embed_library *found)
{
    __atomic_store_n(&iprof_embed_stack_offset, found->stack_offset, __ATOMIC_RELAXED);
    __atomic_store_n(&iprof_embed_thread_offset, found->thread_offset, __ATOMIC_RELEASE);
    for (size_t i = 0; i < IPROF_FUNCTION_COUNT; i++)
        __atomic_store_n(&iprof_embed_functions[i], found->functions[i], __ATOMIC_RELEASE);
}

static void iprof_embed_replay(void)
{
    const char *next = iprof_embed_kept.settings, *end = next + iprof_embed_kept.settings_size;

    while (next < end) {
        const char *value = next + strlen(next) + 1;

        iprof_configure(next, value);
        next = value + strlen(value) + 1;
    }
    iprof_set_unit(iprof_embed_kept.unit);
    iprof_set_program(iprof_embed_kept.program);
}

/* In a static program, glibc's dlopen() would bring in a second C library, which knows nothing of its
 * threads. */
static bool iprof_embed_is_static(void)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);

    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        if (segments[i].p_type == PT_INTERP)
            return false;
    return true;
}

static void *iprof_embed_open(bool *was_loaded)
{
    void *library;

    if (iprof_embed_is_static()) {
        iprof_embed_complain("a statically linked program cannot load ", IPROF_LIBRARY_NAME,
                             "link libiprof.a");
        return NULL;
    }
    library = dlopen(IPROF_LIBRARY_NAME, RTLD_NOW | RTLD_NOLOAD);
    *was_loaded = library != NULL;
    if (!library) {
        dlerror();
        library = dlopen(IPROF_LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    }
    if (!library) {
        const char *why = dlerror();

        iprof_embed_complain("", why,
                             strstr(why, "TLS") ? "start the VM with LD_PRELOAD=" IPROF_LIBRARY_NAME
                                                : "install iprof, or name its folder in LD_LIBRARY_PATH");
    }
    return library;
}

/* A library that is too old cannot be unloaded, and would write an empty profile at exit. */
static void iprof_embed_turn_off(void *library)
{
    __typeof__(&iprof_configure) configure;

    if (iprof_embed_find(library, "iprof_configure", &configure))
        configure("IPROF", "0");
}

static bool iprof_embed_load(void)
{
    struct iprof_embed_library found;
    bool others_use_it = false;
    void *library = iprof_embed_open(&others_use_it);

    if (!library)
        return false;
    if (!iprof_embed_find_all(library, &found)) {
        if (!others_use_it)
            iprof_embed_turn_off(library);
        return false;
    }
    iprof_embed_publish(&found);
    iprof_embed_replay();
    return true;
}

/* Early, so that the VM's own constructors may register code. A setuid program ignores the environment. */
__attribute__((constructor(101))) static void iprof_embed_start(void)
{
    const char *value = getenv("IPROF");

    if (value && iprof_embed_is_wanted(value)) {
        struct iprof_embed_turn turn = iprof_embed_take_turn();

        if (!getauxval(AT_SECURE) && !IPROF_LOADED)
            iprof_embed_load();
        iprof_embed_end_turn(turn);
    }
}

static iprof_status iprof_embed_keep_setting(const char *variable, const char *value)
{
    size_t variable_size = strlen(variable) + 1, value_size = strlen(value) + 1;
    char *end = iprof_embed_kept.settings + iprof_embed_kept.settings_size;

    if (variable_size + value_size > sizeof iprof_embed_kept.settings - iprof_embed_kept.settings_size)
        return IPROF_NO_MEMORY;
    memcpy(end, variable, variable_size);
    memcpy(end + variable_size, value, value_size);
    iprof_embed_kept.settings_size += variable_size + value_size;
    return IPROF_OK;
}

static iprof_status iprof_embed_change(const char *variable, const char *value)
{
    if (IPROF_LOADED) /* By another thread, while this one waited. */
        return iprof_configure(variable, value);
    if (__atomic_load_n(&iprof_embed_frozen, __ATOMIC_RELAXED))
        return IPROF_TOO_LATE;
    if (strcmp(variable, "IPROF") != 0 || !iprof_embed_is_wanted(value))
        return iprof_embed_keep_setting(variable, value);
    return iprof_embed_load() ? iprof_configure(variable, value) : IPROF_UNSUPPORTED;
}

int iprof_embed_configure(const char *variable, const char *value)
{
    struct iprof_embed_turn turn = iprof_embed_take_turn();
    iprof_status status = variable && value ? iprof_embed_change(variable, value) : IPROF_INVALID;

    iprof_embed_end_turn(turn);
    return status;
}

static void iprof_embed_keep_text(char *kept, size_t size, const char *text)
{
    struct iprof_embed_turn turn;
    size_t length;

    if (!text || !*text || __atomic_load_n(&iprof_embed_frozen, __ATOMIC_RELAXED))
        return;
    turn = iprof_embed_take_turn();
    length = strlen(text) < size ? strlen(text) : size - 1;
    memmove(kept, text, length);
    kept[length] = 0;
    iprof_embed_end_turn(turn);
}

void iprof_embed_keep_unit(const char *unit)
{
    iprof_embed_keep_text(iprof_embed_kept.unit, sizeof iprof_embed_kept.unit, unit);
}

void iprof_embed_keep_program(const char *name)
{
    const char *slash = name ? strrchr(name, '/') : NULL;

    iprof_embed_keep_text(iprof_embed_kept.program, sizeof iprof_embed_kept.program,
                          slash ? slash + 1 : name);
}
