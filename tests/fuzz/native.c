/* Reads profile.iprof as it is, and again with its size and checksum put right, and uses what is accepted. */
#include "export/profile/native/native.h"
#include "export/command/analysis/overflow.h"
#include "export/command/interchange/writers.h"
#include "export/output/tables/views.h"
#include "export/output/tsv.h"
#include "export/profile/merge/merge.h"
#include "export/profile/native/coding.h"
#include "export/profile/totals.h"

static void must(bool holds)
{
    if (!holds)
        abort();
}

/* Whatever is written must read back, and then write the same. */
static void check_round_trip(const struct profile *profile)
{
    struct sink first = SINK_IN_MEMORY, second = SINK_IN_MEMORY;
    struct profile copy = {0};
    struct error error;

    native_write(profile, &first);
    must(native_read(&copy, first.bytes, first.size, &error));
    native_write(&copy, &second);
    must(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
    sink_finish(&first);
    sink_finish(&second);
    profile_free(&copy);
}

static void show_tables(const struct profile *profile)
{
    void (*const makers[])(const struct view *, struct table *) = {
        view_methods, view_blocks, view_helpers,  view_threads,   view_opcodes, view_edges,
        view_calls,   view_time,   view_timeline, view_exits,     view_reasons, view_links,
        view_stats,   view_lines,  view_files,    view_functions, view_tiers,   view_modules};
    struct sink out = SINK_IN_MEMORY;
    struct error error;
    struct view view;

    must(view_open(&view, profile, &error));
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        struct table table;

        makers[i](&view, &table);
        if (table_check(&table, &error))
            tsv_write(&table, true, &out);
        table_free(&table);
    }
    view_close(&view);
    sink_finish(&out);
}

static void export_all(const struct profile *profile)
{
    struct sink out = SINK_IN_MEMORY;
    struct export_data data;
    struct error error;
    bool estimate;

    if (export_data_open(&data, profile, strdup, &error)) {
        callgrind_write(&data, &out, &error);
        folded_write(&data, true, &out, &estimate, &error);
        pprof_write(&data, &out, &estimate, &error);
        traces_write(&data, 3, &out, &error);
        dot_write(&data, 3, &out, &error);
    }
    export_data_close(&data);
    sink_finish(&out);
}

static void use_each_unit(const struct profile *profile)
{
    struct unit_views units;
    struct error error;
    struct view view;

    must(view_open(&view, profile, &error) && unit_views_open(&units, &view, &error));
    for (uint32_t i = 0; i < units.count; i++) {
        show_tables(units.at[i].profile);
        export_all(units.at[i].profile);
    }
    unit_views_close(&units);
    view_close(&view);
}

static void use(const void *bytes, size_t size)
{
    struct profile profile = {0}, sum = {0};
    struct error error;

    if (!native_read(&profile, bytes, size, &error))
        return;
    if (totals_check(&profile, &error))
        use_each_unit(&profile);
    check_round_trip(&profile);
    must(profile_merge(&sum, &profile, &error));
    if (profile_merge(&sum, &profile, &error))
        check_round_trip(&sum);
    profile_free(&sum);
    profile_free(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    use(bytes, size);
    if (size < HEADER_BYTES + WORD_BYTES)
        return 0;

    uint8_t *sealed = malloc(size);

    must(sealed);
    memcpy(sealed, bytes, size);
    native_word_set(sealed + HEADER_BYTES - WORD_BYTES, size);
    native_word_set(sealed + size - WORD_BYTES, hash_bytes(sealed, size - WORD_BYTES, 0));
    use(sealed, size);
    free(sealed);
    return 0;
}
