/*
 * Finds or adds the row of profile.positions for a cost line, which is most of the work of reading a large
 * file.
 *
 * A function's lines mostly come all together and nearly in order. So its rows are kept as one sorted run at
 * the end of the array for as long as that is cheap. Only the rows that do not fit there (the stragglers) go
 * in a hash table.
 */
#include "export/base/search.h"
#include "export/command/interchange/callgrind/reader.h"

enum {
    MOST_ROWS_SHIFTED = 256
};

static int compare(const struct profile_position *row, struct callgrind_place place)
{
    return row->address != place.address ? COMPARE(row->address, place.address)
           : row->line != place.line     ? COMPARE(row->line, place.line)
                                         : COMPARE(row->source, place.source);
}

/* The first row of the run that is not before `place`. */
static uint32_t search(const struct profile_position *rows, struct span run, struct callgrind_place place)
{
    return run.first + search_first(i, run.count, compare(&rows[run.first + i], place) >= 0);
}

static inline uint32_t insert(struct profile *profile, uint32_t index, const struct visit *visit,
                              struct callgrind_place place)
{
    uint32_t costs = profile->costs.count, later = profile->positions.count - index;

    if (!array_reserve(&profile->positions, 1) || !array_reserve(&profile->costs, profile->events.count))
        return NONE;
    if (later)
        memmove(&profile->positions.at[index + 1], &profile->positions.at[index],
                later * sizeof *profile->positions.at);
    profile->positions.at[index] = (struct profile_position){visit->thread, visit->method, place.source,
                                                             place.line,    place.address, costs};
    profile->positions.count++;
    profile->costs.at[costs] = 0; /* With one event, as is usual, there is no call to memset. */
    if (profile->events.count > 1)
        memset(&profile->costs.at[costs], 0, profile->events.count * sizeof(cost));
    profile->costs.count += profile->events.count;
    return index;
}

static uint32_t find_straggler(struct callgrind_reader *reader, const struct visit *visit,
                               struct callgrind_place place)
{
    struct profile *profile = reader->profile;
    uint64_t key[] = {place.address, (uint64_t)place.source << 32 | place.line,
                      (uint64_t)visit->thread << 32 | visit->method};
    uint64_t hash = hash_bytes(key, sizeof key, 0);
    const struct profile_position *known = profile->positions.at;
    uint32_t index = lookup_find(&reader->stragglers, hash, i,
                                 known[i].method == visit->method && known[i].thread == visit->thread &&
                                     compare(&known[i], place) == 0);

    if (index != NONE)
        return index;
    index = insert(profile, profile->positions.count, visit, place);
    return index != NONE && lookup_add(&reader->stragglers, hash, index) ? index : NONE;
}

__attribute__((noinline)) static uint32_t find_out_of_order(struct callgrind_reader *reader,
                                                            struct visit *visit, struct callgrind_place place)
{
    struct profile *profile = reader->profile;

    if (!visit->run.count)
        visit->run.first = profile->positions.count;

    uint32_t end = visit->run.first + visit->run.count,
             index = search(profile->positions.at, visit->run, place);

    if (index < end && compare(&profile->positions.at[index], place) == 0)
        return index;
    if (end < profile->positions.count || end - index > MOST_ROWS_SHIFTED || reader->rows_are_final)
        return find_straggler(reader, visit, place);
    visit->run.count++;
    return insert(profile, index, visit, place);
}

uint32_t positions_find(struct callgrind_reader *reader, struct visit *visit, struct callgrind_place place)
{
    struct profile *profile = reader->profile;
    uint32_t end = visit->run.first + visit->run.count;

    if (!visit->run.count || end != profile->positions.count ||
        compare(&profile->positions.at[end - 1], place) >= 0)
        return find_out_of_order(reader, visit, place);
    visit->run.count++;
    return insert(profile, end, visit, place);
}
