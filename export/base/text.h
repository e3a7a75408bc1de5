/* Users' names, made inert for wherever they are going. */
#ifndef EXPORT_BASE_TEXT_H
#define EXPORT_BASE_TEXT_H

#include "export/base/sink.h"

#include <stdarg.h>
#include <string.h>

/* The length of the printable UTF-8 character at `text`; 0 for a control character, a bad byte or the end. */
size_t text_printable_length(const char *text);

/* The same, and gives the character if it is printable. */
size_t text_decode(const char *text, uint32_t *code_point);

/* For a terminal: whatever is not printable becomes \ooo. */
void text_write_printable(struct sink *out, const char *text);

/* Writes "iprof: " and one printable line to stderr. It allocates, so the runtime has host_say() instead. */
__attribute__((format(printf, 1, 0))) void text_say(const char *format, va_list arguments);

/* What follows the last slash. This is GNU's basename(), which musl lacks. */
static inline const char *text_file_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

#endif
