/* What any graph for Graphviz needs. */
#ifndef EXPORT_COMMAND_INTERCHANGE_DOT_H
#define EXPORT_COMMAND_INTERCHANGE_DOT_H

#include "export/base/sink.h"

/* Inert text for between the quotes of a label, on any shape but a record. A long one is cut short. */
void dot_write_text(struct sink *out, const char *text);

/* A quoted fill colour that black text can be read on: white for a share of 0, up to red for 1. */
void dot_write_heat(struct sink *out, double share);

#endif
