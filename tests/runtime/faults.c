/* Preloaded, this fails the FAIL_AT'th allocation, mapping or write that libiprof makes, and leaves "failed".
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define FAILS(code) fails(__builtin_return_address(0), code)

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static bool fails(const void *caller, int code)
{
    static atomic_long calls;
    const char *at = getenv("FAIL_AT");
    Dl_info library;

    if (!at || !dladdr(caller, &library) ||
        !(strstr(library.dli_fname, "libiprof") || strstr(library.dli_fname, "libck")) ||
        ++calls != strtol(at, NULL, 10))
        return false;
    mknod("failed", S_IFREG | 0600, 0);
    errno = code;
    return true;
}

EXPORTED void *malloc(size_t size)
{
    return FAILS(ENOMEM) ? NULL : __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return FAILS(ENOMEM) ? NULL : __libc_calloc(count, size);
}

EXPORTED void *realloc(void *memory, size_t size)
{
    return FAILS(ENOMEM) ? NULL : __libc_realloc(memory, size);
}

EXPORTED void *reallocarray(void *memory, size_t count, size_t size)
{
    return FAILS(ENOMEM) ? NULL : __libc_realloc(memory, count * size);
}

EXPORTED char *strndup(const char *text, size_t most)
{
    char *copy = FAILS(ENOMEM) ? NULL : __libc_calloc(strnlen(text, most) + 1, 1);

    return copy ? memcpy(copy, text, strnlen(text, most)) : NULL;
}

EXPORTED char *strdup(const char *text)
{
    return FAILS(ENOMEM) ? NULL : strndup(text, strlen(text));
}

EXPORTED void *mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    return FAILS(ENOMEM) ? MAP_FAILED : (void *)syscall(SYS_mmap, at, size, protection, flags, fd, offset);
}

EXPORTED void *mremap(void *at, size_t size, size_t new_size, int flags, ...)
{
    return FAILS(ENOMEM) ? MAP_FAILED : (void *)syscall(SYS_mremap, at, size, new_size, flags, NULL);
}

EXPORTED int memfd_create(const char *name, unsigned flags)
{
    return FAILS(EMFILE) ? -1 : (int)syscall(SYS_memfd_create, name, flags);
}

EXPORTED ssize_t write(int fd, const void *bytes, size_t size)
{
    return FAILS(ENOSPC) ? -1 : syscall(SYS_write, fd, bytes, size);
}

EXPORTED int mkdir(const char *path, mode_t mode)
{
    return FAILS(ENOSPC) ? -1 : mkdirat(AT_FDCWD, path, mode);
}
