/*
 * Checks that two profiles can be summed, and merges what describes them: unit, measures, flags and notes.
 * Each rule is associative and commutative, so the order of the inputs does not matter.
 */
#include "export/profile/merge/steps.h"
#include "export/profile/model/unit.h"

struct event {
    const char *name;
    text_id text;
    uint32_t index;
};

static bool is_blank(const struct profile *profile)
{
    return !profile->runs && !profile->methods.count && !profile->threads.count && !profile->events.count;
}

static text_id text_in_sum(const struct merger *merger, text_id text)
{
    return merger->numbers.of[HOLDS_TEXT][text];
}

/* Such a run can be added to any profile, whatever unit it declared. */
static bool is_empty(const struct profile *profile)
{
    return !profile->methods.count && !profile->events.count && !profile->stats.count;
}

static bool has_code(const struct profile *profile)
{
    return array_any(method, &profile->methods, method->kind == METHOD_GENERATED);
}

/* Each method has its own unit by now, so the sum's only says what they all have. */
static bool merge_unit(const struct merger *merger)
{
    struct profile *sum = merger->sum;
    const struct profile *part = merger->part;
    text_id unit = text_in_sum(merger, part->unit);

    if (!is_empty(sum) && !is_empty(part) && !sum->events.count != !part->events.count)
        return fail_input(merger->error, "different units cannot be summed: '%s' and '%s'; keep each apart",
                          unit_for_message(sum), unit_for_message(part));
    if (sum->events.count || part->events.count)
        sum->unit = 0;
    else if (has_code(part))
        sum->unit = !has_code(sum) || sum->unit == unit ? unit : 0;
    else if (!has_code(sum))
        sum->unit = index_choose_text(sum, sum->unit, unit);
    return true;
}

/* Instructions come first, because reports sort by the first event. */
static int compare_events(const void *first, const void *second)
{
    const struct event *a = first, *b = second;
    int order = COMPARE(strcmp(a->name, "Ir") != 0, strcmp(b->name, "Ir") != 0);

    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->index, b->index);
}

static void sort_events(struct event *events, const struct profile *profile)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        events[i] = (struct event){profile_text(profile, profile->events.at[i]), profile->events.at[i], i};
    qsort(events, profile->events.count, sizeof *events, compare_events);
}

static bool reorder_events(struct profile *sum, const struct event *sorted)
{
    uint32_t count = sum->events.count;
    cost *before = malloc(count * sizeof *before);

    if (!before)
        return false;
    for (uint32_t first = 0; first < sum->costs.count; first += count) {
        memcpy(before, sum->costs.at + first, count * sizeof *before);
        for (uint32_t i = 0; i < count; i++)
            sum->costs.at[first + i] = before[sorted[i].index];
    }
    for (uint32_t i = 0; i < count; i++)
        sum->events.at[i] = sorted[i].text;
    free(before);
    return true;
}

/*
 * Maps the part's measures to the sum's. If both list them in the same order, that is kept. Otherwise the
 * sum's are sorted by name, so that the result does not depend on which input came first.
 */
static bool match_events(const struct merger *merger, struct event *ours, struct event *theirs)
{
    uint32_t our_count = merger->sum->events.count, their_count = merger->part->events.count;
    bool agree = true, sorted = true;

    sort_events(ours, merger->sum);
    sort_events(theirs, merger->part);
    for (uint32_t i = 0; i < our_count || i < their_count; i++) {
        if (i == our_count || i == their_count || strcmp(ours[i].name, theirs[i].name) != 0) {
            bool only_ours = i == their_count || (i < our_count && compare_events(&ours[i], &theirs[i]) < 0);

            return fail_input(
                merger->error,
                "different units cannot be summed: only some inputs count the event '%s'; keep each apart",
                only_ours ? ours[i].name : theirs[i].name);
        }
        agree &= ours[i].index == theirs[i].index;
        sorted &= ours[i].index == i;
    }
    for (uint32_t i = 0; i < their_count; i++)
        merger->measures[theirs[i].index] = agree ? ours[i].index : i;
    return agree || sorted || reorder_events(merger->sum, ours) || fail_memory(merger->error);
}

