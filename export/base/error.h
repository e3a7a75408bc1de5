/* Why something failed. Functions that take one return false and fill it in; only callers print. */
#ifndef EXPORT_BASE_ERROR_H
#define EXPORT_BASE_ERROR_H

#include <stdbool.h>

struct error {
    int code;       /* An errno value, or 0 for bad input. */
    char text[768]; /* One line, without "iprof:" or a newline. It may hold users' bytes: escape it. */
};

void error_format(struct error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each is false, so that a function can end with `return fail_input(error, ...)`. */
#define fail_input(error, ...) (error_format(error, 0, __VA_ARGS__), false)
#define fail_errno(error, code, ...) (error_format(error, code, __VA_ARGS__), false) /* Adds ": reason". */
#define fail_memory(error) (error_no_memory(error), false)

void error_no_memory(struct error *error);

#endif
