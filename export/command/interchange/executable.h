/* The executable that gprof is given. A gmon file declares neither its word size nor its byte order. */
#ifndef EXPORT_COMMAND_INTERCHANGE_EXECUTABLE_H
#define EXPORT_COMMAND_INTERCHANGE_EXECUTABLE_H

#include "export/base/array.h"
#include "export/base/error.h"
#include "export/base/sink.h"

/* Where a symbol starts, or a section of code ends. */
struct boundary {
    uint64_t address;
    bool known_to_gprof;
};

struct executable {
    unsigned word_bytes;
    bool big_endian;
    uint16_t machine;                  /* EM_... */
    ARRAY(struct boundary) boundaries; /* Sorted, with each address once. */
};

/* Free `boundaries` whether or not this fails. */
bool executable_read(struct executable *executable, const char *path, struct error *error);

/* The gprof that reads this machine's files. */
const char *executable_gprof(const struct executable *executable);

/* An address without the bit that marks Thumb code. */
uint64_t executable_code_address(const struct executable *executable, uint64_t address);

/* Writes the low `bytes` bytes of a number, in the executable's byte order. */
void executable_write_number(const struct executable *executable, struct sink *out, uint64_t value,
                             unsigned bytes);

/* An ELF file with no code, for gprof to take the word size and byte order from. */
bool executable_write_empty(const struct executable *executable, struct sink *out, struct error *error);

#endif
