/* Mangled names in outline, against what c++filt makes of them. */
#include "export/output/charts/outline.h"

#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

static const char *const cases[][2] = {
    {"_Z4workv", "work()"},
    {"_ZL5parsePKc.cold", "parse(…)"},
    {"_ZNK4shop4Cart5totalEi", "shop::Cart::total(…)"},
    {"_ZN4shop4CartD2Ev", "shop::Cart::~Cart()"},
    {"_ZN4shop4CartixEm", "shop::Cart::operator[](…)"},
    {"_ZN12_GLOBAL__N_14nameB5cxx11Ev", "(anonymous namespace)::name()"},
    {"_ZNSt6vectorIN4shop4ItemESaIS1_EE9push_backERKS1_", "std::vector<…>::push_back(…)"},
    {"_ZN5ArrayIiLm16ELN4shop4KindE2EE4fillEi", "Array<…>::fill(…)"},
    {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
};

static void qualified_names_are_read(void **state)
{
    (void)state;
    assert_null(outline_name("main"));
    assert_null(outline_name("_Z99short"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *name = outline_name(cases[i][0]);

        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void a_name_cut_anywhere_gives_no_more_than_it_holds(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (size_t length = 0; length < strlen(cases[i][0]); length++) {
            char *cut = strndup(cases[i][0], length), *name = outline_name(cut);

            assert_true(!name || *name == *cases[i][1]);
            free(name);
            free(cut);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(qualified_names_are_read),
        cmocka_unit_test(a_name_cut_anywhere_gives_no_more_than_it_holds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
