/* Walks random graphs on two threads, and prints the truth: "block METHOD N RUNS", "edge METHOD FROM TO TAKEN
 * FLAGS". */
#include "tests/plan/graphs.h"

#include <iprof/control.h>

#include <pthread.h>
#include <stdio.h>

#define GRAPHS 400

static struct graph graphs[GRAPHS];

static void *walk_all(void *seed)
{
    for (int g = 0; g < GRAPHS; g++)
        for (int walk = 0; walk < 40; walk++)
            graph_walk(&graphs[g], seed, 60, false);
    return NULL;
}

static bool make_all(uint64_t *seed)
{
    char name[16];

    for (int g = 0; g < GRAPHS; g++) {
        snprintf(name, sizeof name, "g%d", g);
        graphs[g] = graph_make(name, 1 + random_below(seed, g % 2 ? 6 : 40), seed);
        if (iprof_plan_make(graphs[g].method, &graphs[g].plan))
            return false;
    }
    return true;
}

static void print_truth(int g)
{
    const iprof_plan *plan = &graphs[g].plan;

    for (uint32_t b = 0; b < plan->block_count; b++)
        printf("block g%d %u %llu %s\n", g, b, (unsigned long long)graphs[g].runs[b],
               plan->blocks[b].counter == plan->blocks[b].id ? "counted" : "derived");
    for (uint32_t e = 0; e < plan->edge_count; e++)
        printf("edge g%d %u %u %llu %s\n", g, plan->edges[e].from, plan->edges[e].to,
               (unsigned long long)graphs[g].taken[e],
               !plan->edges[e].flags    ? "splittable"
               : plan->edges[e].counter ? "wrongly-counted"
                                        : "unsplittable");
}

int main(void)
{
    uint64_t seed = 5;
    pthread_t thread;

    if (!make_all(&seed))
        return 1;
    iprof_resume();
    walk_all(&seed);
    if (pthread_create(&thread, NULL, walk_all, &seed) || pthread_join(thread, NULL))
        return 1;
    for (int g = 0; g < GRAPHS; g++) {
        print_truth(g);
        graph_free(&graphs[g]);
    }
    return 0;
}
