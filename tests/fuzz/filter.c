/* Fuzzes files of filter definitions: each is parsed, then evaluated on a small profile. */
#include "export/command/disassembly/filters.h"
#include "tests/code/sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct profile sample;
    struct filters filters = {0};
    struct filter_values values;
    struct error error = {0};

    if (!sample.blocks.count)
        sample_build(&sample, true);
    if (filters_parse(&filters, "input", (const char *)bytes, size, &error) &&
        filters_evaluate(&filters, (const struct profile *[]){&sample}, &values, 1, &error)) {
        array_each (column, &values.columns)
            sample_must(column->all <= 335 &&
                        (column->estimate || column->all == column->threads[0] + column->threads[1]));
        filter_values_free(&values);
    } else {
        sample_must(error.text[0]);
    }
    filters_free(&filters);
    return 0;
}
