#include "export/store/publish.h"

#include "export/store/account.h"
#include "export/store/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void in_out_folder(const struct store *store, char path[PATH_MAX], const char *name)
{
    snprintf(path, PATH_MAX, "%.*s/%.*s", PATH_MAX - NAME_MAX - 2, store->out, NAME_MAX, name);
}

/* The host, outsiders that dump in turn, and whoever writes the final profile each have their own. */
static void hidden_path(const struct store *store, char path[PATH_MAX], const char *purpose)
{
    char name[64];

    snprintf(name, sizeof name, ".%016" PRIx64 ".%s", store->header->run, purpose);
    in_out_folder(store, path, name);
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0777); /* If this fails, so does the folder within it, which is reported. */
        *slash = '/';
    }
}

bool publish_stage(const struct store *store, const struct profile *profile, char path[PATH_MAX],
                   struct error *error)
{
    hidden_path(store, path, !(profile->flags & PROFILE_DUMP) ? "run" : store->shards ? "dump" : "ctl");
    make_parents(path);
    folder_remove(path);
    return folder_write(profile, path, error);
}

/* rename() cannot replace a folder that holds anything. `name` is written first, for whoever takes over. */
static bool give_name(const struct store *store, const char *staged, unsigned number, char name[NAME_MAX + 1],
                      struct error *error)
{
    char program[sizeof store->header->program], path[PATH_MAX];

    for (char *at = store_text(program, store->header->program); *at; at++)
        if (*at == '/' || (unsigned char)*at < ' ' || *at == 0x7f || (at == program && *at == '.'))
            *at = '_';
    for (;; number++) {
        snprintf(name, NAME_MAX + 1, "%s.%d%s%.0u", program, store->header->pid, number ? "." : "", number);
        in_out_folder(store, path, name);
        if (rename(staged, path) == 0)
            return true;
        if (errno != EEXIST && errno != ENOTEMPTY && errno != ENOTDIR)
            return fail_errno(error, errno, "cannot make %s", path);
    }
}

static void point_latest(const struct store *store, const char *name, const char *purpose)
{
    char link[PATH_MAX], latest[PATH_MAX];

    hidden_path(store, link, purpose);
    in_out_folder(store, latest, "latest");
    unlink(link);
    if (symlink(name, link) == 0 && rename(link, latest) != 0)
        unlink(link);
}

bool publish_dump(const struct store *store, char path[PATH_MAX], struct error *error)
{
    char name[NAME_MAX + 1];

    if (!give_name(store, path, ++store->header->dumps, name, error)) {
        folder_remove(path);
        return false;
    }
    if (!store->header->shut_down) /* The whole may have overtaken it. */
        point_latest(store, name, store->shards ? "dump" : "ctl");
    in_out_folder(store, path, name);
    return true;
}

static bool is_empty(const struct profile *profile)
{
    bool empty = !profile->calls.count;

    array_each (thread, &profile->threads)
        empty &= !thread->block_runs && !thread->helper_calls && !thread->cells.count;
    return empty;
}

/* A quick answer for the child that only execs, which spares building its whole profile. */
static bool is_untouched(struct store *store)
{
    const struct store_header *header = store->header;
    struct ledger now = {0};
    bool untouched = !header->state && header->log_bytes[0] == header->inherited_log_bytes;

    for (uint32_t slot = 0; untouched && slot < header->slot_count && slot < store->shape.slot_limit; slot++)
        untouched = store_read_slot(store, slot, &now);
    array_each (row, &now.rows)
        array_each (entry, &row->entries)
            untouched &= entry->kind != ENTRY_COUNTER;
    ledger_clear(&now);
    return untouched;
}

static bool stage_run(struct store *store, char path[PATH_MAX], uint32_t *flags, struct error *error)
{
    struct store_header *header = store->header;
    struct profile profile = {0};
    bool ok = store_profile(&profile, store, NULL, error) && timeline_add(&profile, store, error);

    store_forget(store);
    *flags = profile.flags |= header->shut_down ? 0 : PROFILE_ABNORMAL;
    if (!header->shut_down && header->planned)
        profile_note(&profile,
                     "planned counts may be off by one unfinished pass on each thread that was stopped");
    if (ok && header->forked && is_empty(&profile))
        header->export_stage = EXPORT_DONE;
    else if (ok && (ok = publish_stage(store, &profile, path, error)))
        header->export_stage = EXPORT_STAGED;
    profile_free(&profile);
    return ok;
}

bool publish_run(struct store *store, char path[PATH_MAX], uint32_t *flags, struct error *error)
{
    struct store_header *header = store->header;
    char name[sizeof header->folder];

    *flags = 0;
    if (!header->shut_down) { /* It may have died in the middle of a dump. */
        hidden_path(store, path, "dump");
        folder_remove(path);
    }
    if (header->export_stage == EXPORT_NOT_BEGUN && header->forked && is_untouched(store))
        header->export_stage = EXPORT_DONE;
    if (header->export_stage == EXPORT_NOT_BEGUN && !stage_run(store, path, flags, error))
        return false;
    if (header->export_stage == EXPORT_STAGED) {
        hidden_path(store, path, "run");
        if (access(path, F_OK) == 0 && !give_name(store, path, 0, header->folder, error)) {
            header->export_stage = EXPORT_NOT_BEGUN;
            folder_remove(path);
            return false;
        }
        point_latest(store, store_text(name, header->folder), "run");
        header->export_stage = EXPORT_DONE;
    }
    *path = 0;
    if (*header->folder)
        in_out_folder(store, path, store_text(name, header->folder));
    return true;
}
