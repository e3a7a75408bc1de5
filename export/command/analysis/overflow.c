/* Sums each 64-bit field of each table, to refuse a profile whose totals would overflow. */
#include "export/command/analysis/overflow.h"

#include "export/profile/model/schema.h"

static bool sum_fits(const struct profile *profile, enum table_id table, const struct schema_field *field)
{
    uint64_t sum = 0;

    for (uint32_t i = 0; i < schema_rows(profile, table)->count; i++)
        if (!profile_count_add(&sum, field_get(field, schema_row(profile, table, i))))
            return false;
    return true;
}

bool totals_check(const struct profile *profile, struct error *error)
{
    struct totals totals;

    if (!totals_compute(&totals, profile, error))
        return false;
    totals_free(&totals);
    for (enum table_id table = TABLE_EXITS; table < TABLE_COUNT; table++)
        for (const struct schema_field *field = schemas[table].fields + schemas[table].key_count; field->size;
             field++)
            if (table != TABLE_CODES && field->size == sizeof(uint64_t) && !sum_fits(profile, table, field))
                return fail_input(error, "the total of the profile's %s overflows 64 bits",
                                  schemas[table].name);
    return true;
}
