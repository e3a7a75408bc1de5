/* Tests that profile.iprof reads back what was written, and that a damaged one is refused. */
#include "export/command/analysis/overflow.h"
#include "export/profile/native/coding.h"
#include "export/profile/native/native.h"
#include "export/profile/totals.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

static void build(struct profile *profile, uint64_t seed, uint32_t size)
{
    (seed % 4 == 3 ? random_callgrind_profile : random_profile)(profile, seed, size);
}

static void reread(struct profile *copy, const struct profile *profile)
{
    struct sink file = profile_bytes(profile);
    struct error error;

    if (!native_read(copy, file.bytes, file.size, &error))
        fail_msg("%s", error.text);
    sink_finish(&file);
}

static void assert_refused(const void *bytes, size_t size, const char *why)
{
    struct profile profile = {0};
    struct error error;

    assert_false(native_read(&profile, bytes, size, &error));
    assert_null(profile.index);
    if (!strstr(error.text, why))
        fail_msg("'%s' does not say '%s'", error.text, why);
}

static void seal(struct sink *file)
{
    native_word_set(file->bytes + file->size - WORD_BYTES,
                    hash_bytes(file->bytes, file->size - WORD_BYTES, 0));
}

static uint64_t named(const struct profile *profile, text_id text, uint64_t seed)
{
    return hash_bytes(profile_text(profile, text), strlen(profile_text(profile, text)), seed);
}

static uint64_t of_method(const struct profile *profile, uint32_t method, uint64_t seed)
{
    return method == NONE ? seed : named(profile, profile->methods.at[method].name, seed);
}

/* Sums over the content, by name and in any order, sharing no code with the writer. */
static uint64_t fingerprint(const struct profile *profile)
{
    uint64_t sum =
        named(profile, profile->program, profile->whole) + named(profile, profile->unit, profile->flags);

    array_each (method, &profile->methods)
        sum += named(profile, method->source, named(profile, method->name, method->file_address));
    array_each (exit, &profile->exits)
        sum += named(profile, exit->reason, exit->executed) * 3 * exit->taken;
    array_each (shape, &profile->shapes) {
        uint64_t key = of_method(profile, shape->method, shape->digest.low);

        sum += key * (shape->compilations + 8UL * shape->flags);
        span_each (i, shape->blocks)
            sum += key * (i - shape->blocks.first + 1) * profile->blocks.at[i].runs;
        span_each (i, shape->sites)
            sum += key * 5 * profile->sites.at[i].calls;
        span_each (i, shape->edges)
            sum += key * 7 * profile->edges.at[i].taken;
        span_each (i, shape->codes)
            sum += key * hash_bytes(profile->code_bytes.at + profile->codes.at[i].bytes.first,
                                    profile->codes.at[i].bytes.count, (uint64_t)profile->codes.at[i].offset);
    }
    array_each (thread, &profile->threads) {
        sum += named(profile, thread->name, thread->instructions + thread->pooled);
        array_each (per_thread, &thread->counts)
            sum += per_thread->count * named(profile, thread->name,
                                             per_thread->kind == COUNT_BLOCK
                                                 ? profile->blocks.at[per_thread->index].line
                                                 : per_thread->kind);
    }
    array_each (call, &profile->calls)
        sum += of_method(profile, call->caller, of_method(profile, call->callee, call->calls));
    array_each (time, &profile->times)
        sum += of_method(profile, time->method, of_method(profile, time->callee, time->cpu_ns));
    array_each (frame, &profile->frames)
        sum += of_method(profile, frame->method, frame->instructions) *
               (frame->parent == NONE ? 1 : profile->frames.at[frame->parent].instructions);
    array_each (position, &profile->positions)
        for (uint32_t i = 0; i < profile->events.count; i++)
            sum += of_method(
                profile, position->method,
                named(profile, profile->events.at[i], (uint64_t)profile->costs.at[position->costs + i]));
    array_each (jump, &profile->jumps)
        sum += of_method(profile, profile->positions.at[jump->to].method, jump->executed);
    array_each (tick, &profile->ticks)
        sum += of_method(profile, tick->method, tick->start_ms + tick->instructions);
    return sum;
}

static void test_round_trip_keeps_everything(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct profile profile = {0}, copy = {0};

        build(&profile, seed, seed < 190 ? (uint32_t)seed / 4 : 1500);
        reread(&copy, &profile);
        assert_int_equal(fingerprint(&copy), fingerprint(&profile));
        assert_true(profiles_equal(&copy, &profile));
        profile_free(&profile);
        profile_free(&copy);
    }
    (void)state;
}

static void test_empty_profile_and_serials(void **state)
{
    struct profile profile = {0}, copy = {0};

    reread(&copy, &profile);
    assert_true(profiles_equal(&copy, &profile));
    profile_add_thread(&profile, profile_intern(&profile, "worker"), UINT64_MAX);
    profile_add_thread(&profile, profile_intern(&profile, "worker"), 7);
    profile_note(&profile, "A shard was lost.");
    profile_free(&copy);
    reread(&copy, &profile);
    assert_int_equal(copy.threads.count, 2);
    assert_int_equal(copy.threads.at[1].serial, UINT64_MAX);
    assert_string_equal(profile_text(&copy, copy.notes.at[0]), "A shard was lost.");
    profile_free(&profile);
    profile_free(&copy);
    (void)state;
}

