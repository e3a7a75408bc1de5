/* Properties of tables, on seeded random profiles. */
#include "export/command/compare/diff.h"
#include "export/output/tables/numbers.h"
#include "export/output/tables/shorten.h"
#include "export/output/tables/views.h"
#include "export/output/tsv.h"
#include "export/profile/native/native.h"
#include "export/profile/select.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

enum {
    SEEDS = 60,
    SIZE = 30
};

typedef void table_maker(const struct view *, struct table *);

static table_maker *const makers[] = {view_methods, view_blocks, view_helpers,  view_threads,
                                      view_opcodes, view_edges,  view_timeline, view_opcodes_per_method,
                                      view_calls,   view_time};

static void make(const struct profile *profile, table_maker *maker, struct table *table)
{
    struct error error;
    struct view view;

    assert_true(view_open(&view, profile, &error));
    maker(&view, table);
    assert_true(table_check(table, &error));
    view_close(&view);
}

static cost sum_of(const struct profile *profile, table_maker *maker, const char *name)
{
    struct table table;

    make(profile, maker, &table);
    assert_non_null(table_column(&table, name));

    cost sum = table_sum(&table, table_column(&table, name));

    table_free(&table);
    return sum;
}

static struct sink tsv_of(const struct profile *profile, table_maker *maker)
{
    struct sink out = SINK_IN_MEMORY;
    struct table table;

    make(profile, maker, &table);
    tsv_write(&table, true, &out);
    sink_char(&out, '\0');
    table_free(&table);
    return out;
}

static void sorting_is_stable_for_any_values(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct table table;

        table_init(&table, random_below(&seed, 300));

        struct column *column = table_add_column(&table, "n", COLUMN_COUNT, 0);
        uint32_t shift = random_below(&seed, 57);

        for (uint32_t row = 0; row < table.row_count; row++) {
            cost value = ((cost)random_below(&seed, 200) << shift) + random_below(&seed, 3);

            column_add(column, row, round % 2 && random_below(&seed, 2) ? -value : value);
        }
        table_sort(&table, column);
        assert_true(table_sum(&table, column) == column->total);
        for (uint32_t i = 1; i < table.row_count; i++) {
            uint32_t a = table.order.at[i - 1], b = table.order.at[i];

            assert_true(column_number(column, a) > column_number(column, b) ||
                        (column_number(column, a) == column_number(column, b) && a < b));
        }
        table_free(&table);
    }
}

static void a_sum_past_64_bits_is_refused(void **state)
{
    struct table table;
    struct error error;

    (void)state;
    table_init(&table, 1);
    column_add(table_add_column(&table, "calls", COLUMN_COUNT, 0), 0, UINT64_MAX);
    assert_true(table_check(&table, &error));
    column_add(table_column(&table, "calls"), 0, 1);
    assert_false(table_check(&table, &error));
    assert_non_null(strstr(error.text, "'calls'"));
    table_free(&table);
}

/* Storing a profile puts its rows in another order. */
static void the_order_of_the_models_rows_does_not_show(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct profile profile = {0}, stored = {0};
        struct error error;

        (seed % 4 ? random_profile : random_callgrind_profile)(&profile, seed, SIZE);

        struct sink bytes = profile_bytes(&profile);

        assert_true(native_read(&stored, bytes.bytes, bytes.size, &error));
        for (size_t i = 0; i < COUNT_OF(makers); i++) {
            struct sink before = tsv_of(&profile, makers[i]), after = tsv_of(&stored, makers[i]);

            assert_string_equal(before.bytes, after.bytes);
            sink_finish(&before);
            sink_finish(&after);
        }
        profile_free(&profile);
        profile_free(&stored);
        sink_finish(&bytes);
    }
}

/* One instruction at a time: it ran unless an exit came before it. */
static cost executed(const struct profile *profile, bool with_opcodes)
{
    cost sum = 0;

    for (uint32_t index = 0; index < profile->blocks.count; index++) {
        const struct profile_block *block = &profile->blocks.at[index];

        for (uint32_t i = 0; i < (with_opcodes ? block->opcodes.count : block->instructions); i++) {
            sum += block->runs;
            array_each (exit, &profile->exits)
                sum -= exit->block == index && exit->executed <= i ? exit->taken : 0;
        }
    }
    return sum;
}

