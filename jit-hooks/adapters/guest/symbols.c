/* Chooses one function, with a unique name, for each address that an ELF symbol table names. */
#include "jit-hooks/adapters/guest/image.h"

#include <stdio.h>

struct function_symbol {
    uint64_t start, end;
    const char *name;
    const char *file; /* The source file of a static function, or "". */
    unsigned char binding;
    bool sized, typed;
    struct guest_function *function;
};

typedef ARRAY(struct function_symbol) symbol_list;

/* Assembly often leaves its functions untyped. Its local labels are not functions. */
static bool is_function(const struct elf_symbol *symbol)
{
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
           (symbol->type == STT_NOTYPE && symbol->binding != STB_LOCAL);
}

/* False unless it is a function within a section of code. Without a size it reaches the section's end. */
static bool place_symbol(struct function_symbol *to, const struct elf_file *elf,
                         const struct elf_symbol *from)
{
    const struct elf_section *section = elf_code_section(elf, from);

    if (!section || !is_function(from))
        return false;
    to->start = elf_code_address(elf->machine, from->value);
    to->end = from->size ? to->start + from->size : section->address + section->size;
    to->sized = from->size != 0;
    to->typed = from->type != STT_NOTYPE;
    to->binding = from->binding;
    return to->start >= section->address && to->start < to->end;
}

static bool collect(symbol_list *symbols, struct elf_file *elf)
{
    const struct elf_section *table = elf_symbol_table(elf);
    const char *file = "";
    struct elf_symbol entry;

    for (uint64_t i = 0; elf_read_symbol(elf, table, i, &entry); i++) {
        struct function_symbol symbol = {.name = elf_string(elf, table->link, entry.name)};

        if (entry.type == STT_FILE)
            file = symbol.name;
        if (!*symbol.name || !place_symbol(&symbol, elf, &entry))
            continue;
        symbol.file = symbol.binding == STB_LOCAL ? file : "";
        if (!array_push(symbols, symbol))
            return false;
    }
    return true;
}

/* Of several names for one address, the first is the one that a programmer would have written. */
static int by_address(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    int order = COMPARE(a->start, b->start);

    order = order ? order : COMPARE(b->typed, a->typed);
    order = order ? order : COMPARE(b->sized, a->sized);
    order = order ? order : COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : COMPARE(a->binding == STB_LOCAL, b->binding == STB_LOCAL);
    order = order ? order : COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

/* Drops aliases and labels inside functions. A function inside another takes over the rest of it. */
static void keep_distinct(symbol_list *symbols)
{
    uint32_t kept = 0;

    array_sort(symbols, by_address);
    array_each (symbol, symbols) {
        const struct function_symbol *before = kept ? &symbols->at[kept - 1] : NULL;
        bool inside = before && before->sized && symbol->start < before->end;

        if ((before && before->start == symbol->start) || (inside && !symbol->typed))
            continue;
        if (inside && (!symbol->sized || symbol->end < before->end))
            symbol->end = before->end, symbol->sized = true;
        symbols->at[kept++] = *symbol;
    }
    symbols->count = kept;
}

static bool add_function(struct image *image, struct function_symbol *symbol)
{
    char *name = strndup(symbol->name, strcspn(symbol->name, "@")); /* Less any version. */

    symbol->function = &image->named[image->named_count++];
    *symbol->function = (struct guest_function){.name = name, .image = image, .address = symbol->start};
    return name &&
           array_push(&image->ranges, (struct image_range){symbol->start, symbol->end, symbol->function});
}

static int by_name(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    int order = strcmp(a->function->name, b->function->name);

    order = order ? order : strcmp(a->file, b->file);
    return order ? order : COMPARE(a->start, b->start);
}

/*
 * Methods with the same name would be summed, so such functions become "init (uart.c)", or failing that "init
 * #2".
 */
static bool add_suffixes(const struct function_symbol *namesakes, uint32_t count)
{
    for (uint32_t i = 0, repeat = 1; i < count; i++) {
        const char *file = namesakes[i].file;
        char *plain = namesakes[i].function->name, *name, number[16] = "";

        repeat = i && strcmp(file, namesakes[i - 1].file) == 0 ? repeat + 1 : 1;
        if (repeat > 1)
            snprintf(number, sizeof number, " #%u", repeat);
        if (asprintf(&name, "%s%s%s%s%s", plain, *file ? " (" : "", file, *file ? ")" : "", number) < 0)
            return false;
        namesakes[i].function->name = name;
        free(plain);
    }
    return true;
}

static bool make_names_unique(symbol_list *symbols)
{
    array_sort(symbols, by_name);
    for (uint32_t first = 0, end; first < symbols->count; first = end) {
        const char *name = symbols->at[first].function->name;

        for (end = first + 1; end < symbols->count && strcmp(symbols->at[end].function->name, name) == 0;)
            end++;
        if (end - first > 1 && !add_suffixes(&symbols->at[first], end - first))
            return false;
    }
    return true;
}

bool symbols_read(struct image *image, struct elf_file *elf)
{
    symbol_list symbols = {0};
    bool ok = collect(&symbols, elf);

    keep_distinct(&symbols);
    ok = ok && (image->named = calloc(symbols.count + 1, sizeof *image->named));
    array_each (symbol, &symbols)
        ok = ok && add_function(image, symbol);
    ok = ok && make_names_unique(&symbols);
    array_free(&symbols);
    return ok;
}
