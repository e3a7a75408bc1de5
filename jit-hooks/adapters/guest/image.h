/* What an ELF file says about its code. Addresses here are the file's own, not where it is loaded. */
#ifndef JIT_HOOKS_ADAPTERS_GUEST_IMAGE_H
#define JIT_HOOKS_ADAPTERS_GUEST_IMAGE_H

#include "export/base/elf.h"

#include <iprof/iprof.h>
#include <stdatomic.h>

enum function_kind {
    FUNCTION_NAMED,
    FUNCTION_UNNAMED, /* All of a file's code that no symbol covers. */
    FUNCTION_STUBS,   /* All of its procedure linkage tables. */
};

struct guest_function {
    char *name;
    const char *module;
    uint64_t address;
    enum function_kind kind;
    _Atomic iprof_method_id
        callee; /* The method that represents it in call arcs, or 0 until one is needed. */
};

struct image_range {
    uint64_t start, end;
    struct guest_function *function;
};

struct image {
    char *path;
    uint16_t machine;                   /* EM_NONE if the file could not be read as ELF. */
    ARRAY(struct elf_segment) segments; /* Only the loadable ones. */
    ARRAY(struct image_range) ranges;   /* Ordered by start. */
    struct guest_function *named;
    uint32_t named_count;
    struct guest_function unnamed, stubs;
};

/* Stands for code that comes from no file. */
extern struct image image_anonymous;

/* Marks the profile, because code may be charged to the wrong function. `problem` is an errno. */
void guest_note_unreadable(const char *path, int problem);

/* A file that cannot be read gives an image without segments or symbols. NULL if memory ran out. */
struct image *image_open(const char *path);
void image_free(struct image *image);

/* In symbols.c. Gives the image one uniquely named function and one range for each address. False if memory
 * ran out. */
bool symbols_read(struct image *image, struct elf_file *elf);

/* The loadable segment that holds an address, or an offset in the file; or NULL. */
const struct elf_segment *image_segment_at(const struct image *image, uint64_t address);
const struct elf_segment *image_segment_from(const struct image *image, uint64_t offset);

/* The function that `address` belongs to, and the end of the range of addresses that belong to it. */
struct image_range image_find(struct image *image, uint64_t address);

#endif
