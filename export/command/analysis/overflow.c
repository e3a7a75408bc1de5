/* Sums each 64-bit field of each table, to find totals that overflow. */
#include "export/command/analysis/overflow.h"

#include "export/profile/model/schema.h"

static bool sum_fits(const struct profile *profile, enum table_id table, const struct schema_field *field)
{
    uint64_t sum = 0;

    for (uint32_t i = 0; i < schema_rows(profile, table)->count; i++)
        if (!profile_count_add(&sum, field_get(field, schema_row(profile, table, i))) ||
            sum == COUNT_SATURATED)
            return false;
    return true;
}

const char *overflow_find(const struct profile *profile)
{
    for (enum table_id table = TABLE_EXITS; table < TABLE_COUNT; table++)
        for (const struct schema_field *field = schemas[table].fields + schemas[table].key_count; field->size;
             field++)
            if (table != TABLE_CODES && field->size == sizeof(uint64_t) && !sum_fits(profile, table, field))
                return schemas[table].name;
    return NULL;
}

bool totals_check(const struct profile *profile, struct error *error)
{
    const char *rows = profile_has_blocks(profile) ? NULL : overflow_find(profile);

    return !rows || fail_input(error, "the total of the profile's %s overflows 64 bits", rows);
}
