/* The mix of machine instructions, as tables. They borrow texts from the mix. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_TABLES_H
#define EXPORT_COMMAND_DISASSEMBLY_TABLES_H

#include "export/command/disassembly/mix.h"
#include "export/output/tables/views.h"

/* A row for each mnemonic, in the column `heading`; or for each in each method. */
void view_mnemonics(const struct mix *mix, const char *heading, struct table *table);
void view_mnemonics_per_method(const struct view *view, const struct mix *mix, const char *heading,
                               struct table *table);

/* A row for each class. */
void view_classes(const struct mix *mix, struct table *table);

/* A row for each method that ran machine code. With `main_only`, its class columns add up, and so stack. */
void view_classes_per_method(const struct view *view, const struct mix *mix, bool main_only,
                             struct table *table);

#endif
