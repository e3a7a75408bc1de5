/* Tests the containers and other utilities in export/base/. */
#include "export/base/lookup.h"
#include "export/base/sort.h"
#include "export/output/tsv_escape.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

#include <stdio.h>

enum {
    MOST_TEXTS = 3000,
    TEXT_BYTES = 64
};

/* A stretch that many texts share, and then a few letters from a small alphabet. */
static void make_text(char *text, uint32_t shared, uint64_t *seed)
{
    uint32_t size = random_below(seed, 50) ? shared : random_below(seed, shared + 1);

    memset(text, 's', size);
    for (uint32_t left = random_below(seed, 12); left; left--)
        text[size++] = "as\xf0"[random_below(seed, 3)];
    text[size] = 0;
}

static void test_texts_sort_in_byte_order_and_stably(void **state)
{
    static char bytes[MOST_TEXTS][TEXT_BYTES];
    static const char *texts[MOST_TEXTS];
    static uint32_t order[MOST_TEXTS];

    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        uint32_t count = random_below(&seed, round % 2 ? 100 : MOST_TEXTS), shared = random_below(&seed, 40);

        for (uint32_t i = 0; i < count; i++) {
            make_text(bytes[i], shared, &seed);
            texts[i] = bytes[i];
        }
        assert_true(sort_by_texts(order, count, texts));
        for (uint32_t i = 1; i < count; i++) {
            int difference = strcmp(texts[order[i - 1]], texts[order[i]]);

            assert_true(difference < 0 || (!difference && order[i - 1] < order[i]));
        }
    }
    (void)state;
}

static void test_a_lookup_keeps_items_with_equal_or_extreme_hashes(void **state)
{
    const uint64_t hashes[] = {0, 1, UINT32_MAX, (uint64_t)1 << 32, UINT64_MAX};
    struct lookup lookup = {0};

    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < 500; i++) {
            uint64_t hash = hashes[i % COUNT_OF(hashes)];
            uint32_t index = i % 2 ? NONE - 2 - i : i;

            assert_int_equal(lookup_find(&lookup, hash, found, found == index), pass ? index : NONE);
            assert_true(pass || lookup_add(&lookup, hash, index));
        }
    }
    lookup_free(&lookup);
    (void)state;
}

static void test_each_byte_is_escaped_alike_at_any_place(void **state)
{
    static const char letters[] = "wwwwwwwwwwwwwwwwwwww";

    for (int byte = 1; byte < 256; byte++) {
        for (int before = 1; before < 20; before++) {
            char text[TEXT_BYTES], expected[TEXT_BYTES];
            bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            struct sink out = SINK_IN_MEMORY;

            snprintf(text, sizeof text, "%.*s%c%s", before, letters, byte, letters + before);
            snprintf(expected, sizeof expected, "%.*s\\%03o%s", before, letters, byte, letters + before);
            tsv_write_text(&out, text);
            sink_char(&out, 0);
            assert_string_equal(out.bytes, plain ? text : expected);
            sink_finish(&out);
        }
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_texts_sort_in_byte_order_and_stably),
        cmocka_unit_test(test_a_lookup_keeps_items_with_equal_or_extreme_hashes),
        cmocka_unit_test(test_each_byte_is_escaped_alike_at_any_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
