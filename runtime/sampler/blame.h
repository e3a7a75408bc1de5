/* Decides whose time a sample is. */
#ifndef RUNTIME_SAMPLER_BLAME_H
#define RUNTIME_SAMPLER_BLAME_H

#include "runtime/threads/shards.h"

#include <ucontext.h>

/* Before the first sample. */
void blame_prepare(void);

/* From now on, samples are the current block's only if they are within a CODE_INTERPRETER function. */
void blame_expect_interpreter(void);

/* For the signal handler. Also writes the path of any ELF file that it names to the context's keyed counters.
 */
struct blame blame_sample(struct iprof_context *context, const ucontext_t *interrupted);

#endif
