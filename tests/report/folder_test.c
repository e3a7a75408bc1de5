/* A folder is written whole or not at all, whatever runs out. */
#include "export/output/folder.h"
#include "tests/support/allocation.h"
#include "tests/support/profiles.h"
#include "tests/support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static int lowest_free_descriptor(void)
{
    int fd = open("/", O_RDONLY | O_CLOEXEC);

    close(fd);
    return fd;
}

/* Stands for the bytes of the profile and all the TSVs. */
static uint64_t contents(void)
{
    uint64_t hash = 0;
    glob_t files;

    assert_int_equal(glob("run/*.[it][ps]*", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char bytes[4096];
        FILE *file = fopen(files.gl_pathv[i], "re");

        for (size_t size; (size = fread(bytes, 1, sizeof bytes, file));)
            hash = hash_bytes(bytes, size, hash);
        fclose(file);
    }
    globfree(&files);
    return hash;
}

static void fail_each_allocation(const struct profile *profile)
{
    int fd = lowest_free_descriptor();
    struct error error;
    long refusals = 0;

    assert_true(folder_write(profile, "run", FOLDER_ON_THIS_THREAD, &error));

    uint64_t expected = contents();

    folder_remove("run");
    for (long count = 0, failed = true; failed; count++) {
        allocation_fail_after(count);

        bool written = folder_write(profile, "run", FOLDER_ON_THIS_THREAD, &error);

        failed = allocation_failed();
        refusals += !written;
        if (written) {
            assert_int_equal(contents(), expected);
            folder_remove("run");
        } else {
            assert_int_equal(error.code, ENOMEM);
        }
        assert_int_equal(access("run", F_OK), -1);
    }
    assert_true(refusals > 50);
    assert_int_equal(lowest_free_descriptor(), fd);
}

static void memory_may_run_out_anywhere(void **state)
{
    struct profile own = {0}, callgrind = {0};

    (void)state;
    random_profile(&own, 7, 4);
    own.flags |= PROFILE_TIMED | PROFILE_STACKS;
    fail_each_allocation(&own);
    random_callgrind_profile(&callgrind, 7, 3);
    fail_each_allocation(&callgrind);
    profile_free(&own);
    profile_free(&callgrind);
}

static void a_file_that_cannot_grow_leaves_no_folder(void **state)
{
    struct profile profile = {0};
    struct rlimit before;
    struct error error;

    (void)state;
    random_profile(&profile, 1, 20);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3000, before.rlim_max});

    bool written = folder_write(&profile, "run", FOLDER_ON_THIS_THREAD, &error);

    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    assert_int_equal(error.code, EFBIG);
    assert_int_equal(access("run", F_OK), -1);
    profile_free(&profile);
}

static void an_existing_folder_is_left_alone(void **state)
{
    struct profile profile = {0};
    struct error error;

    (void)state;
    assert_true(folder_write(&profile, "first", FOLDER_ON_THIS_THREAD, &error));
    assert_false(folder_write(&profile, "first", FOLDER_ON_THIS_THREAD, &error));
    assert_int_equal(error.code, EEXIST);
    assert_int_equal(access("first/profile.iprof", F_OK), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_may_run_out_anywhere),
        cmocka_unit_test(a_file_that_cannot_grow_leaves_no_folder),
        cmocka_unit_test(an_existing_folder_is_left_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
