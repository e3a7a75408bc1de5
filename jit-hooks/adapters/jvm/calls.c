#include "jit-hooks/adapters/jvm/calls.h"

/* The calls from one class that name the same method. */
struct call_group {
    struct call_group *next;
    struct java_type *owner;    /* The class that they name. */
    struct java_method *method; /* Once it is found. */
    iprof_method_id stand_in;   /* For that method, if it may yet be overridden. */
    uint64_t signature;
    bool dispatches;
    ARRAY(struct call_place {
        iprof_block_id block;
        uint32_t at;
    })
    places;
    char name[];
};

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

static void link_places(struct call_group *group, iprof_helper_id callee)
{
    array_each (place, &group->places)
        if (callee)
            iprof_block_always_calls(place->block, place->at, callee);
    array_free(&group->places);
}

/* Frees the group. */
static void link_to(struct call_group *group, iprof_helper_id callee)
{
    link_places(group, callee);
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

/* The stand-in has the method's name, and so is one row with it, until an override turns it into a helper. */
static void link_to_stand_in(struct call_group *group)
{
    group->stand_in = iprof_method_register(group->method->name);
    link_places(group, group->stand_in);
    push_group(&group->method->virtual_calls, group);
}

static void link_found(struct call_group *group)
{
    uint16_t class_access = group->owner->newest->access;
    bool is_fixed =
        !group->dispatches || group->method->access & (ACC_PRIVATE | ACC_FINAL) || class_access & ACC_FINAL;

    if (group->method->id && is_fixed)
        link_to(group, group->method->id);
    else if (group->method->name && group->method->id && !group->method->overridden &&
             !(class_access & ACC_INTERFACE) && !agent.tracks_calls)
        link_to_stand_in(group);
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

static void note_override(struct java_method *method)
{
    method->overridden = true;
    for (struct call_group *group; (group = pop_group(&method->virtual_calls)); free(group)) {
        iprof_method_set_name(group->stand_in, group->name);
        iprof_method_set_helper(group->stand_in);
    }
}

/* The JVM shows us a class before its superclass, so this goes as far up as it can, and the rest waits. */
static void find_overrides(struct class_definition *subclass, struct java_type *first)
{
    type_each_ancestor (type, first) {
        if (!type->newest) {
            subclass->next_waiting = type->waiting_subclasses;
            type->waiting_subclasses = subclass;
            return;
        }
        for (struct class_definition *super = type->newest; super; super = super->older) {
            for (uint32_t i = 0; i < subclass->method_count; i++) {
                struct java_method *method = types_find_method(super, subclass->methods[i].signature);

                if (method)
                    note_override(method);
            }
        }
    }
}

/* A class that is defined again may have the subclasses that it had. */
static void inherit_overrides(struct class_definition *definition)
{
    for (uint32_t i = 0; definition->older && i < definition->method_count; i++) {
        const struct java_method *before =
            types_find_method(definition->older, definition->methods[i].signature);

        definition->methods[i].overridden = before && before->overridden;
    }
}

void calls_on_definition(struct java_type *type)
{
    inherit_overrides(type->newest);
    find_overrides(type->newest, type->newest->super);
    for (struct class_definition *subclass; (subclass = type->waiting_subclasses);) {
        type->waiting_subclasses = subclass->next_waiting;
        find_overrides(subclass, type);
    }
    for (struct call_group *group; (group = pop_group(&type->waiting));)
        resolve(group);
}
