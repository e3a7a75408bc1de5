/* The second half of reading profile.iprof: what must hold between rows whose indexes are each in range. */
#ifndef EXPORT_PROFILE_NATIVE_CHECK_H
#define EXPORT_PROFILE_NATIVE_CHECK_H

#include "export/profile/model/profile.h"

/* Each returns NULL, or the rule that the profile breaks. */

/* Sets where each span starts and each block's shape, and says how many opcodes and code bytes there are. */
const char *native_link(struct profile *profile, uint64_t *opcode_count, uint64_t *code_size);

/* Needs a zero in `zeros` for each block. */
const char *native_check(const struct profile *profile, uint64_t *zeros);

/* The same for the order of rows, once shapes have digests. `split_shapes` exempts shapes and exits. */
const char *native_check_order(const struct profile *profile, bool split_shapes);

#endif
