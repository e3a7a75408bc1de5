/*
 * Merges threads' own counts. While a series of merges lasts, each thread's list in the sum begins with a
 * sorted stretch, in which a part's counts are quickly found. Counts that are not found there are appended,
 * even if they repeat, and are sorted in once they are half as many as the sorted ones.
 */
#include "export/base/search.h"
#include "export/base/sort.h"
#include "export/profile/merge/steps.h"

enum {
    SPARSE =
        /*
         * A part whose list is this many times shorter is quicker to append and sort in than to search for.
         */
        16
};

static uint64_t key_of(const struct profile_thread_count *per_thread)
{
    return (uint64_t)per_thread->kind << 32 | per_thread->index;
}

static uint64_t key_at(uint32_t index, const void *list)
{
    return key_of((const struct profile_thread_count *)list + index);
}

static uint32_t count_ordered(const struct profile_thread *thread, uint32_t known)
{
    const struct profile_thread_count *list = thread->counts.at;

    while (known < thread->counts.count && (!known || key_of(&list[known - 1]) < key_of(&list[known])))
        known++;
    return known;
}

/*
 * Merges the sorted start of `list` with the `others` into `to`, adding up counts that have the same key.
 */
static uint32_t interleave(struct profile_thread_count *to, const struct profile_thread_count *list,
                           uint32_t ordered, const uint32_t *others, uint32_t other_count)
{
    uint32_t count = 0, next = 0;

    for (uint32_t i = 0; i < other_count; i++) {
        const struct profile_thread_count *other = &list[others[i]];

        while (next < ordered && key_of(&list[next]) <= key_of(other))
            to[count++] = list[next++];
        if (count && key_of(&to[count - 1]) == key_of(other))
            profile_count_add(&to[count - 1].count, other->count);
        else
            to[count++] = *other;
    }
    while (next < ordered)
        to[count++] = list[next++];
    return count;
}

static bool sort_in(struct profile_thread *thread, uint32_t *ordered)
{
    *ordered = count_ordered(thread, *ordered);
    if (*ordered == thread->counts.count)
        return true;

    uint32_t count = thread->counts.count - *ordered, *others = malloc(count * sizeof *others);
    __typeof__(thread->counts) sorted = {0};

    for (uint32_t i = 0; others && i < count; i++)
        others[i] = *ordered + i;

    bool made = others && sort_indexes(others, count, key_at, thread->counts.at) &&
                array_reserve(&sorted, thread->counts.count);

    if (made) {
        *ordered = sorted.count = interleave(sorted.at, thread->counts.at, *ordered, others, count);
        array_free(&thread->counts);
        thread->counts = sorted;
    }
    free(others);
    return made;
}

/* The last of the `count` sorted items whose key is not above `key`, or 0. The search starts from `from`. */
static uint32_t search(const struct profile_thread_count *list, uint32_t count, uint32_t from, uint64_t key)
{
    uint64_t here = key_of(&list[from]);
    uint32_t low = here <= key ? from : 0, high = here <= key ? count - 1 : from;

    if (here <= key && key - here < high - low) /* Keys are distinct, which bounds the distance. */
        high = low + (uint32_t)(key - here);
    if (key_of(&list[high]) <= key)
        return high;
    if (high == low)
        return low;
    return low + search_first(i, high - low - 1, key_of(&list[low + 1 + i]) > key);
}

/* Adds to the first `searched` per-thread counts where they match, and appends the rest. */
static bool add_thread_counts(const struct merger *merger, struct profile_thread *known, uint32_t searched,
                              const struct profile_thread *thread)
{
    /* Consecutive keys have consecutive places, so key - skew predicts the next place. */
    uint64_t skew = 0, place = 0;

    for (uint32_t i = 0, count = thread->counts.count; i < count; i++) {
        struct profile_thread_count per_thread = thread->counts.at[i], *list = known->counts.at;

        per_thread.index = merger->numbers.of[count_table(per_thread.kind)][per_thread.index];

        uint64_t key = key_of(&per_thread);

        if (key - skew < searched && key_of(&list[key - skew]) == key) {
            place = key - skew;
        } else if (searched) {
            place = search(list, searched, (uint32_t)place, key);
            skew = key_of(&list[place]) - place;
        }
        if (searched && key_of(&list[place]) == key)
            profile_count_add(&list[place].count, per_thread.count);
        else if (!array_push(&known->counts, per_thread))
            return false;
    }
    return true;
}

bool merge_thread_counts(const struct merger *merger, uint32_t index, const struct profile_thread *thread)
{
    struct series *series = merger->series;
    struct profile_thread *known = &merger->sum->threads.at[index];

    while (series->ordered_counts.count <= index)
        if (!array_push(&series->ordered_counts,
                        count_ordered(&merger->sum->threads.at[series->ordered_counts.count], 0)))
            return false;

    uint32_t *ordered = &series->ordered_counts.at[index];
    uint32_t searched = *ordered / SPARSE <= thread->counts.count ? *ordered : 0;

    if (!add_thread_counts(merger, known, searched, thread))
        return false;
    return known->counts.count - *ordered <= *ordered / 2 || sort_in(known, ordered);
}

bool series_end(struct series *series)
{
    bool sorted = true;

    for (uint32_t i = 0; sorted && i < series->ordered_counts.count; i++)
        sorted = sort_in(&series->sum->threads.at[i], &series->ordered_counts.at[i]);
    array_free(&series->ordered_counts);
    launches_settle(series->sum);
    return sorted;
}
