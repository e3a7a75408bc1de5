/* The tables that only the command makes. Those of a run's folder are in export/output/tables/views.h. */
#ifndef EXPORT_COMMAND_ANALYSIS_VIEWS_H
#define EXPORT_COMMAND_ANALYSIS_VIEWS_H

#include "export/output/tables/views.h"

/* The methods that call `method`, or that it calls, with what those calls cost. They need view->graph. */
void view_callers(const struct view *view, uint32_t method, struct table *table);
void view_callees(const struct view *view, uint32_t method, struct table *table);

#endif
