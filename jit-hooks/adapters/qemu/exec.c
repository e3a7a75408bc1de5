/*
 * Follows the guest through execve(). QEMU would hand the new program to the kernel, so we get there first,
 * and run `iprof emulate`, which starts it under an emulator of its own.
 */
#include "jit-hooks/adapters/qemu/plugin.h"

#include "export/base/script.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef ARRAY(char *) string_list; /* It owns the strings. */

static string_list follower; /* The start of that command. */

static bool add(string_list *list, char *string)
{
    if (string && array_push(list, string))
        return true;
    free(string);
    return false;
}

bool exec_add_follower_argument(const char *argument)
{
    return add(&follower, strdup(argument));
}

static void free_strings(string_list *list)
{
    array_each (string, list)
        free(*string);
    array_free(list);
}

static bool add_guest_strings(string_list *list, uint64_t address)
{
    for (uint64_t string = 0; address; address += plugin.word_size) {
        if (!machine_read_word(address, &string))
            return false;
        if (!string)
            break;
        if (!add(list, machine_read_string(string)))
            return false;
    }
    return true;
}

static bool has_variable(const string_list *environment, const char *name, size_t length)
{
    array_each (variable, environment)
        if (strncmp(*variable, name, length + 1) == 0)
            return true;
    return false;
}

/* The next emulator needs iprof's settings even if the guest dropped them. They are then hidden from the
 * guest. */
static bool restore_settings(string_list *environment, string_list *command)
{
    for (char **variable = environ; *variable; variable++) {
        size_t length = strcspn(*variable, "=");

        if (strncmp(*variable, "IPROF", 5) != 0 || has_variable(environment, *variable, length))
            continue;
        if (!add(environment, strdup(*variable)) || !add(command, strdup("--hide")) ||
            !add(command, strndup(*variable, length)))
            return false;
    }
    return true;
}

static bool start_command(string_list *command)
{
    array_each (argument, &follower)
        if (!add(command, strdup(*argument)))
            return false;
    return true;
}

/* Whether execve() would succeed. If not, the guest must get its error, which only QEMU can give. */
static bool would_run(const char *path)
{
    struct script scripts[SCRIPT_DEPTH];
    int depth = script_resolve(path, scripts);
    struct elf_file elf;

    if (depth < 0)
        return false;

    bool runs = elf_open(&elf, depth ? scripts[depth - 1].interpreter : path) == 0 &&
                (elf.type == ET_EXEC || elf.type == ET_DYN);

    elf_close(&elf);
    return runs;
}

/* The kernel counts the pointers too, and limits each string to 32 pages. */
static size_t exec_bytes(const string_list *list)
{
    size_t total = 0;

    array_each (string, list) {
        size_t size = *string ? strlen(*string) + 1 : 0;

        total += size < 32 * 4096 ? size + sizeof *string : INT32_MAX;
    }
    return total;
}

/* The profile is written first, as at exit, unless the kernel may refuse and so leave the guest running. */
static void execute(const string_list *command, const string_list *environment)
{
    bool certain = exec_bytes(command) + exec_bytes(environment) + PATH_MAX <
                       MIN((size_t)sysconf(_SC_ARG_MAX), 6U << 20) &&
                   access(command->at[0], X_OK) == 0;

    generated_finish();
    if (certain)
        iprof_shutdown();
    execve(command->at[0], command->at, environment->at);
    if (errno != E2BIG)
        dprintf(STDERR_FILENO, "iprof: cannot run %s (%s), so what follows is not counted\n", command->at[0],
                strerror(errno));
}

static void follow(const char *path, uint64_t arguments, uint64_t variables)
{
    string_list command = {0}, environment = {0};
    bool ok = add_guest_strings(&environment, variables) && start_command(&command);

    ok = ok && restore_settings(&environment, &command);
    ok = ok && add(&command, strdup("--")) && add(&command, strdup(path));
    ok = ok && add_guest_strings(&command, arguments);
    if (ok && array_push(&command, NULL) && array_push(&environment, NULL))
        execute(&command, &environment);
    free_strings(&command);
    free_strings(&environment);
}

/* Takes the guest's path, and gives one that means the same after the exec, when descriptors may be closed.
 */
static char *whole_path(int folder, char *path)
{
    char own[32], *joined = NULL, *whole = NULL;

    snprintf(own, sizeof own, "/proc/%d/exe", getpid());
    if (strcmp(path, "/proc/self/exe") == 0 || strcmp(path, own) == 0)
        whole = plugin.program ? strdup(plugin.program) : NULL;
    else if (folder == AT_FDCWD || *path == '/')
        return path;
    else if (asprintf(&joined, "/proc/thread-self/fd/%d%s%s", folder, *path ? "/" : "", path) >= 0)
        whole = realpath(joined, NULL), free(joined);
    free(path);
    return whole;
}

static void say_uncounted(const char *program)
{
    dprintf(STDERR_FILENO, "iprof: %s runs without being counted, because it cannot be read: %s\n", program,
            strerror(errno));
}

void exec_follow(int folder, uint64_t path_address, uint64_t arguments, uint64_t variables)
{
    if (!follower.count)
        return;

    char *path = machine_read_string(path_address);

    if (!path && errno != EFAULT)
        say_uncounted("the guest's next program");
    path = path ? whole_path(folder, path) : NULL;
    if (path && would_run(path))
        follow(path, arguments, variables);
    else if (path && access(path, X_OK) == 0 && access(path, R_OK) != 0)
        say_uncounted(path);
    free(path);
}
