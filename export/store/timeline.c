/*
 * A timeline is stored as a profile with only methods and ticks. Besides the intervals, each method has a
 * tick that ends at 0 and holds all that it has run so far.
 */
#include "export/store/timeline.h"

#include "export/base/clock.h"
#include "export/profile/native/native.h"
#include "export/profile/totals.h"
#include "export/store/profile.h"

typedef ARRAY(struct profile_tick) tick_list;

uint64_t timeline_now_ms(const struct store *store)
{
    return (clock_ns(CLOCK_MONOTONIC) - store->header->started_ns) / NS_PER_MS;
}

uint64_t timeline_next_ms(const struct store *store)
{
    uint64_t now_ms = timeline_now_ms(store), length_ms = store->header->settings.interval_ms;

    while (length_ms * TIMELINE_INTERVALS <= now_ms)
        length_ms *= 2;
    return (now_ms / length_ms + 1) * length_ms;
}

static uint32_t copy_method(struct profile *to, const struct profile *from, uint32_t index)
{
    if (index == NONE)
        return NONE;

    const struct profile_method *method = &from->methods.at[index];
    struct profile_method copy = {.kind = method->kind};

    copy.module = profile_intern(to, profile_text(from, method->module));
    copy.name = profile_intern(to, profile_text(from, method->name));
    copy.tier = profile_intern(to, profile_text(from, method->tier));
    copy.unit = profile_intern(to, profile_text(from, method->unit));
    return profile_add_method(to, &copy);
}

static void add_counts(struct profile_tick *sum, const struct profile_tick *more)
{
    sum->block_runs += more->block_runs;
    sum->instructions += more->instructions;
    sum->helper_calls += more->helper_calls;
}

static void add_tick(struct profile *to, const struct profile_tick *tick)
{
    uint32_t index = profile_find_tick(to, tick);

    if (index != NONE)
        add_counts(&to->ticks.at[index], tick);
}

static int compare_ticks(const void *left, const void *right)
{
    const struct profile_tick *a = left, *b = right;

    return a->end_ms != b->end_ms ? COMPARE(a->end_ms, b->end_ms) : COMPARE(b->instructions, a->instructions);
}

/* Adds ticks that name methods of `from`, keeping apart only each interval's hottest. */
static void add_hottest(struct profile *to, const struct profile *from, struct profile_tick *ticks,
                        uint32_t count)
{
    uint32_t rank = 0;

    if (count)
        qsort(ticks, count, sizeof *ticks, compare_ticks);
    for (uint32_t i = 0; i < count; i++) {
        struct profile_tick tick = ticks[i];

        if (i && ticks[i - 1].end_ms != tick.end_ms)
            rank = 0;
        rank += tick.method != NONE;
        tick.method = copy_method(to, from, tick.end_ms && rank > TIMELINE_METHODS ? NONE : tick.method);
        add_tick(to, &tick);
    }
}

