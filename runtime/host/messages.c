#include "runtime/host/messages.h"

#include "export/base/text.h"
#include "runtime/host/guard.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINE_BYTES = 1536,
    ESCAPE_BYTES = sizeof "\\ooo"
};

static struct stat first_stderr;
static bool stderr_is_known;
static _Atomic(const char *) rejected[MOST_REJECTED_CALLS];

void messages_prepare(void)
{
    fstat(STDERR_FILENO, &first_stderr);
    stderr_is_known = true;
}

/* A host that closed stderr may since have opened a data file or a connection under that number. */
static bool stderr_takes_messages(void)
{
    struct stat now;

    if (fstat(STDERR_FILENO, &now) != 0)
        return false;
    if (!stderr_is_known || (now.st_ino == first_stderr.st_ino && now.st_dev == first_stderr.st_dev))
        return true;
    return S_ISCHR(now.st_mode) || S_ISFIFO(now.st_mode) || fcntl(STDERR_FILENO, F_GETFL) & O_APPEND;
}

static bool stderr_has_room(void)
{
    return poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) != 0;
}

/* Like text_write_printable(), which allocates. Returns the length. */
static size_t make_printable(char line[LINE_BYTES], size_t size, const char *text)
{
    while (*text && size < LINE_BYTES - ESCAPE_BYTES) {
        size_t length = text_printable_length(text);

        memcpy(line + size, text, length);
        size += length ? length : (size_t)snprintf(line + size, ESCAPE_BYTES, "\\%03o", (unsigned char)*text);
        text += length ? length : 1;
    }
    return size;
}

void host_say(const char *format, ...)
{
    char text[LINE_BYTES], line[LINE_BYTES] = "iprof: ";
    va_list arguments;
    GUARD(guard, GUARD_WRITES);

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    size_t size = make_printable(line, strlen(line), text);

    line[size++] = '\n';
    if (stderr_takes_messages() && stderr_has_room())
        (void)!write(STDERR_FILENO, line, size);
}

void host_lose(enum loss loss)
{
    if (!(atomic_fetch_or(&host.store->header->losses, 1U << loss) & 1U << loss))
        host_say("the profile will be incomplete: %s", loss_text(loss));
}

void host_reject(const char *call)
{
    for (int i = 0; host.stage == HOST_RUNNING && i < MOST_REJECTED_CALLS; i++) {
        const char *known = rejected[i];

        if (!known && atomic_compare_exchange_strong(&rejected[i], &known, call)) {
            for (size_t at = strnlen(call, CALL_NAME_BYTES - 1); at--;) /* Readers go by the first byte. */
                host.store->header->rejected[i][at] = call[at];
            host_say("the profile will be incomplete: %s" REJECTED_CALL_TEXT, call);
        }
        if (!known || known == call)
            return;
    }
}
