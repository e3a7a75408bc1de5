/* profile.iprof, the one stored format. docs/formats.md describes it. */
#ifndef EXPORT_PROFILE_NATIVE_NATIVE_H
#define EXPORT_PROFILE_NATIVE_NATIVE_H

#include "export/base/sink.h"
#include "export/profile/model/profile.h"

#define PROFILE_FILE_NAME "profile.iprof"

/* Profiles with the same content give the same bytes, whatever order their rows are in. */
void native_write(const struct profile *profile, struct sink *out);

/* Whether the bytes start as a profile.iprof does, even a cut or damaged one. */
bool native_recognize(const void *bytes, size_t size);

/* Fills an empty profile, or leaves it empty. Trusts nothing in `bytes`. */
bool native_read(struct profile *profile, const void *bytes, size_t size, struct error *error);

#endif
