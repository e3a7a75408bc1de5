/* A shape's identity, and how two of the same shape add up. */
#ifndef EXPORT_PROFILE_MODEL_SHAPE_H
#define EXPORT_PROFILE_MODEL_SHAPE_H

#include "export/profile/model/profile.h"

/* Sets shape->digest. False if memory ran out. */
bool shape_identify(struct profile *profile, struct profile_shape *shape);

/* Adds `shape`, whose rows are in `part`, to `known`, which has the same digest. */
bool shape_add(struct profile *sum, struct profile_shape *known, const struct profile *part,
               const struct profile_shape *shape, struct error *error);

#endif
