/*
 * A side trace's entry also counts the exit that leads to it, so neither compilation can be archived without
 * the other. Compilations that are tied together in this way form a tree, which is archived when all of it is
 * retired.
 */
#include "runtime/compaction/round.h"

/* By method. It is all zeros for one that is in no tree. */
struct tree_member {
    iprof_method_id root;
    iprof_method_id earlier; /* The member that joined before this one. */
    iprof_method_id latest;  /* In the root: the member that joined last. */
    uint32_t unretired;      /* In the root. */
};

static struct area members = {.inherited = true};

static struct tree_member *member(iprof_method_id id)
{
    return area_item(&members, struct tree_member, ID_INDEX(id));
}

static void join(iprof_method_id root, iprof_method_id id)
{
    member(root)->unretired++;
    member(id)->earlier = member(root)->latest;
    member(id)->root = root;
    atomic_signal_fence(memory_order_release); /* A fork must not find it listed before it is linked. */
    member(root)->latest = id;
}

bool compaction_tie(iprof_method_id parent, iprof_method_id child)
{
    if (parent == child || !member(parent) || !member(child) || member(child)->root)
        return false;
    if (!member(parent)->root)
        join(parent, parent);
    join(member(parent)->root, child);
    return true;
}

void trees_add_ready(iprof_method_id retired, iprof_method_id *list)
{
    const struct tree_member *own = area_peek(&members, ID_INDEX(retired) * sizeof *own);
    bool in_tree = own && own->root;

    if (in_tree && --member(own->root)->unretired)
        return;
    for (iprof_method_id id = in_tree ? member(own->root)->latest : retired, earlier; id; id = earlier) {
        earlier = in_tree ? member(id)->earlier : 0;
        if (in_tree)
            *member(id) = (struct tree_member){0};
        ids_method(id)->next = *list;
        *list = id;
    }
}
