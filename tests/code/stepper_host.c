/*
 * stepper_host CODE STEPS COMMAND...
 *
 * Single-steps the threads that a JIT starts. Saves its code, the anonymous executable mapping, in CODE,
 * and in STEPS how often each offset in that code was executed.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static uintptr_t code_start, code_size;
static uint64_t *steps;

static void must(int ok, const char *what)
{
    if (!ok) {
        perror(what);
        exit(2);
    }
}

static void find_code(pid_t pid)
{
    char path[64], line[4096];

    snprintf(path, sizeof path, "/proc/%d/maps", pid);

    FILE *maps = fopen(path, "r");

    must(maps != NULL, path);
    while (fgets(line, sizeof line, maps)) {
        uintptr_t start, end;
        char name;
        int matched = 0;

        if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " r-xp %*s %*s 0%n %c", &start, &end, &matched, &name) ==
                2 &&
            matched) {
            code_start = start;
            code_size = end - start;
        }
    }
    fclose(maps);
    must(code_size != 0, "no generated code");
}

static void save_code(pid_t pid, const char *path)
{
    char memory_path[64], *code = malloc(code_size);

    snprintf(memory_path, sizeof memory_path, "/proc/%d/mem", pid);

    int from = open(memory_path, O_RDONLY), to = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);

    must(code && pread(from, code, code_size, (off_t)code_start) > 0 && write(to, code, code_size) > 0, path);
    free(code);
}

static uintptr_t next_instruction(pid_t thread)
{
#ifdef __x86_64__
    return (uintptr_t)ptrace(PTRACE_PEEKUSER, thread, offsetof(struct user, regs.rip), NULL);
#else
    (void)thread;
    return 0;
#endif
}

int main(int argc, char **argv)
{
    pid_t child = argc > 3 ? fork() : -1;
    int status;

    must(child >= 0, "usage: stepper_host CODE STEPS COMMAND...");
    if (!child)
        must(!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !execvp(argv[3], argv + 3), argv[3]);
    must(waitpid(child, &status, 0) == child &&
             !ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL) &&
             !ptrace(PTRACE_CONT, child, NULL, NULL),
         "ptrace");
    for (pid_t thread; (thread = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status))
            continue;
        if (!steps) {
            find_code(child);
            save_code(child, argv[1]);
            steps = calloc(code_size, sizeof *steps);
            must(steps != NULL, "calloc");
        }

        uintptr_t offset = next_instruction(thread) - code_start;

        if (offset < code_size)
            steps[offset]++;
        ptrace(thread == child ? PTRACE_CONT : PTRACE_SINGLESTEP, thread, NULL, NULL);
    }

    FILE *out = fopen(argv[2], "w");

    must(out && steps, argv[2]);
    for (uintptr_t offset = 0; offset < code_size; offset++)
        if (steps[offset])
            fprintf(out, "%" PRIxPTR " %" PRIu64 "\n", offset, steps[offset]);
    return fclose(out) != 0;
}