static void test_groups_of_every_width(void **state)
{
    uint64_t seed = 1, values[GROUP_VALUES];
    struct group group;

    for (unsigned bits = 0; bits <= 64; bits++) {
        for (uint32_t count = 1; count <= GROUP_VALUES; count += 1 + count / 8) {
            struct sink out = SINK_IN_MEMORY;

            for (uint32_t i = 0; i < count; i++)
                values[i] = 5 + (bits ? hash_bytes(&i, sizeof i, seed++) >> (64 - bits) : 0);
            group_put(&out, values, count);
            sink_text(&out, "checksum");

            struct cursor in = {(uint8_t *)out.bytes, (uint8_t *)out.bytes + out.size - WORD_BYTES, false};

            assert_true(group_take(&in, &group, count, UINT64_MAX) && in.at == in.end);
            for (uint32_t i = 0; i < count; i++)
                assert_int_equal(group_value(&group, i), values[i]);
            sink_finish(&out);
        }
    }
    (void)state;
}

static void test_any_cut_or_changed_byte_is_refused(void **state)
{
    struct profile profile = {0};

    random_profile(&profile, 1, 12);

    struct sink file = profile_bytes(&profile);

    assert_refused(file.bytes, 0, "not a profile");
    for (size_t i = 0; i < file.size; i++) {
        assert_refused(file.bytes, i + (i == 0), "damaged");
        for (int bit = 0; bit < 8; bit++) {
            ((uint8_t *)file.bytes)[i] ^= (uint8_t)(1 << bit);
            assert_refused(file.bytes, file.size, "damaged");
            ((uint8_t *)file.bytes)[i] ^= (uint8_t)(1 << bit);
        }
    }
    file.bytes[WORD_BYTES] = NATIVE_VERSION + 1;
    seal(&file);
    assert_refused(file.bytes, file.size, "version 3, which is newer");
    sink_finish(&file);
    profile_free(&profile);
    (void)state;
}

/* Returns what the reader should say, or NULL past the last rule. */
static const char *break_rule(struct profile *profile, int rule)
{
    struct profile_exit *exit = &profile->exits.at[0];
    uint32_t elsewhere = profile->blocks.count - 1;

    switch (rule) {
    case 0:
        exit->taken = profile->blocks.at[exit->block].runs + 1;
        return "left more often than entered";
    case 1:
        exit->executed = 1000;
        return "an exit is outside";
    case 2:
        profile->edges.at[0].to = elsewhere;
        return "an edge leaves";
    case 3:
        profile->sites.at[0].at = 1000;
        return "a call is outside";
    case 4:
        profile->codes.at[0].isa = 99;
        return "instruction set";
    case 5:
        profile->threads.at[profile->threads.count - 1].counts.at[0].count += 1UL << 40;
        return "disagree with its totals";
    case 6:
        profile->methods.at[0].kind = (enum method_kind)9;
        return "unknown kind";
    case 7:
        profile->ticks.at[1] = profile->ticks.at[0];
        return "repeated";
    default:
        return NULL;
    }
}

static void test_broken_rules_are_refused_despite_a_good_checksum(void **state)
{
    const char *why = "";

    for (int rule = 0; why; rule++) {
        struct profile profile = {0};

        random_profile(&profile, 2, 40);
        why = break_rule(&profile, rule);

        struct sink file = profile_bytes(&profile);

        if (why)
            assert_refused(file.bytes, file.size, why);
        sink_finish(&file);
        profile_free(&profile);
    }
    (void)state;
}

static void test_resealed_damage_is_refused_or_sound(void **state)
{
    for (uint64_t seed = 2; seed < 4; seed++) {
        struct profile profile = {0}, copy = {0};
        struct error error;

        build(&profile, seed, 10);

        struct sink file = profile_bytes(&profile);

        profile_free(&profile);
        for (size_t i = HEADER_BYTES; i < file.size - WORD_BYTES; i++) {
            file.bytes[i]++;
            seal(&file);
            if (native_read(&profile, file.bytes, file.size, &error)) {
                totals_check(&profile, &error);
                reread(&copy, &profile);
                assert_int_equal(fingerprint(&copy), fingerprint(&profile));
            }
            profile_free(&profile);
            profile_free(&copy);
            file.bytes[i]--;
        }
        sink_finish(&file);
    }
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_round_trip_keeps_everything),
        cmocka_unit_test(test_empty_profile_and_serials),
        cmocka_unit_test(test_groups_of_every_width),
        cmocka_unit_test(test_any_cut_or_changed_byte_is_refused),
        cmocka_unit_test(test_broken_rules_are_refused_despite_a_good_checksum),
        cmocka_unit_test(test_resealed_damage_is_refused_or_sound),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
