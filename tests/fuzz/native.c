/* Reads profile.iprof as it is, and again with its size and checksum put right, and uses what is accepted. */
#include "export/formats/native.h"
#include "export/analysis/merge.h"
#include "export/analysis/totals.h"
#include "export/formats/native_coding.h"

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

static void use(const void *bytes, size_t size)
{
    struct profile profile = {0}, sum = {0};
    struct error error;

    if (!native_read(&profile, bytes, size, &error))
        return;
    totals_check(&profile, &error);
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
