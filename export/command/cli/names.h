/* Methods' names as people read and type them. */
#ifndef EXPORT_COMMAND_CLI_NAMES_H
#define EXPORT_COMMAND_CLI_NAMES_H

#include "export/profile/model/profile.h"

/* A C++ or Rust symbol's readable form, or a copy of any other name. The caller frees it. */
char *name_demangle(const char *name);

/* "name [tier] (module)", with " in FILE" for a Callgrind function; demangled and without the parts that are
 * empty. The caller frees it. */
char *name_of_method(const struct profile *profile, uint32_t method);

/* Whether a name, stored or demangled, holds `pattern` in any letter case, or fits it as a shell pattern. */
bool name_matches(const char *name, const char *pattern);

/*
 * The method that a METHOD operand means: the one with that exact name (stored, demangled, or as
 * name_of_method() gives it), else the one that a report would shorten to it, else the only one whose name
 * holds it. Dies if there is none, or lists the candidates and dies. With `generated_only`, helpers and
 * native symbols are not considered.
 */
uint32_t name_resolve_method(const struct profile *profile, const char *operand, bool generated_only);

/* The measure, among the first `count`, that `option` names with `word`; the first if `word` is NULL. */
uint32_t name_resolve_measure(const struct profile *profile, uint32_t count, const char *option,
                              const char *word);

#endif
