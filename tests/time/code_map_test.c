/* The code map against an array with an id for every byte. */
#include "tests/support/test.h"

#include "runtime/sampler/code_map.h"

#include "export/store/log.h"

enum {
    BYTES = 5 * 4096,
    METHODS = 6
};

static const uintptr_t base = 0x7f0000001000;
static uint32_t expected[BYTES];

static void change_at_random(uint64_t *seed)
{
    uint32_t choice = random_below(seed, 20), method = ID_MAKE(ID_METHOD, random_below(seed, METHODS));
    uint32_t size = random_below(seed, random_below(seed, 8) ? 100 : 9000),
             start = random_below(seed, BYTES - size);

    if (choice == 0) {
        code_map_retire(method);
        assert_false(code_map_has_method(method));
        for (size_t i = 0; i < BYTES; i++)
            expected[i] = expected[i] == method ? 0 : expected[i];
        return;
    }
    if (choice < 4)
        code_map_remove(base + start, size);
    else
        code_map_place(method, base + start, size);
    for (size_t i = start; i < start + size; i++)
        expected[i] = choice < 4 ? 0 : method;
}

static void assert_agrees(void)
{
    for (size_t i = 0; i < BYTES; i++)
        assert_int_equal(code_map_find(base + i), expected[i]);
    assert_int_equal(code_map_find(base - 1), 0);
    assert_int_equal(code_map_find(base + BYTES), 0);
}

static void follows_random_changes(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (int step = 1; step <= 3000; step++) {
        change_at_random(&seed);
        if (step % 30 == 0)
            assert_agrees();
    }
}

static void removes_a_vast_range_at_once(void **state)
{
    (void)state;
    code_map_place(ID_MAKE(ID_METHOD, 0), base, BYTES);
    code_map_remove(base + 5000, SIZE_MAX);
    for (size_t i = 0; i < BYTES; i++)
        expected[i] = i < 5000 ? ID_MAKE(ID_METHOD, 0) : 0;
    assert_agrees();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(follows_random_changes),
                                       cmocka_unit_test(removes_a_vast_range_at_once)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
