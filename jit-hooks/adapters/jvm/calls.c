#include "jit-hooks/adapters/jvm/calls.h"

/* The calls from one class that name the same method. */
struct call_group {
    struct call_group *next;
    struct java_type *owner;    /* The class that they name. */
    struct java_method *method; /* Once it is found. */
    uint64_t signature;
    bool dispatches;
    ARRAY(struct call_place {
        iprof_block_id block;
        uint32_t at;
    })
    places;
    char name[];
};

static struct call_group *overridable;

static struct call_group *new_group(struct member_reference callee, bool dispatches)
{
    struct sink name = SINK_IN_MEMORY;

    if (!*callee.owner || *callee.owner == '[')
        callee.owner = *callee.owner ? "java/lang/Object" : "invokedynamic";
    describe_name(&name, callee);

    struct java_type *owner = types_find(callee.owner);
    struct call_group *group = owner && !name.error ? calloc(1, sizeof *group + name.size) : NULL;

    if (group) {
        group->owner = owner;
        group->signature = types_signature(callee.name, callee.descriptor);
        group->dispatches = dispatches;
        memcpy(group->name, name.bytes, name.size);
    }
    sink_finish(&name);
    return group;
}

static bool add_call(call_table *table, const struct method_graph *graph, uint32_t index)
{
    const struct jvm_instruction *call = &graph->code->instructions.at[index];
    bool dispatches = call->opcode == OP_INVOKEVIRTUAL || call->opcode == OP_INVOKEINTERFACE;
    uint32_t key = 2U * call->operand + dispatches;
    struct stopping_place place = rewrite_place_at(graph, index);

    if (key >= table->count && !array_append(table, NULL, key + 1 - table->count))
        return false;
    if (!table->at[key])
        table->at[key] = new_group(class_reference(graph->code->class, call->operand), dispatches);
    return table->at[key] &&
           array_push(&table->at[key]->places, (struct call_place){place.block, place.executed - 1U});
}

void calls_collect(call_table *table, const struct method_graph *graph)
{
    for (uint32_t i = 0; i < graph->code->instructions.count; i++) {
        uint8_t opcode = graph->code->instructions.at[i].opcode;

        if (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC)
            agent_need(add_call(table, graph, i));
    }
}

/* Frees the group. */
static void link_to(struct call_group *group, iprof_helper_id callee)
{
    array_each (place, &group->places)
        if (callee)
            iprof_block_always_calls(place->block, place->at, callee);
    array_free(&group->places);
    free(group);
}

/* Under IPROF_CALLS=1 the stacks tell where a call within counted code went, and a helper would repeat it. */
static void link_to_helper(struct call_group *group)
{
    const struct class_definition *owner = group->owner->newest;
    bool is_seen = agent.tracks_calls && group->dispatches && owner && owner->counted &&
                   (!group->method || group->method->id || group->method->access & ACC_ABSTRACT);

    link_to(group, is_seen ? 0 : iprof_helper_register(group->name));
}

static void push_group(struct call_group **list, struct call_group *group)
{
    group->next = *list;
    *list = group;
}

static void link_found(struct call_group *group)
{
    uint16_t class_access = group->owner->newest->access;
    bool is_fixed =
        !group->dispatches || group->method->access & (ACC_PRIVATE | ACC_FINAL) || class_access & ACC_FINAL;

    if (group->method->id && is_fixed)
        link_to(group, group->method->id);
    else if (group->method->id && !(class_access & ACC_INTERFACE))
        push_group(&overridable, group);
    else
        link_to_helper(group); /* A lambda may implement an interface, and its class is hidden from us. */
}

/* Classes of one name from different loaders can make the chain of superclasses seem a loop. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a name being declared.
#define type_each_ancestor(type, first)                             \
    for (struct java_type *type = (first), **steps_ = all_types.at; \
         type && steps_ < all_types.at + all_types.count;           \
         type = type->newest ? type->newest->super : NULL, steps_++)
// NOLINTEND(bugprone-macro-parentheses)

static void resolve(struct call_group *group)
{
    type_each_ancestor (type, strcmp(group->owner->name, "invokedynamic") ? group->owner : NULL) {
        if (!type->newest) {
            push_group(&type->waiting, group);
            return;
        }
        group->method = types_find_method(type->newest, group->signature);
        if (group->method) {
            link_found(group);
            return;
        }
    }
    link_to_helper(group);
}

void calls_submit(call_table *table, bool keep)
{
    array_each (group, table) {
        if (*group && keep)
            resolve(*group);
        else if (*group)
            link_to(*group, 0);
    }
    array_free(table);
}

static struct call_group *pop_group(struct call_group **list)
{
    struct call_group *group = *list;

    *list = group ? group->next : NULL;
    return group;
}

void calls_on_definition(struct java_type *type)
{
    for (struct call_group *group; (group = pop_group(&type->waiting));)
        resolve(group);
}

static void mark_overridden(struct java_type *super, uint64_t signature)
{
    type_each_ancestor (type, super) {
        for (struct class_definition *definition = type->newest; definition; definition = definition->older) {
            struct java_method *method =
                definition->counted ? types_find_method(definition, signature) : NULL;

            if (method)
                method->overridden = true;
        }
    }
}

void calls_finish(void)
{
    array_each (type, &all_types)
        for (struct class_definition *definition = (*type)->newest; definition;
             definition = definition->older)
            for (uint32_t i = 0; i < definition->method_count; i++)
                mark_overridden(definition->super, definition->methods[i].signature);
    for (struct call_group *group; (group = pop_group(&overridable));) {
        if (group->method->overridden)
            link_to_helper(group);
        else
            link_to(group, group->method->id);
    }
}
