#include "export/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_format(struct error *error, int code, const char *format, ...)
{
    char what[sizeof error->text - 128]; /* Apart, since an argument may be error->text. */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    error->code = code;
    snprintf(error->text, sizeof error->text, "%s%s%s", what, code ? ": " : "", code ? strerror(code) : "");
}

void error_no_memory(struct error *error)
{
    *error = (struct error){ENOMEM, "out of memory"};
}
