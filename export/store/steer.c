#include "export/store/steer.h"

#include "export/store/account.h"
#include "export/store/publish.h"

#include <errno.h>
#include <fcntl.h>

enum {
    MOST_ATTEMPTS = 100
};

static bool restart(struct account *account, const struct look *look)
{
    account_free(account);
    return account_add_now(account, look->books.paused, &account->adjustment, &look->now, -1);
}

static bool change_books(struct look *look, enum steering steering)
{
    struct books *books = &look->books;

    if (steering == STEER_ZERO) {
        books->zeroings++;
        books->account_count = 1;
        return restart(&books->accounts[ACCOUNT_WHOLE], look);
    }
    if (steering == STEER_DUMP) {
        books->account_count = 2;
        return restart(&books->accounts[ACCOUNT_PHASE], look);
    }
    if (books->paused == (steering == STEER_OFF))
        return true;
    books->paused = steering == STEER_OFF;
    for (uint32_t i = 0; i < books->account_count; i++)
        if (!ledger_add(&books->accounts[i].adjustment, &look->now, books->paused ? 1 : -1))
            return false;
    return true;
}

/* A dump is written before the books change, and shown after, so a failure leaves its counts to the next. */
static bool attempt(struct store *store, enum steering steering, const char *label, char *path,
                    struct error *error)
{
    struct profile phase = {0};
    struct look look;
    bool ok = store_look(store, &look, error), staged = false;

    if (!ok)
        return false;
    if (steering == STEER_DUMP) {
        ok = account_profile(&phase, store, &look, &look.books.accounts[look.books.account_count - 1], NULL,
                             error);
        phase.flags |= PROFILE_DUMP;
        phase.label = profile_intern(&phase, label);
        staged = ok = ok && publish_stage(store, &phase, path, error);
        profile_free(&phase);
    }
    ok = ok && (change_books(&look, steering) || fail_memory(error)) &&
         store_commit(store, &look, false, error);
    look_free(&look);
    if (staged && !ok)
        folder_remove(path);
    return ok && (!staged || publish_dump(store, path, error));
}

/* The host has books areas of its own, so it needs no turn, and never waits for an outsider. */
static void take_turn(const struct store *store, short type)
{
    if (!store->shards)
        fcntl(store->fd, F_OFD_SETLKW, &(struct flock){.l_type = type, .l_len = 1});
}

bool store_steer(struct store *store, enum steering steering, const char *label, char path[PATH_MAX],
                 struct error *error)
{
    int attempts = MOST_ATTEMPTS;
    bool ok;

    take_turn(store, F_WRLCK);
    do
        ok = attempt(store, steering, label, path, error);
    while (!ok && error->code == EAGAIN && --attempts);
    take_turn(store, F_UNLCK);
    return ok;
}
