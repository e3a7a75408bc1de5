#include "export/output/publish.h"

#include "export/store/control.h"
#include "export/store/keyed.h"
#include "export/store/profile.h"
#include "export/store/shard.h"
#include "export/store/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void in_out_folder(const struct store *store, char path[PATH_MAX], const char *name)
{
    snprintf(path, PATH_MAX, "%.*s/%.*s", PATH_MAX - NAME_MAX - 2, store->out, NAME_MAX, name);
}

/* The host's dumps, other processes' dumps and the final profile each have their own, since they may overlap.
 */
static void hidden_path(const struct store *store, char path[PATH_MAX], const char *purpose)
{
    char name[64];

    snprintf(name, sizeof name, ".%016" PRIx64 ".%s", store->header->run, purpose);
    in_out_folder(store, path, name);
}

/* Returns the first errno that says why a folder could not be made, or 0. */
static int make_parents(char *path)
{
    int problem = 0;

    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (!problem && access(path, F_OK) != 0 && mkdir(path, 0777) != 0 && errno != EEXIST)
            problem = errno;
        *slash = '/';
    }
    return problem;
}

/* Writes the profile under a hidden name, which it puts in `path`. */
static bool stage(const struct store *store, const struct profile *profile, char path[PATH_MAX],
                  struct error *error)
{
    hidden_path(store, path, !(profile->flags & PROFILE_DUMP) ? "run" : store_is_own(store) ? "dump" : "ctl");

    int problem = make_parents(path);

    if (problem)
        return fail_errno(error, problem, "cannot make %s", store->out);
    folder_remove(path);
    return folder_write(profile, path, store_is_own(store) ? FOLDER_ON_THIS_THREAD : FOLDER_IN_PARALLEL,
                        error);
}

/* rename() cannot replace a folder that holds anything. `name` is written first, for whoever takes over. */
static bool give_name(const struct store *store, const char *staged, unsigned number, char name[NAME_MAX + 1],
                      struct error *error)
{
    char program[sizeof store->header->program];
    int out = open(store->out, O_PATH | O_CLOEXEC), problem;

    for (char *at = store_text(program, store->header->program); *at; at++)
        if (*at == '/' || (unsigned char)*at < ' ' || *at == 0x7f || (at == program && *at == '.'))
            *at = '_';
    do {
        snprintf(name, NAME_MAX + 1, "%s.%d%s%.0u", program, store->header->pid, number ? "." : "", number);
        number++;
        problem = out < 0 || renameat(AT_FDCWD, staged, out, name) != 0 ? errno : 0;
    } while (problem == EEXIST || problem == ENOTEMPTY ||
             (problem == ENOTDIR && faccessat(out, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0));
    if (out >= 0)
        close(out);
    return !problem || fail_errno(error, problem, "cannot make %s/%s", store->out, name);
}

/* The link is made under the name that the folder was staged with. */
static void point_latest(const struct store *store, const char *staged, const char *name)
{
    int out = open(store->out, O_PATH | O_CLOEXEC);

    if (out < 0)
        return;
    unlink(staged);
    if (symlink(name, staged) == 0 && renameat(AT_FDCWD, staged, out, "latest") != 0)
        unlink(staged);
    close(out);
}

struct dump {
    const char *label;
    char *path;
    bool staged;
};

static bool stage_dump(struct store_snapshot *snapshot, void *context, struct error *error)
{
    struct dump *dump = context;
    struct profile phase = {0};

    if (!snapshot_period_profile(&phase, snapshot,
                                 snapshot->adjustments.has_phase ? PERIOD_PHASE : PERIOD_RUN, NULL, error))
        return false;
    phase.flags |= PROFILE_DUMP;
    phase.label = profile_intern(&phase, dump->label);
    dump->staged = stage(snapshot->store, &phase, dump->path, error);
    profile_free(&phase);
    return dump->staged;
}

/* The folder is written before the phase ends, and named after, so a failure leaves the counts to the next
 * dump. */
bool publish_dump(struct store *store, const char *label, char path[PATH_MAX], struct error *error)
{
    struct dump dump = {label, path, false};
    char name[NAME_MAX + 1];

    if (!store_control(store, CONTROL_DUMP, stage_dump, &dump, error) ||
        !give_name(store, path, ++store->header->dumps, name, error)) {
        if (dump.staged)
            folder_remove(path);
        return false;
    }
    if (!store->header->shut_down) /* Otherwise the final profile may be there already. */
        point_latest(store, path, name);
    in_out_folder(store, path, name);
    return true;
}

static bool is_empty(const struct profile *profile)
{
    bool empty = !profile->calls.count && !array_any(stat, &profile->stats, stat->count);

    array_each (thread, &profile->threads)
        empty &= !thread->block_runs && !thread->helper_calls && !thread->counts.count && !thread->pooled;
    return empty;
}

/* A quick answer for the child that only calls exec(), which spares reading all that it inherited. */
static bool has_counted_nothing(struct store *store)
{
    const struct store_header *header = store->header;
    struct thread_counts counts = {0};
    bool nothing = !header->commit;

    for (uint32_t slot = 0; nothing && slot < MIN(header->slot_count, store->geometry.slot_limit); slot++) {
        const struct store_slot *owner = area_item(&store->areas[AREA_SLOTS], struct store_slot, slot);

        nothing = owner && (owner->owner == SERIAL_FREE || shard_read(store, slot, &counts));
    }
    array_each (entry, &counts.entries)
        nothing &= TAG_KIND(entry->tag) > KEYED_INDIRECT_CALLS;
    thread_counts_free(&counts);
    return nothing;
}

static bool stage_run(struct store *store, char path[PATH_MAX], struct error *error)
{
    struct store_header *header = store->header;
    struct profile profile = {0};
    bool ok = store_profile(&profile, store, NULL, error) && timeline_add(&profile, store, error);

    header->export_flags = profile.flags |= header->shut_down ? 0 : PROFILE_ABNORMAL;
    if (ok && !header->registered && is_empty(&profile))
        header->export_stage = EXPORT_DONE;
    else if (ok && (ok = stage(store, &profile, path, error)))
        header->export_stage = EXPORT_STAGED;
    profile_free(&profile);
    return ok;
}

static bool is_folder(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool publish_run(struct store *store, char path[PATH_MAX], struct error *error)
{
    struct store_header *header = store->header;
    char name[sizeof header->folder];

    if (!header->shut_down) { /* It may have died in the middle of a dump. */
        hidden_path(store, path, "dump");
        folder_remove(path);
    }
    if (header->export_stage == EXPORT_NOT_BEGUN && !header->registered && has_counted_nothing(store))
        header->export_stage = EXPORT_DONE;
    if (header->export_stage == EXPORT_NOT_BEGUN && !stage_run(store, path, error))
        return false;
    if (header->export_stage == EXPORT_STAGED) {
        hidden_path(store, path, "run");
        if (is_folder(path) && !give_name(store, path, 0, header->folder, error)) {
            header->export_stage = EXPORT_NOT_BEGUN;
            folder_remove(path);
            return false;
        }
        point_latest(store, path, store_text(name, header->folder));
        header->export_stage = EXPORT_DONE;
    }
    *path = 0;
    if (*header->folder)
        in_out_folder(store, path, store_text(name, header->folder));
    return true;
}