/* Estimates of planned counts can step back. */
static uint64_t growth(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

static uint64_t last_end_ms(const struct profile *timeline)
{
    uint64_t end_ms = 0;

    array_each (tick, &timeline->ticks)
        end_ms = tick->end_ms > end_ms ? tick->end_ms : end_ms;
    return end_ms;
}

static bool add_interval(struct profile *timeline, const struct profile *now, uint64_t end_ms,
                         struct error *error)
{
    uint64_t start_ms = last_end_ms(timeline);
    struct profile_tick idle = {start_ms, end_ms > start_ms ? end_ms : start_ms + 1, .method = NONE};
    tick_list ticks = {0};
    struct totals totals;

    if (timeline->whole != now->whole) /* It was zeroed. */
        profile_free(timeline);
    timeline->whole = now->whole;
    if (!totals_compute(&totals, now, error))
        return false;

    bool ok = true;

    for (uint32_t i = 0; ok && i < now->methods.count; i++) {
        const struct method_totals *total = &totals.methods[i];

        if (!total->block_runs)
            continue;

        uint32_t index =
            profile_find_tick(timeline, &(struct profile_tick){.method = copy_method(timeline, now, i)});

        if (!(ok = index != NONE))
            break;

        struct profile_tick *so_far = &timeline->ticks.at[index];
        struct profile_tick tick = {start_ms,
                                    idle.end_ms,
                                    i,
                                    growth(total->block_runs, so_far->block_runs),
                                    growth(total->instructions, so_far->instructions),
                                    growth(total->helper_calls, so_far->helper_calls)};

        add_counts(so_far, &tick);
        ok = !(tick.block_runs | tick.instructions | tick.helper_calls) || array_push(&ticks, tick);
    }
    ok = ok && (ticks.count || array_push(&ticks, idle));
    add_hottest(timeline, now, ticks.at, ticks.count);
    array_free(&ticks);
    totals_free(&totals);
    return (ok && !timeline->out_of_memory) || fail_memory(error);
}

/* Joins intervals in pairs, if there are too many. */
static bool coarsen(struct profile *timeline)
{
    ARRAY(uint64_t) bounds = {0};
    struct profile joined = {.whole = timeline->whole};
    tick_list ticks = {0};
    bool ok = array_append(&ticks, timeline->ticks.at, timeline->ticks.count);

    array_sort(&ticks, compare_ticks);
    array_each (tick, &ticks)
        if (tick->end_ms && (!bounds.count || bounds.at[bounds.count - 1] != tick->end_ms))
            ok = ok && (bounds.count || array_push(&bounds, tick->start_ms)) &&
                 array_push(&bounds, tick->end_ms);
    if (ok && bounds.count > TIMELINE_INTERVALS) {
        uint32_t first = 0;

        array_each (tick, &ticks) {
            while (first + 3 < bounds.count && tick->end_ms > bounds.at[first + 2])
                first += 2;
            if (tick->end_ms) {
                tick->start_ms = bounds.at[first];
                tick->end_ms = bounds.at[first + 2 < bounds.count ? first + 2 : first + 1];
            }
            tick->method = copy_method(&joined, timeline, tick->method);
            add_tick(&joined, tick);
        }
        profile_free(timeline);
        timeline->whole = joined.whole;
        add_hottest(timeline, &joined, joined.ticks.at, joined.ticks.count);
    }
    ok = ok && !joined.out_of_memory && !timeline->out_of_memory;
    profile_free(&joined);
    array_free(&ticks);
    array_free(&bounds);
    return ok;
}

static bool read_timeline(struct profile *timeline, struct store *store, struct error *error)
{
    struct sink bytes = SINK_IN_MEMORY;
    uint64_t version;
    bool ok;

    do {
        version = store->header->timeline_version;
        ok = store_get_bytes(store, AREA_TIMELINE + version % 2, &bytes);
    } while (version != store->header->timeline_version);
    ok = (ok || fail_memory(error)) && (!version || native_read(timeline, bytes.bytes, bytes.size, error));
    sink_finish(&bytes);
    return ok;
}

bool timeline_tick(struct store *store, struct error *error)
{
    struct profile timeline = {0}, now = {0};
    struct sink bytes = SINK_IN_MEMORY;
    uint64_t end_ms = timeline_now_ms(store), version = store->header->timeline_version + 1;
    bool ok = store_profile(&now, store, NULL, error) && read_timeline(&timeline, store, error) &&
              add_interval(&timeline, &now, end_ms, error) && (coarsen(&timeline) || fail_memory(error));

    if (ok)
        native_write(&timeline, &bytes);
    ok = ok && (store_put_bytes(store, AREA_TIMELINE + version % 2, &bytes) || fail_memory(error));
    if (ok)
        store->header->timeline_version = version;
    sink_finish(&bytes);
    profile_free(&timeline);
    profile_free(&now);
    return ok;
}

bool timeline_add(struct profile *profile, struct store *store, struct error *error)
{
    struct profile timeline = {0};

    if (!store->header->settings.interval_ms)
        return true;

    bool ok = read_timeline(&timeline, store, error) &&
              add_interval(&timeline, profile, timeline_now_ms(store), error);

    array_each (tick, &timeline.ticks) {
        if (ok && tick->end_ms) {
            tick->method = copy_method(profile, &timeline, tick->method);
            add_tick(profile, tick);
        }
    }
    profile_free(&timeline);
    return ok && (!profile->out_of_memory || fail_memory(error));
}
