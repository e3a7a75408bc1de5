/* A region is a period of its own, for one context, and is kept in the host. */
#ifndef RUNTIME_CONTROL_REGIONS_H
#define RUNTIME_CONTROL_REGIONS_H

/* In a forked child, whose counters start again from zero. */
void regions_after_fork(void);

#endif
