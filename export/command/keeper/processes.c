#include "export/command/keeper/processes.h"

#include "export/store/profile.h"
#include "export/store/timeline.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STORE_LINK "/memfd:" STORE_NAME " (deleted)"

enum {
    PATIENT_POLLS = 500,
    POLL_MS = 2
};

struct store_search {
    /* Given a store's descriptor, which it must close or keep. Returns true to end the search. */
    bool (*found)(struct store_search *search, pid_t holder, int fd);
    pid_t pid;
    uint64_t run;
    struct store *store;
    struct error *error;
    bool failed, saw_process;
    void *data;
};

static bool search_process(struct store_search *search, pid_t holder)
{
    char path[64], link[sizeof STORE_LINK];
    bool done = false;

    snprintf(path, sizeof path, "/proc/%d/fd", holder);

    DIR *descriptors = opendir(path);

    search->saw_process = true;
    for (struct dirent *entry; descriptors && !done && (entry = readdir(descriptors));) {
        if (readlinkat(dirfd(descriptors), entry->d_name, link, sizeof link) != sizeof link - 1 ||
            memcmp(link, STORE_LINK, sizeof link - 1) != 0)
            continue;

        int fd = openat(dirfd(descriptors), entry->d_name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

        done = fd >= 0 && search->found(search, holder, fd);
    }
    if (descriptors)
        closedir(descriptors);
    return done;
}

/* Reads the start of a file in /proc/PID. */
static const char *read_about(pid_t pid, const char *file, char *text, size_t size)
{
    snprintf(text, size, "/proc/%d/%s", pid, file);

    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = 0;
    return text;
}

static bool may_be_keeper(pid_t pid)
{
    char name[64];

    return strcmp(read_about(pid, "comm", name, sizeof name), "iprof\n") == 0;
}

static bool search_all(struct store_search *search, bool keepers_only)
{
    DIR *processes = opendir("/proc");
    bool done = false;

    for (struct dirent *entry; processes && !done && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        done = pid > 0 && pid != getpid() && (!keepers_only || may_be_keeper(pid)) &&
               search_process(search, pid);
    }
    if (processes)
        closedir(processes);
    return done;
}

/* What the process calls itself, which differs from `pid` if it is in a container. */
static pid_t own_pid(pid_t pid)
{
    char status[4096];
    char *line = strstr(read_about(pid, "status", status, sizeof status), "\nNSpid:");
    char *end = line ? strchr(line + 1, '\n') : NULL;

    if (!end)
        return pid;
    *end = 0;
    return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

static pid_t store_pid(int fd)
{
    int32_t pid = 0;

    return pread(fd, &pid, sizeof pid, offsetof(struct store_header, pid)) == sizeof pid ? pid : 0;
}

/* Whether the process has this store mapped. */
static bool has_mapped(pid_t pid, ino_t inode)
{
    char path[64], *line = NULL;
    size_t size = 0;
    bool mapped = false;

    snprintf(path, sizeof path, "/proc/%d/maps", pid);

    FILE *maps = fopen(path, "re");

    while (maps && !mapped && getline(&line, &size, maps) > 0) {
        char *field = strstr(line, STORE_LINK) ? line : NULL;

        for (int i = 0; field && i < 4; i++)
            field = strchr(field + 1, ' ');
        mapped = field && strtoull(field, NULL, 10) == inode;
    }
    free(line);
    if (maps)
        fclose(maps);
    return mapped;
}

bool process_is_running(const struct store *store, pid_t pid)
{
    return !store->header->shut_down && has_mapped(pid, store->inode);
}

static bool open_if_wanted(struct store_search *search, pid_t holder, int fd)
{
    struct stat status;

    (void)holder;
    if (store_pid(fd) != own_pid(search->pid) || fstat(fd, &status) != 0 ||
        !has_mapped(search->pid, status.st_ino)) {
        close(fd);
        return false;
    }
    search->failed = !store_open(search->store, fd, search->error);
    return true;
}

static bool open_if_ancestor(struct store_search *search, pid_t holder, int fd)
{
    uint64_t run = 0;

    (void)holder;
    if (pread(fd, &run, sizeof run, offsetof(struct store_header, run)) == sizeof run && run == search->run)
        return store_open(search->store, fd, search->error);
    close(fd);
    return false;
}

/* A forked child's log begins in their stores, which it or its keeper holds. One that is missing stays NULL.
 */
static void open_ancestors(struct store *store, pid_t pid)
{
    struct error error;

    for (uint32_t i = 0; i < MIN(store->header->segment_count, MOST_SEGMENTS); i++) {
        struct store_search search = {open_if_ancestor, .run = store->header->segments[i].run,
                                      .store = calloc(1, sizeof *store), .error = &error};

        if (search.store && (search_process(&search, pid) || search_all(&search, true)))
            store->ancestors[i] = search.store;
        else
            free(search.store);
    }
}

void process_close_store(struct store *store)
{
    for (int i = 0; i < MOST_SEGMENTS; i++) {
        if (store->ancestors[i])
            store_close(store->ancestors[i]);
        free(store->ancestors[i]);
    }
    store_close(store);
}

bool process_open_store(struct store *store, pid_t pid, struct error *error)
{
    struct store_search search = {open_if_wanted, pid, .store = store, .error = error};
    char path[64];

    *store = (struct store){0};
    if (pid <= 0 || (kill(pid, 0) != 0 && errno == ESRCH))
        return fail_input(error, "there is no process %d; 'iprof top' lists the profiled ones", pid);
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    if (access(path, R_OK) != 0)
        return fail_input(error, "no permission to read process %d; only its own user or root may", pid);
    if (!search_process(&search, pid) && !search_all(&search, true))
        return fail_input(error, "process %d is not being profiled; launch it with IPROF=1", pid);
    if (search.failed)
        return false;
    if (!store->header->shut_down) {
        open_ancestors(store, pid);
        return true;
    }
    store_close(store);
    return fail_input(error, "process %d has shut its profile down; read the folder that it wrote", pid);
}

bool process_read_profile(struct profile *profile, pid_t pid, struct error *error)
{
    struct store store;

    if (!process_open_store(&store, pid, error))
        return false;

    bool ok = store_profile(profile, &store, NULL, error) && timeline_add(profile, &store, error);

    profile->flags |= PROFILE_LIVE;
    process_close_store(&store);
    return ok;
}

static bool list_pid(struct store_search *search, pid_t holder, int fd)
{
    ARRAY(pid_t) *pids = search->data;
    pid_t pid = store_pid(fd);

    close(fd);
    return !array_push(pids, pid == own_pid(holder) ? holder : pid);
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

void processes_each(void (*visit)(pid_t pid, struct store *store, void *data), void *data)
{
    ARRAY(pid_t) pids = {0};
    struct store_search search = {list_pid, .data = &pids};

    search_all(&search, false);
    array_sort(&pids, compare_pids);
    array_each (pid, &pids) {
        struct store store;
        struct error error;

        if ((pid == pids.at || pid[-1] != *pid) && process_open_store(&store, *pid, &error)) {
            visit(*pid, &store, data);
            process_close_store(&store);
        }
    }
    array_free(&pids);
}

/* The lock is free once the host's memory is gone, which another process can delay for a moment. */
static bool has_ended(int fd, const struct store_header *header)
{
    return flock(fd, LOCK_SH | LOCK_NB) == 0 ||
           (header->pid > 0 && store_shares_pids(header, pid_namespace()) && kill(header->pid, 0) != 0 &&
            errno == ESRCH);
}

struct wait {
    const char *path;
    pid_t awaited;
    bool any_due;
};

/* Whether a new run in `out` could change what `path` holds: it is that folder, or up to two levels in it. */
static bool bears_on(const char *out, const char *path)
{
    struct stat folder, status;
    char copy[PATH_MAX], *part = copy;

    if (stat(path, &status) != 0)
        return true;
    snprintf(copy, sizeof copy, "%s", path);
    for (int level = 0; level < 3 && stat(out, &folder) == 0; level++, part = dirname(part))
        if (stat(part, &status) == 0 && status.st_ino == folder.st_ino && status.st_dev == folder.st_dev)
            return true;
    return false;
}

static bool is_awaited(struct store_search *search, pid_t holder, int fd)
{
    struct wait *wait = search->data;
    struct store_header header;
    bool due = pread(fd, &header, sizeof header, 0) == sizeof header && header.magic == STORE_MAGIC &&
               header.keeper_state != KEEPER_NONE && has_ended(fd, &header);

    (void)holder;
    close(fd);
    if (!due)
        return false;
    header.settings.out[sizeof header.settings.out - 1] = 0;
    wait->any_due = true;
    wait->awaited = header.pid;
    return bears_on(header.settings.out, wait->path);
}

bool processes_await_profiles(const char *path, void (*slow)(pid_t pid))
{
    struct wait wait = {.path = path};
    struct store_search search = {.found = is_awaited, .data = &wait};

    /* A keeper takes in a host's children as it lets go of the host, which one scan could fall between. */
    for (int polls = 0, clear_scans = 0; clear_scans < 2;) {
        if (search_all(&search, true)) {
            if (++polls == PATIENT_POLLS && slow)
                slow(wait.awaited);
            usleep(POLL_MS * 1000);
            clear_scans = 0;
        } else {
            clear_scans += search.saw_process ? 1 : 2;
        }
    }
    return !wait.any_due;
}
