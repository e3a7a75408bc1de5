/* Seeded random profiles that keep every rule of the model, and ways to compare profiles. */
#ifndef TESTS_SUPPORT_PROFILES_H
#define TESTS_SUPPORT_PROFILES_H

#include "export/base/sink.h"
#include "export/profile/model/profile.h"

/*
 * Fills an empty profile with one run of up to `size` compilations, using every table but Callgrind's. All
 * seeds draw on the same methods, shapes and threads, in different orders, so that runs overlap. Cells add up
 * to the totals unless a thread is pooled, and threads' totals follow from their cells. Frames, times and
 * ticks are well formed, but bear no relation to the counts.
 */
void random_profile(struct profile *profile, uint64_t seed, uint32_t size);

/* The same for a Callgrind profile with `size` positions, three events in any order, calls and jumps. */
void random_callgrind_profile(struct profile *profile, uint64_t seed, uint32_t size);

/* Its profile.iprof, in memory. Free it with sink_finish(). */
struct sink profile_bytes(const struct profile *profile);

bool profiles_equal(const struct profile *a, const struct profile *b);

/* Writes its profile.iprof to `path`. */
void profile_save(const struct profile *profile, const char *path);

#endif
