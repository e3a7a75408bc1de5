/*
 * A mangled C++ or Rust name in outline, as in "std::vector<…>::push_back(…)", for the charts that the host
 * writes. A full demangler recurses, and takes more stack than a fiber may have.
 */
#ifndef EXPORT_OUTPUT_CHARTS_OUTLINE_H
#define EXPORT_OUTPUT_CHARTS_OUTLINE_H

/* A string to free; or NULL if the name is not mangled, is not understood, or memory ran out. */
char *outline_name(const char *name);

#endif
