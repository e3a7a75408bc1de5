/* The values that settings take. */
#include "export/base/settings.h"
#include "tests/support/test.h"

#include <iprof/control.h>

#include <glob.h>

static uint64_t interval_ms(const char *value)
{
    struct settings settings = {0};
    struct error error;

    assert_true(settings_set(&settings, "IPROF_INTERVAL", value, &error));
    return settings.interval_ms;
}

static void an_interval_is_read_in_its_unit(void **state)
{
    (void)state;
    assert_int_equal(interval_ms("100ms"), 100);
    assert_int_equal(interval_ms(" 2.5 S\r"), 2500);
    assert_int_equal(interval_ms("2m"), 120000);
    assert_int_equal(interval_ms("0.5min"), 30000);
    assert_int_equal(interval_ms("off"), 0);
}

static void a_run_is_named_after_the_program_without_its_folders(void **state)
{
    glob_t found;

    (void)state;
    iprof_configure("IPROF", "1");
    iprof_set_program("../some/folder/guest");
    iprof_block_enter(iprof_block_register(iprof_method_register("work"), 1));
    iprof_shutdown();
    assert_int_equal(glob("iprof-out/guest.*/profile.iprof", 0, NULL, &found), 0);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interval_is_read_in_its_unit),
        cmocka_unit_test(a_run_is_named_after_the_program_without_its_folders)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
