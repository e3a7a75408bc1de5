/*
 * What is known of the code in an ELF file. Addresses here are the file's own, not where it is loaded.
 * An image learns as the guest runs, so only one thread may use it at a time.
 */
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
    struct image *image; /* NULL for code from no file. */
    uint64_t address;
    uint32_t generated_bytes; /* Its size, if a JIT made it. */
    uint8_t kind;             /* An enum function_kind. */
    uint8_t isa;              /* For QEMU: that of its latest block. */
    bool open_ended;          /* Its end is not known, so a call may reveal another function within it. */
    bool was_handler;         /* The guest has installed it as a signal handler. */

    /* For blocks.c. Both are 0 until it is first needed. */
    iprof_block_id entries;
    iprof_method_id compilation;
    const char *source; /* For lines.c: its file, as libdw names it. */
};

static inline bool function_is_anonymous(const struct guest_function *function)
{
    return !function->image && function->kind == FUNCTION_UNNAMED;
}

struct image_range {
    uint64_t start, end;
    struct guest_function *function;
};

struct image {
    char *path;
    uint16_t machine;                   /* EM_NONE if the file could not be read as ELF. */
    ARRAY(struct elf_segment) segments; /* Only the loadable ones. */
    ARRAY(struct image_range) ranges;   /* Ordered by start. Where two overlap, the later one holds. */
    struct guest_function *named;       /* Those in the symbol table. */
    uint32_t named_count;
    ARRAY(struct guest_function *) added; /* The others. */
    struct guest_function unnamed, stubs;
    char *dwarf_path;              /* The file that has its DWARF, or NULL. */
    struct debug_info *debug_info; /* NULL until lines.c reads that. */
};

/* Stands for code that comes from no file. */
extern struct image image_anonymous;

/* Marks the profile, and returns NULL. */
void *guest_out_of_memory(void);

/* Marks the profile, because code may be charged to the wrong function. `problem` is an errno. */
void guest_note_unreadable(const char *path, int problem);

/* A file that cannot be read gives an image without segments or symbols. NULL if memory ran out. */
struct image *image_open(const char *path);
void image_free(struct image *image);

/* Frees the names and the DWARF, which are most of it. No more of its blocks may be registered. */
void image_release_texts(struct image *image);

/* In symbols.c. Gives the image one uniquely named function and one range for each address. False if memory
 * ran out. */
bool symbols_read(struct image *image, struct elf_file *elf);

/* In debug_file.c. The path of the file with what was stripped from this one, for the caller to free; or
 * NULL. */
char *debug_file_find(struct elf_file *elf, const char *path);
char *debug_file_by_build_id(const unsigned char *id, size_t size);

/* In unwind.c. Adds the functions that only the file's unwind tables show. False if memory ran out. */
bool unwind_tables_read(struct image *image, struct elf_file *elf);

/* A function that has no range yet. `name` is copied; NULL gives "FILE+0xADDRESS". NULL if memory ran out. */
struct guest_function *image_new_function(struct image *image, const char *name, uint64_t address);

/* Gives these addresses to the range's function, or to none if that is NULL. False if memory ran out. */
bool image_assign(struct image *image, struct image_range range);

/* The guest calls or tail-calls this address. If the file does not say what is there, a function starts
 * there. */
void image_note_call(struct image *image, uint64_t address);

/*
 * The guest enters this address by a pointer, which its code does not show. A function starts there even if
 * that is within another, as the stub that calls main() is within AArch64's _start.
 */
void image_note_entry(struct image *image, uint64_t address);

/* Restores the order of `ranges`, after pushing to it. */
void image_sort(struct image *image);

/* The loadable segment that holds an address, or an offset in the file; or NULL. */
const struct elf_segment *image_segment_at(const struct image *image, uint64_t address);
const struct elf_segment *image_segment_from(const struct image *image, uint64_t offset);

/* The function that `address` belongs to, and the end of the range of addresses that belong to it. */
struct image_range image_find(struct image *image, uint64_t address);

#endif
