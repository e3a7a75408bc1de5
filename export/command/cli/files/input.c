/*
 * Reads and sums the inputs. Several threads parse inputs in parallel, and take turns to add them to the sum
 * in the order given.
 */
#include "export/command/cli/files/input.h"

#include "export/base/clock.h"
#include "export/base/lookup.h"
#include "export/command/analysis/caveats.h"
#include "export/command/analysis/overflow.h"
#include "export/command/cli/cli.h"
#include "export/command/cli/files/sources.h"
#include "export/profile/emulated/emulated.h"
#include "export/profile/merge/merge.h"
#include "export/profile/totals.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_READERS = 4, /* Adding is a quarter of the work or more, so further ones would only wait. */
    PROGRESS_DELAY_MS = 500,
    PROGRESS_STEP_MS = 100,
    KEPT_HEAP_BYTES = 1 << 30,
    LARGEST_HEAP_BLOCK = 32 << 20
};

/*
 * A dump, or a sum found in a folder of runs. It is added last, and only if the other inputs do not hold its
 * counts already.
 */
struct postponed {
    const struct source *source;
    uint32_t member_count;
    struct profile *kept; /* If it cannot be read again. */
};

struct loader {
    struct series series;
    struct sources sources;
    uint32_t added;
    ARRAY(struct postponed) postponed;
    ARRAY(uint64_t) wholes; /* Of the runs in the sum. */
    struct lookup whole_lookup;

    atomic_uint next; /* The next input to read. */
    uint32_t turn;    /* The next input to add. The thread that read it may use the fields above. */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;

    int64_t progress_due_ms;
    bool progress_shown;
};

struct file_identity {
    dev_t device;
    ino_t inode;
    struct timespec modified;
};

static ARRAY(struct file_identity) files_read;
static bool lines_skipped;

void input_skip_lines(void)
{
    lines_skipped = true;
}

static int64_t now_ms(void)
{
    return (int64_t)(clock_ns(CLOCK_MONOTONIC) / NS_PER_MS);
}

static void show_progress(struct loader *loader)
{
    if (now_ms() < loader->progress_due_ms)
        return;
    fprintf(stderr, "\riprof: read %" PRIu32 " of %" PRIu32 " profiles", loader->turn + 1,
            loader->sources.list.count);
    loader->progress_due_ms = now_ms() + PROGRESS_STEP_MS;
    loader->progress_shown = true;
}

static void hide_progress(struct loader *loader)
{
    if (loader->progress_shown)
        fputs("\r\033[K", stderr);
    loader->progress_shown = false;
}

/* A profile's `whole` is random, so it serves as its own hash. */
static bool has_whole(const struct loader *loader, uint64_t whole)
{
    return lookup_find(&loader->whole_lookup, whole >> 1, i, loader->wholes.at[i] == whole) != NONE;
}

static void add_whole(struct loader *loader, uint64_t whole)
{
    if (whole && !has_whole(loader, whole))
        cli_need(array_push(&loader->wholes, whole) &&
                 lookup_add(&loader->whole_lookup, whole >> 1, loader->wholes.count - 1));
}

/* Adds `part` to the sum. The caller still frees `part`. */
static void add(struct loader *loader, const struct source *source, struct profile *part)
{
    struct error error;

    if (!(part->flags & PROFILE_DUMP))
        add_whole(loader, part->whole);
    array_each (member, &part->members)
        add_whole(loader, *member);
    if (!loader->added++) {
        *loader->series.sum = *part;
        *part = (struct profile){0};
    } else if (!series_add(&loader->series, part, &error)) {
        hide_progress(loader);
        cli_die("%s: %s", source->name, error.text);
    }
}

static void postpone(struct loader *loader, const struct source *source, struct profile *part)
{
    struct postponed input = {source, part->members.count, source->once ? malloc(sizeof *part) : NULL};

    cli_need((input.kept || !source->once) && array_push(&loader->postponed, input));
    if (input.kept) {
        *input.kept = *part;
        *part = (struct profile){0};
    }
}

static void refuse(struct loader *loader, const struct source *source, const struct error *error)
{
    hide_progress(loader);
    if (error->code == ENOMEM) /* No fault of the input's, so never skipped. */
        cli_die("%s: %s", source->name, error->text);
    sources_refuse(&loader->sources, source->name, error->text);
}

static void take(struct loader *loader, const struct source *source, struct profile *part)
{
    bool may_repeat = part->flags & PROFILE_DUMP || (source->found && part->members.count);

    if (may_repeat && loader->sources.list.count > 1)
        postpone(loader, source, part);
    else
        add(loader, source, part);
    show_progress(loader);
}

