/* Narrowing a profile to one unit, for the commands. These functions exit on failure. */
#ifndef EXPORT_COMMAND_CLI_UNITS_H
#define EXPORT_COMMAND_CLI_UNITS_H

#include "export/profile/select.h"

// clang-format off
#define UNIT_OPTION {"unit", 0, "UNIT", "count only the methods whose instructions are of this unit"}
// clang-format on

/* The one of `units` that --unit names. */
const char *units_choose(const unit_list *units, const char *word);

/* Replaces the profile with its part in that unit, if it has any other. */
void units_narrow(struct profile *profile, const char *unit);

/* The same for the unit that --unit names. With NULL it takes the one with most instructions, and says so. */
void units_narrow_to_option(struct profile *profile, const char *word);

#endif