static void every_table_accounts_for_the_same_work(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct profile profile = {0};
        cost cpu_ns = 0;

        random_profile(&profile, seed, SIZE);
        profile.flags |= PROFILE_TIMED;
        array_each (time, &profile.times)
            cpu_ns += time->cpu_ns;
        assert_int_equal(sum_of(&profile, view_methods, "instructions"), executed(&profile, false));
        assert_int_equal(sum_of(&profile, view_blocks, "instructions"), executed(&profile, false));
        assert_int_equal(sum_of(&profile, view_opcodes, "instructions"), executed(&profile, true));
        assert_int_equal(sum_of(&profile, view_opcodes_per_method, "instructions"), executed(&profile, true));
        assert_int_equal(sum_of(&profile, view_helpers, "calls"),
                         sum_of(&profile, view_methods, "helper_calls"));
        assert_int_equal(sum_of(&profile, view_time, "cpu_ns"), cpu_ns);
        profile_free(&profile);
    }
}

static void a_threads_methods_add_up_to_its_total(void **state)
{
    int checked = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct profile profile = {0};

        random_profile(&profile, seed, SIZE);

        bool *kept = calloc(profile.threads.count, sizeof *kept);
        const struct profile_thread *thread = &profile.threads.at[seed % profile.threads.count];

        kept[thread - profile.threads.at] = true;
        select_threads(&profile, kept);
        if (!thread->pooled) {
            assert_int_equal(sum_of(&profile, view_methods, "instructions"), thread->instructions);
            assert_int_equal(sum_of(&profile, view_helpers, "calls"), thread->helper_calls);
            checked++;
        }
        free(kept);
        profile_free(&profile);
    }
    assert_true(checked > SEEDS / 4);
}

static void a_diff_holds_each_side_once(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct profile old = {0}, new = {0};
        struct table before, after, diff, same;

        random_profile(&old, seed, SIZE);
        random_profile(&new, seed + 1, SIZE);
        make(&old, makers[seed % 6], &before);
        make(&new, makers[seed % 6], &after);
        diff_tables(&diff, &before, &after, (struct launches){{1, 1}});
        assert_int_equal(table_sum(&diff, table_column(&diff, "old")), table_sum(&before, before.main));
        assert_int_equal(table_sum(&diff, table_column(&diff, "new")), table_sum(&after, after.main));
        diff_tables(&same, &before, &before, (struct launches){{1, 1}});
        assert_int_equal(same.order.count, before.order.count);
        assert_true(!same.order.count || !column_number(same.main, same.order.at[0]));
        table_free(&same);
        table_free(&diff);
        table_free(&before);
        table_free(&after);
        profile_free(&old);
        profile_free(&new);
    }
}

static void numbers_read_well(void **state)
{
    char text[NUMBER_TEXT_BYTES];

    (void)state;
    assert_string_equal(number_count(text, 0), "0");
    assert_string_equal(number_count(text, -999), "-999");
    assert_string_equal(number_count(text, UINT64_MAX), "18,446,744,073,709,551,615");
    assert_string_equal(number_duration(text, 999), "999 ns");
    assert_string_equal(number_duration(text, 1235000), "1.24 ms");
    assert_string_equal(number_duration(text, 3600000000000), "3,600.00 s");
    assert_string_equal(number_share(text, 1, 2000), "0.1%");
    assert_string_equal(number_share(text, 1, 0), "");
}

static void assert_shortened(const char *name, size_t most, const char *expected)
{
    struct sink out = SINK_IN_MEMORY;

    shorten_name(&out, name, most, "..");
    assert_string_equal(out.bytes, expected);
    sink_finish(&out);
}

static void long_names_keep_their_own_part(void **state)
{
    const char *name = "std::map<int, std::pair<int, int> >::find(int const&) (libfoo)";

    (void)state;
    assert_shortened(name, 80, name);
    assert_shortened(name, 40, "std::map<..>::find(int const&) (libfoo)");
    assert_shortened(name, 32, "std::map<..>::find(..) (libfoo)");
    assert_shortened(name, 26, "std::m..:find(..) (libfoo)");
    assert_shortened("Größenänderung.<clinit>", 14, "Grö...<clinit>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_is_stable_for_any_values),
        cmocka_unit_test(a_sum_past_64_bits_is_refused),
        cmocka_unit_test(the_order_of_the_models_rows_does_not_show),
        cmocka_unit_test(every_table_accounts_for_the_same_work),
        cmocka_unit_test(a_threads_methods_add_up_to_its_total),
        cmocka_unit_test(a_diff_holds_each_side_once),
        cmocka_unit_test(numbers_read_well),
        cmocka_unit_test(long_names_keep_their_own_part),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
