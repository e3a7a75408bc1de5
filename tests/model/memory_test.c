/* Fails each allocation in turn. */
#include "export/command/analysis/overflow.h"
#include "export/profile/merge/merge.h"
#include "export/profile/native/native.h"
#include "export/profile/totals.h"
#include "tests/support/allocation.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

#include <errno.h>

/* Reads, sums and writes. Returns an errno. */
static int sum_files(const struct sink files[2], struct sink *out)
{
    struct profile sum = {0}, part = {0};
    struct error error = {0};
    bool summed = true;

    for (int i = 0; summed && i < 2; i++) {
        summed =
            native_read(&part, files[i].bytes, files[i].size, &error) && profile_merge(&sum, &part, &error);
        profile_free(&part);
    }
    summed = summed && totals_check(&sum, &error);
    if (summed)
        native_write(&sum, out);
    profile_free(&sum);
    assert_true(summed || error.code == ENOMEM);
    return summed ? out->error : error.code;
}

static void fail_each_allocation(void build(struct profile *, uint64_t, uint32_t))
{
    struct sink files[2], expected = SINK_IN_MEMORY;
    long failures = 0;

    for (uint64_t i = 0; i < 2; i++) {
        struct profile profile = {0};

        build(&profile, i, 60);
        files[i] = profile_bytes(&profile);
        profile_free(&profile);
    }
    assert_int_equal(sum_files(files, &expected), 0);
    for (long nth = 0, more = true; more; nth++) {
        struct sink out = SINK_IN_MEMORY;

        allocation_fail_after(nth);

        int code = sum_files(files, &out);

        more = allocation_failed();
        failures += code != 0;
        assert_true(code || (out.size == expected.size && memcmp(out.bytes, expected.bytes, out.size) == 0));
        sink_finish(&out);
    }
    assert_true(failures > 50);
    sink_finish(&files[0]);
    sink_finish(&files[1]);
    sink_finish(&expected);
}

static void test_no_memory_is_an_error_and_never_a_wrong_file(void **state)
{
    fail_each_allocation(random_profile);
    fail_each_allocation(random_callgrind_profile);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_no_memory_is_an_error_and_never_a_wrong_file)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
