#include "export/store/profile.h"

#include "export/profile/emulated/emulated.h"
#include "export/store/keyed.h"

#include <stdio.h>

static void note_loss(struct profile *profile, const char *why)
{
    profile->flags |= PROFILE_INCOMPLETE;
    profile_note(profile, why);
}

static void note_rejected_call(struct profile *profile, const _Atomic char stored[CALL_NAME_BYTES])
{
    char call[CALL_NAME_BYTES] = "", note[sizeof call + sizeof REJECTED_CALL_TEXT];

    for (size_t i = 0; i < sizeof call - 1; i++)
        if (!(call[i] = stored[i]))
            break;
    snprintf(note, sizeof note, "%s%s", call, REJECTED_CALL_TEXT);
    if (*call)
        note_loss(profile, note);
}

static bool remark_applies(const struct store_snapshot *snapshot, const struct log_record *remark)
{
    return !remark->a ||
           raw_counts_total(&snapshot->now, remark->a) != raw_counts_total(&snapshot->now, remark->b);
}

static void note_losses(struct profile *profile, const struct store_snapshot *snapshot)
{
    const struct store_header *header = snapshot->store->header;

    for (enum loss loss = 0; loss < LOSS_COUNT; loss++)
        if (header->losses & 1U << loss)
            note_loss(profile, loss_text(loss));
    for (int i = 0; i < MOST_REJECTED_CALLS; i++)
        note_rejected_call(profile, header->rejected[i]);
    array_each (remark, &snapshot->catalog.remarks)
        if (remark_applies(snapshot, catalog_record(&snapshot->catalog, *remark)))
            note_loss(profile, catalog_text(&snapshot->catalog, *remark));
}

static void name_threads(struct profile *profile, bool atomic)
{
    if (atomic) /* This mode always has its one row. */
        profile_add_thread(profile, 0, SERIAL_SPARE);
    array_each (thread, &profile->threads) {
        if (thread->serial == SERIAL_OTHERS)
            thread->name = profile_intern(profile, "(others)");
        if (thread->serial == SERIAL_SPARE)
            thread->name = profile_intern(profile, atomic ? "(all)" : "(unattached)");
        if (thread->serial == SERIAL_SPARE && !atomic)
            note_loss(profile,
                      "code ran on threads that were not attached, which share counters and can lose counts");
    }
    profile_name_threads(profile);
}

static void describe_run(struct profile *profile, const struct store_snapshot *snapshot)
{
    const struct store_header *header = snapshot->store->header;
    char text[sizeof header->program];

    profile->program = profile_intern(profile, store_text(text, header->program));

    profile->runs = 1;
    profile->launch = header->launch | 1;
    profile->whole = hash_bytes(&snapshot->adjustments.zeroings, sizeof(uint64_t), header->run) | 1;
    profile->flags |=
        (header->settings.time ? PROFILE_TIMED : 0) | (header->settings.calls ? PROFILE_STACKS : 0);
    profile->flags |= header->first_generation ? PROFILE_MIDWAY : 0; /* A forked child. */
    note_losses(profile, snapshot);
    name_threads(profile, header->settings.atomic);
}

bool snapshot_counts_profile(struct profile *profile, struct store_snapshot *snapshot,
                             const struct raw_counts *counts, struct build_options options,
                             struct error *error)
{
    const struct store_header *header = snapshot->store->header;
    char unit[sizeof header->unit];

    profile->unit = profile_intern(profile, store_text(unit, header->unit));
    options.first_generation = header->first_generation;

    bool ok = build_profile(profile, &snapshot->catalog, counts, &options, error);

    ok = ok && (emulated_cut_blocks(profile) || fail_memory(error));
    if (ok) {
        describe_run(profile, snapshot);
        ok = keyed_add_root_frames(profile, error) && (!profile->out_of_memory || fail_memory(error));
    }
    if (!ok)
        profile_free(profile);
    return ok;
}

static bool leaves_out_counts(const struct period *period)
{
    return array_any(thread, &period->adjustment.threads, keyed_of_kind(thread, PLAIN_COUNTER).count);
}

bool snapshot_period_profile(struct profile *profile, struct store_snapshot *snapshot, enum period_kind kind,
                             struct thread_counts *counts_by_id, struct error *error)
{
    const struct adjustments *adjustments = &snapshot->adjustments;
    const struct period *period = &adjustments->periods[kind];
    struct build_options options = {.scope =
                                        kind == PERIOD_RUN && !adjustments->zeroings ? SCOPE_ALL : SCOPE_LIVE,
                                    .unsettled_start = period->unsettled,
                                    .unsettled_end = snapshot->unsettled && !adjustments->paused,
                                    .counts_by_id = counts_by_id};
    struct raw_counts sum = {0};

    if (!adjustments->paused && !period->adjustment.threads.count)
        return snapshot_counts_profile(profile, snapshot, &snapshot->now, options, error);

    bool ok = raw_counts_add(&sum, &period->adjustment, 1) &&
              raw_counts_add(&sum, &snapshot->now, !adjustments->paused);

    ok = ok ? snapshot_counts_profile(profile, snapshot, &sum, options, error) : fail_memory(error);
    if (ok && leaves_out_counts(period))
        profile->flags |= PROFILE_MIDWAY;
    raw_counts_clear(&sum);
    return ok;
}

bool store_profile(struct profile *profile, struct store *store, struct thread_counts *counts_by_id,
                   struct error *error)
{
    struct store_snapshot snapshot = {.store = store};
    bool ok = snapshot_take(&snapshot, error);

    snapshot_unpin(&snapshot);
    ok = ok && snapshot_period_profile(profile, &snapshot, PERIOD_RUN, counts_by_id, error);
    snapshot_free(&snapshot);
    return ok;
}
