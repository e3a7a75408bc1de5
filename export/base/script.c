#include "export/base/script.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_start(const char *path, char text[SCRIPT_LINE_BYTES])
{
    struct stat status;

    if (access(path, R_OK | X_OK) != 0 || stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = EACCES;
        return false;
    }

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, SCRIPT_LINE_BYTES - 1);

    if (fd >= 0)
        close(fd);
    return size >= 0;
}

static struct script parse(char *line)
{
    struct script script = {0};
    size_t end = strcspn(line, "\n");

    while (end && (line[end - 1] == ' ' || line[end - 1] == '\t'))
        end--;
    line[end] = 0;
    line += strspn(line, " \t");

    size_t length = strcspn(line, " \t");
    const char *argument = line + length + strspn(line + length, " \t");

    memcpy(script.interpreter, line, length);
    memcpy(script.argument, argument, strlen(argument));
    return script;
}

int script_resolve(const char *path, struct script scripts[SCRIPT_DEPTH])
{
    for (int depth = 0;; depth++) {
        char text[SCRIPT_LINE_BYTES] = "";

        if (!read_start(path, text))
            return -1;
        if (strncmp(text, "#!", 2) != 0)
            return depth;
        if (depth == SCRIPT_DEPTH) {
            errno = ELOOP;
            return -1;
        }
        scripts[depth] = parse(text + 2);
        path = scripts[depth].interpreter;
    }
}
