/* Errors that end the VM. */
#include "vm.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(uint32_t line, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, line ? "%s:%u: " : "%s: ", program.path, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(2);
}

void *checked(void *allocation)
{
    if (!allocation)
        fail(0, "out of memory");
    return allocation;
}
