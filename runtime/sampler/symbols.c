#include "runtime/sampler/symbols.h"

#include "export/base/elf.h"
#include "export/base/hash.h"
#include "export/base/search.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

struct code_symbol {
    uint64_t start, size;
};

/* One file's symbols, kept so that a VM with many helpers has it read once. */
struct symbol_table {
    struct symbol_table *next;
    uint64_t identity;
    ARRAY(struct code_symbol) symbols; /* By start, and the largest first. */
};

/* Atomic, so that a child forked at any moment finds only whole tables. */
static _Atomic(struct symbol_table *) tables;

static int compare_symbols(const void *left, const void *right)
{
    const struct code_symbol *a = left, *b = right;

    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->size, a->size);
}

/* If memory runs out, the table lacks some symbols, as that of a stripped file does. */
static void read_symbols(struct symbol_table *table, const char *path)
{
    struct elf_file elf;
    struct elf_symbol symbol;

    elf_open(&elf, path);

    const struct elf_section *section = elf_symbol_table(&elf);

    for (uint64_t index = 0; elf_read_symbol(&elf, section, index, &symbol); index++)
        if (symbol.type == STT_FUNC && symbol.section != SHN_UNDEF &&
            !array_push(&table->symbols, (struct code_symbol){symbol.value, symbol.size}))
            break;
    elf_close(&elf);
    array_sort(&table->symbols, compare_symbols);
}

static const struct symbol_table *table_of(const struct link_map *object)
{
    const char *path = *object->l_name ? object->l_name : "/proc/self/exe";
    uint64_t identity = hash_bytes(path, strlen(path), object->l_addr);
    struct symbol_table *table = tables;

    while (table && table->identity != identity)
        table = table->next;
    if (table || !(table = calloc(1, sizeof *table)))
        return table;
    *table = (struct symbol_table){.next = tables, .identity = identity};
    read_symbols(table, path);
    return tables = table;
}

const struct link_map *symbols_object_at(uintptr_t address)
{
#ifdef __GLIBC__
    struct dl_find_object object;

    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map : NULL;
#else
    (void)address; /* musl has no such lookup that is safe in a signal handler. */
    return NULL;
#endif
}

size_t symbols_function_size(uintptr_t address, size_t most)
{
    const struct link_map *object = symbols_object_at(address);
    const struct symbol_table *table = object ? table_of(object) : NULL;

    if (!table)
        return most;

    const struct code_symbol *symbols = table->symbols.at;
    uint64_t start = address - object->l_addr;
    uint32_t own = search_first(i, table->symbols.count, symbols[i].start >= start);
    uint32_t next = search_first(i, table->symbols.count, symbols[i].start > start);

    if (own < next && symbols[own].size)
        return MIN(symbols[own].size, most);
    return next < table->symbols.count ? MIN(symbols[next].start - start, most) : most;
}
