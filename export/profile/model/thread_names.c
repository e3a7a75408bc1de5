/* Makes threads' names unique, by adding "#2", "#3" and so on to those that repeat. */
#include "export/base/sink.h"
#include "export/base/sort.h"
#include "export/profile/model/index.h"

/* `last` holds, by text, the last number given to that name: 0 if no thread has it. It covers `known` texts.
 */
static text_id next_name(struct profile *profile, text_id name, uint32_t *last, uint32_t known)
{
    struct sink text = SINK_IN_MEMORY;
    text_id numbered;

    do {
        text.size = 0;
        sink_text(&text, profile_text(profile, name));
        sink_char(&text, '#');
        sink_u64(&text, ++last[name]);
        numbered = profile_intern_bytes(profile, text.bytes, text.size);
    } while (numbered && numbered < known && last[numbered]);
    if (sink_finish(&text))
        index_fail(profile);
    return numbered;
}

static uint64_t serial_of(uint32_t thread, const void *threads)
{
    return ((const struct profile_thread *)threads)[thread].serial;
}

/*
 * The first thread to have a name keeps it, even a name such as "vm#2". So all of those are recorded before
 * any new name is made up.
 */
static void rename_repeats(struct profile *profile, uint32_t *rows, uint32_t *last, uint32_t known)
{
    uint32_t count = profile->threads.count, repeats = 0;

    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    if (!sort_indexes(rows, count, serial_of, profile->threads.at))
        index_fail(profile);
    for (uint32_t i = 0; i < count; i++) {
        struct profile_thread *thread = &profile->threads.at[rows[i]];

        if (last[thread->name])
            rows[repeats++] = rows[i];
        last[thread->name] = 1;
        thread->serial = 0;
    }
    for (uint32_t i = 0; i < repeats; i++) {
        struct profile_thread *thread = &profile->threads.at[rows[i]];

        thread->name = next_name(profile, thread->name, last, known);
    }
}

void profile_name_threads(struct profile *profile)
{
    uint32_t known = index_text_count(profile), *last = calloc(known, sizeof *last);
    uint32_t *rows = calloc(profile->threads.count + 1UL, sizeof *rows);

    if (last && rows && index_of(profile)) {
        rename_repeats(profile, rows, last, known);
        lookup_free(&profile->index->finders[TABLE_THREADS].lookup);
        profile->index->finders[TABLE_THREADS] = (struct finder){0};
    } else {
        index_fail(profile);
    }
    free(last);
    free(rows);
}
