#include "jit-hooks/adapters/jvm/types.h"

#include "export/base/hash.h"
#include "export/base/search.h"

pthread_mutex_t types_lock = PTHREAD_MUTEX_INITIALIZER;
java_type_list all_types;

struct java_type *types_find(const char *name)
{
    static struct lookup lookup;
    size_t size = strlen(name) + 1;
    uint64_t hash = hash_bytes(name, size, 0);
    uint32_t index = lookup_find(&lookup, hash, i, strcmp(all_types.at[i]->name, name) == 0);

    if (index != NONE)
        return all_types.at[index];

    struct java_type *type = calloc(1, sizeof *type + size);

    if (!agent_need(type && array_reserve(&all_types, 1) && lookup_add(&lookup, hash, all_types.count))) {
        free(type);
        return NULL;
    }
    memcpy(type->name, name, size);
    return all_types.at[all_types.count++] = type;
}

uint64_t types_signature(const char *name, const char *descriptor)
{
    return hash_bytes(descriptor, strlen(descriptor), hash_bytes(name, strlen(name), 0));
}

struct class_definition *types_new_definition(const struct class_file *class)
{
    struct class_definition *definition =
        calloc(1, sizeof *definition + class->methods.count * sizeof *definition->methods);

    if (!agent_need(definition))
        return NULL;
    definition->super = *class->super_name ? types_find(class->super_name) : NULL;
    definition->access = class->access;
    array_each (method, &class->methods)
        definition->methods[definition->method_count++] =
            (struct java_method){types_signature(method->name, method->descriptor), .access = method->access};
    return definition;
}

struct java_method *types_find_method(struct class_definition *definition, uint64_t signature)
{
    for (uint32_t i = 0; i < definition->method_count; i++)
        if (definition->methods[i].signature == signature)
            return &definition->methods[i];
    return NULL;
}

struct method_map *types_map_method(const struct method_graph *graph, const uint32_t *offsets)
{
    uint32_t count = graph->code->instructions.count;
    struct method_map *map = malloc(sizeof *map + graph->blocks.count * sizeof *map->blocks.at +
                                    count * sizeof *map->instructions.at);

    if (!map)
        return NULL;
    *map = (struct method_map){.size_bytes = offsets[count], .blocks.at = (void *)(map + 1)};
    map->instructions.at = (void *)(map->blocks.at + graph->blocks.count);
    array_each (block, &graph->blocks) {
        uint32_t end = block->instructions.first + block->instructions.count;

        if (end)
            map->blocks.at[map->blocks.count++] =
                (struct mapped_block){end, rewrite_place_at(graph, end - 1)};
    }
    for (uint32_t i = 0; i < count; i++)
        map->instructions.at[map->instructions.count++] =
            (struct mapped_instruction){(uint16_t)offsets[i], graph->code->instructions.at[i].line};
    return map;
}

bool types_find_place(const struct method_map *map, jlocation offset, struct stopping_place *place)
{
    uint32_t index = search_first(i, map->instructions.count, map->instructions.at[i].offset >= offset);

    if (index == map->instructions.count || map->instructions.at[index].offset != offset)
        return false;

    const struct mapped_block *block =
        &map->blocks.at[search_first(i, map->blocks.count, map->blocks.at[i].end > index)];
    uint32_t before_last = block->end - 1 - index;

    *place = block->last;
    place->line = map->instructions.at[index].line;
    place->executed = (uint16_t)(place->executed - before_last);
    place->counter = before_last ? 0 : place->counter;
    return true;
}
