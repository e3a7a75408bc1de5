/* Weights for a plan, from the edges of an earlier profile. */
#include "export/base/file.h"
#include "export/base/search.h"
#include "export/profile/native/native.h"
#include "runtime/host/guard.h"

#include <iprof/plan.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct compiled {
    const char *module, *name;
    const struct profile_shape *shape;
    uint64_t entries;
};

struct iprof_history {
    struct profile profile;          /* With each shape's edges sorted. */
    ARRAY(struct compiled) compiled; /* The shapes that ran, by name, the most entered first. */
};

static int compare_names(const struct compiled *a, const struct compiled *b)
{
    int order = strcmp(a->name, b->name);

    return order ? order : strcmp(a->module, b->module);
}

static int compare_compiled(const void *left, const void *right)
{
    const struct compiled *a = left, *b = right;
    int order = compare_names(a, b);

    return order ? order : COMPARE(b->entries, a->entries);
}

static int compare_edges(const void *left, const void *right)
{
    const struct profile_edge *a = left, *b = right;

    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static int open_profile(const char *path)
{
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    int outer = open(path, flags), inner = outer < 0 ? -1 : openat(outer, "profile.iprof", flags);

    if (inner < 0)
        return outer;
    close(outer);
    return inner;
}

static iprof_status read_profile(struct profile *profile, const char *path)
{
    int file = open_profile(path);
    struct stat about;

    if (file < 0)
        return IPROF_INVALID;

    /* The file is read rather than mapped, since truncating a mapped file would kill the host. */
    struct sink contents = SINK_IN_MEMORY;
    bool regular = fstat(file, &about) == 0 && S_ISREG(about.st_mode);
    struct error error = {.code = regular ? file_read(file, &contents, (size_t)about.st_size) : EINVAL};
    bool ok = !error.code && native_read(profile, contents.bytes, contents.size, &error);

    close(file);
    sink_finish(&contents);
    return ok ? IPROF_OK : error.code == ENOMEM ? IPROF_NO_MEMORY : IPROF_INVALID;
}

static iprof_status index_shapes(iprof_history *history)
{
    struct profile *profile = &history->profile;

    array_each (shape, &profile->shapes) {
        const struct profile_method *method = &profile->methods.at[shape->method];
        uint64_t entries = shape->edges.count ? profile->blocks.at[shape->blocks.first].runs : 0;

        if (!entries)
            continue;
        qsort(&profile->edges.at[shape->edges.first], shape->edges.count, sizeof(struct profile_edge),
              compare_edges);
        if (!array_push(&history->compiled,
                        (struct compiled){profile_text(profile, method->module),
                                          profile_text(profile, method->name), shape, entries}))
            return IPROF_NO_MEMORY;
    }
    array_sort(&history->compiled, compare_compiled);
    return IPROF_OK;
}

iprof_status iprof_history_open(const char *path, iprof_history **out)
{
    if (out)
        *out = NULL;
    if (!out || !path)
        return IPROF_INVALID;
    if (!iprof_enabled())
        return IPROF_OFF;

    GUARD(guard, 0);
    iprof_history *history = calloc(1, sizeof *history);
    iprof_status status = history ? read_profile(&history->profile, path) : IPROF_NO_MEMORY;

    if (status == IPROF_OK)
        status = index_shapes(history);
    if (status == IPROF_OK)
        *out = history;
    else
        iprof_history_free(history);

    return status;
}

void iprof_history_free(iprof_history *history)
{
    if (!history)
        return;
    profile_free(&history->profile);
    array_free(&history->compiled);
    free(history);
}

static const struct profile_edge *find_edge(const iprof_history *history, const struct profile_shape *shape,
                                            const iprof_plan_edge *edge)
{
    struct profile_edge key = {shape->blocks.first + edge->from, shape->blocks.first + edge->to, 0};

    return bsearch(&key, &history->profile.edges.at[shape->edges.first], shape->edges.count, sizeof key,
                   compare_edges);
}

/* False, with the plan unchanged, unless the shape has the plan's blocks and edges. */
static bool copy_weights(const iprof_history *history, const struct profile_shape *shape, iprof_plan *plan)
{
    if (shape->blocks.count != plan->block_count)
        return false;
    for (uint32_t e = 0; e < plan->edge_count; e++)
        if (!(plan->edges[e].flags & IPROF_UNSPLITTABLE) && !find_edge(history, shape, &plan->edges[e]))
            return false;
    for (uint32_t e = 0; e < plan->edge_count; e++) {
        const struct profile_edge *edge = find_edge(history, shape, &plan->edges[e]);

        plan->edges[e].weight = edge ? edge->taken : 0;
    }
    return true;
}

bool iprof_history_weigh(const iprof_history *history, const char *module, const char *name, iprof_plan *plan)
{
    struct compiled key = {.module = module ? module : "", .name = name ? name : ""};

    if (!history || !plan || !plan->edges)
        return false;

    uint32_t first =
        search_first(i, history->compiled.count, compare_names(&history->compiled.at[i], &key) >= 0);

    for (uint32_t i = first; i < history->compiled.count && !compare_names(&history->compiled.at[i], &key);
         i++)
        if (copy_weights(history, history->compiled.at[i].shape, plan))
            return true;
    return false;
}