static bool merge_events(struct merger *merger)
{
    struct profile *sum = merger->sum;
    const struct profile *part = merger->part;

    if (!part->events.count)
        return true;
    if (!sum->events.count)
        array_each (event, &part->events)
            if (!array_push(&sum->events, text_in_sum(merger, *event)))
                return fail_memory(merger->error);

    struct event *events = calloc((size_t)sum->events.count + part->events.count, sizeof *events);

    merger->measures = calloc(part->events.count, sizeof *merger->measures);

    bool matched = events && merger->measures ? match_events(merger, events, events + sum->events.count)
                                              : fail_memory(merger->error);

    free(events);
    return matched;
}

static bool add_member(struct profile *sum, const struct profile *run)
{
    return !run->whole || run->flags & PROFILE_DUMP || array_push(&sum->members, run->whole);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void launches_settle(struct profile *profile)
{
    uint32_t kept = 0;

    array_sort(&profile->launches, compare_ids);
    array_each (launch, &profile->launches)
        if (*launch && (!kept || profile->launches.at[kept - 1] != *launch))
            profile->launches.at[kept++] = *launch;
    profile->launches.count = kept == 1 ? 0 : kept;
    if (kept == 1)
        profile->launch = profile->launches.at[0];
}

/* Leaves every launch in the sum's list, for launches_settle(). */
static bool merge_launches(struct profile *sum, const struct profile *part)
{
    uint64_t lone[] = {sum->launch, part->launch};

    sum->launch = 0;
    return array_append(&sum->launches, lone, COUNT_OF(lone)) &&
           array_append(&sum->launches, part->launches.at, part->launches.count);
}

/* Merges the run ids, labels and flags of two profiles, neither of which is empty. */
static bool combine(const struct merger *merger)
{
    const uint32_t only_if_all = PROFILE_STACKS | PROFILE_DUMP | PROFILE_OUTERMOST_COSTS;
    struct profile *sum = merger->sum;
    const struct profile *part = merger->part;

    if (!add_member(sum, sum) || !add_member(sum, part))
        return false;
    sum->whole = 0;
    if (sum->label != text_in_sum(merger, part->label))
        sum->label = 0;
    if ((sum->flags ^ part->flags) & PROFILE_TIMED)
        profile_note(sum, "Only some of these runs sampled time, so times cover less than the counts do.");
    sum->flags = (sum->flags & part->flags) | ((sum->flags | part->flags) & ~only_if_all);
    return true;
}

static bool merge_description(const struct merger *merger, bool was_blank)
{
    struct profile *sum = merger->sum;
    const struct profile *part = merger->part;
    text_id program = text_in_sum(merger, part->program);

    if (program && program != sum->program)
        sum->program = sum->program ? profile_intern(sum, "(several programs)") : program;
    array_each (note, &part->notes)
        profile_note(sum, profile_text(part, *note));
    array_each (opcode, &part->declared_opcodes)
        profile_declare_opcode(sum, profile_text(part, *opcode));
    if (!array_append(&sum->members, part->members.at, part->members.count) || !merge_launches(sum, part))
        return false;
    if (!was_blank && !is_blank(part))
        return combine(merger);
    sum->flags |= part->flags;
    sum->label = sum->label ? sum->label : text_in_sum(merger, part->label);
    sum->whole = sum->whole ? sum->whole : part->whole;
    return true;
}

bool merge_header(struct merger *merger)
{
    bool was_blank = is_blank(merger->sum);

    if (!merge_unit(merger) || !merge_events(merger))
        return false;
    if (!profile_count_add(&merger->sum->runs, merger->part->runs))
        return fail_input(merger->error, "the number of runs overflows 64 bits");
    if (!merge_description(merger, was_blank))
        return fail_memory(merger->error);
    if (merger->sum->events.count) /* An empty run may have brought these. */
        merger->sum->flags &= ~(uint32_t)(PROFILE_TIMED | PROFILE_STACKS);
    return true;
}
