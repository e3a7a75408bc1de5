/* sample-profile FILE SEED [dump|machine|huge|callgrind] writes a random profile, for scripts and fuzzers. */
#include "tests/support/profiles.h"

int main(int argc, char **argv)
{
    struct profile profile = {0};
    const char *kind = argc > 3 ? argv[3] : "";

    if (argc < 3)
        return 2;
    (strcmp(kind, "callgrind") == 0 ? random_callgrind_profile
                                    : random_profile)(&profile, strtoull(argv[2], NULL, 10), 12);
    if (strcmp(kind, "dump") == 0) {
        profile.flags |= PROFILE_DUMP;
        profile.label = profile_intern(&profile, "warm-up");
    }
    if (strcmp(kind, "machine") == 0)
        array_each (method, &profile.methods)
            method->unit = method->unit ? profile_intern(&profile, kind) : 0;
    if (strcmp(kind, "huge") == 0)
        profile.blocks.at[0].runs = UINT64_MAX / 3 * 2 / profile.blocks.at[0].instructions;
    profile_save(&profile, argv[1]);
    profile_free(&profile);
    return 0;
}