static void *read_inputs(void *argument)
{
    struct loader *loader = argument;
    struct sink buffer = SINK_IN_MEMORY;

    for (uint32_t index; (index = loader->next++) < loader->sources.list.count;) {
        const struct source *source = &loader->sources.list.at[index];
        struct profile part = {0};
        struct error error;
        bool is_sound = source_read(&part, &loader->sources, source, &buffer, &error);

        pthread_mutex_lock(&loader->lock);
        while (loader->turn != index)
            pthread_cond_wait(&loader->turn_passed, &loader->lock);
        if (is_sound)
            take(loader, source, &part);
        else
            refuse(loader, source, &error);
        loader->turn++;
        pthread_mutex_unlock(&loader->lock);
        pthread_cond_broadcast(&loader->turn_passed);
        profile_free(&part);
    }
    sink_finish(&buffer);
    return NULL;
}

static void read_in_parallel(struct loader *loader)
{
    pthread_t threads[MOST_READERS - 1];
    uint32_t count = 0;
    cpu_set_t cpus;
    uint32_t cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : (uint32_t)CPU_COUNT(&cpus);

    /* Otherwise each input's memory goes back to the kernel, and the next one faults it in again. */
    if (loader->sources.list.count > MOST_READERS) {
        mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
        mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    }
    while (count < COUNT_OF(threads) && count + 1 < cpu_count && count + 1 < loader->sources.list.count &&
           pthread_create(&threads[count], NULL, read_inputs, loader) == 0)
        count++;
    read_inputs(loader);
    while (count)
        pthread_join(threads[--count], NULL);
    hide_progress(loader);
}

static bool is_counted(const struct loader *loader, const struct source *source, const struct profile *part)
{
    uint32_t counted = 0;

    if (part->flags & PROFILE_DUMP)
        return has_whole(loader, part->whole);
    array_each (member, &part->members)
        counted += has_whole(loader, *member);
    if (counted && counted != part->runs)
        cli_die("%s: is a sum, and %" PRIu32 " of its %" PRIu64
                " runs are also among the inputs; name the ones to count",
                source->name, counted, part->runs);
    return counted;
}

/* Larger sums first, since they may hold smaller ones; dumps last. */
static int compare_postponed(const void *first, const void *second)
{
    const struct postponed *a = first, *b = second;

    return a->member_count != b->member_count ? COMPARE(b->member_count, a->member_count)
                                              : COMPARE(a->source, b->source);
}

static void add_postponed(struct loader *loader)
{
    struct sink buffer = SINK_IN_MEMORY;

    array_sort(&loader->postponed, compare_postponed);
    array_each (input, &loader->postponed) {
        struct profile part = input->kept ? *input->kept : (struct profile){0};
        struct error error;

        if (!input->kept && !source_read(&part, &loader->sources, input->source, &buffer, &error))
            refuse(loader, input->source, &error);
        else if (!is_counted(loader, input->source, &part))
            add(loader, input->source, &part);
        profile_free(&part);
        free(input->kept);
    }
    sink_finish(&buffer);
}

void input_load(struct profile *sum, char *const *operands, int count, bool skip_bad)
{
    struct loader loader = {.series.sum = sum,
                            .sources = {.skip_bad = skip_bad, .skip_lines = lines_skipped},
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .turn_passed = PTHREAD_COND_INITIALIZER,
                            .progress_due_ms =
                                isatty(STDERR_FILENO) ? now_ms() + PROGRESS_DELAY_MS : INT64_MAX};
    struct error error;

    sources_find(&loader.sources, operands, count);
    read_in_parallel(&loader);
    add_postponed(&loader);
    cli_need(series_end(&loader.series));
    cli_need(loader.added < 2 || emulated_cut_blocks(sum));
    if (!loader.added)
        cli_die("there is no profile to read among the inputs; name at least one sound one");
    if (!totals_check(sum, &error))
        cli_die("%s", error.text);
    array_each (source, &loader.sources.list)
        cli_need(
            array_push(&files_read, (struct file_identity){source->device, source->inode, source->modified}));
    sources_free(&loader.sources);
    array_free(&loader.postponed);
    array_free(&loader.wholes);
    lookup_free(&loader.whole_lookup);
}

bool input_was_read(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 &&
           array_any(file, &files_read, file->device == status.st_dev && file->inode == status.st_ino);
}

bool input_is_older(struct timespec time)
{
    array_each (file, &files_read) {
        int order = file->modified.tv_sec != time.tv_sec ? COMPARE(file->modified.tv_sec, time.tv_sec)
                                                         : COMPARE(file->modified.tv_nsec, time.tv_nsec);

        if (file->modified.tv_sec && order < 0)
            return true;
    }
    return false;
}

void input_warn(const struct profile *profile)
{
    struct caveats caveats = {0};

    caveats_list(&caveats, profile);
    cli_need(!caveats.out_of_memory);
    array_each (line, &caveats.lines)
        cli_say("%s", *line);
    caveats_free(&caveats);
}
