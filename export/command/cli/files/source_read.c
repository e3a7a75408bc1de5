/* Reads one input, and passes its bytes to the reader for whichever format they are in. */
#include "export/base/file.h"
#include "export/command/cli/files/sources.h"
#include "export/command/interchange/callgrind/callgrind.h"
#include "export/command/keeper/processes.h"
#include "export/profile/native/native.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#define MOST_FILE_BYTES (4ULL << 30)

bool source_read_bytes(int fd, struct sink *buffer, struct error *error)
{
    int code = file_read(fd, buffer, MOST_FILE_BYTES);

    if (code == EFBIG)
        return fail_input(error, "too large: the limit for an input is %llu GiB", MOST_FILE_BYTES >> 30);
    return code == ENOMEM ? fail_memory(error) : !code || fail_errno(error, code, "cannot be read");
}

static bool looks_like_tsv(const char *name, const struct sink *file)
{
    return fnmatch("*.tsv", name, FNM_CASEFOLD) == 0 ||
           (file->size > strlen("method\t") && memcmp(file->bytes, "method\t", strlen("method\t")) == 0);
}

static bool parse(struct profile *profile, const struct sources *sources, const char *name,
                  const struct sink *file, struct error *error)
{
    if (!file->size)
        return fail_input(error, "is empty, so it is not a profile; run the program again");
    if (native_recognize(file->bytes, file->size))
        return native_read(profile, file->bytes, file->size, error);
    if (looks_like_tsv(name, file))
        return fail_input(error,
                          "a TSV is output only; give its run's folder, or the " PROFILE_FILE_NAME " there");
    return (sources->skip_lines ? callgrind_read_functions : callgrind_read)(profile, file->bytes, file->size,
                                                                             error);
}

bool source_read(struct profile *profile, const struct sources *sources, const struct source *source,
                 struct sink *buffer, struct error *error)
{
    if (source->pid)
        return process_read_profile(profile, source->pid, error);

    int fd = open(source->name, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail_errno(error, errno, "cannot be opened");

    bool loaded = source_read_bytes(fd, buffer, error);

    close(fd);
    return loaded && parse(profile, sources, source->name, buffer, error);
}
