/* profile.iprof, the one stored format. docs/formats.md describes it. */
#ifndef EXPORT_FORMATS_NATIVE_H
#define EXPORT_FORMATS_NATIVE_H

#include "export/base/sink.h"
#include "export/model/profile.h"

/* Profiles with the same content give the same bytes, whatever order their rows are in. */
void native_write(const struct profile *profile, struct sink *out);

/* Fills an empty profile, or leaves it empty. Trusts nothing in `bytes`. */
bool native_read(struct profile *profile, const void *bytes, size_t size, struct error *error);

#endif
