/* Guesses how often each edge of a control-flow graph is taken. */
#ifndef JIT_HOOKS_PLAN_WEIGHTS_H
#define JIT_HOOKS_PLAN_WEIGHTS_H

#include <iprof/plan.h>

/* Fills one weight per edge of a valid plan, for one entry to the method. False if memory ran out. */
bool plan_estimate_weights(const iprof_plan *plan, double *weights);

#endif
