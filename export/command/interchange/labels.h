/* Names for methods, in formats that know a method by its name alone. */
#ifndef EXPORT_COMMAND_INTERCHANGE_LABELS_H
#define EXPORT_COMMAND_INTERCHANGE_LABELS_H

#include "export/base/sink.h"
#include "export/profile/model/profile.h"

/*
 * Gives each method a label of its own, to be freed: its name as `spell` allocates it, with its kind, tier,
 * module or file where needed. False if memory ran out.
 */
bool labels_make(const struct profile *profile, char **labels, char *(*spell)(const char *name));

/* To a sink in memory: \ooo for whatever is not printable, and `instead` for each `unwanted` character. */
void label_write(struct sink *out, const char *label, char unwanted, char instead);

#endif
