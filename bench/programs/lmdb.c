/* LMDB: in one transaction, store, find, delete and scan records. Each thread has its own database. */
#include <lmdb.h>

#include "bench/programs/driver.h"
#include "bench/programs/inputs.h"

#include <unistd.h>

enum {
    OPERATIONS = 6000,
    KEYS = 4000
};

static pthread_key_t environment_key;

static void prepare(void)
{
    pthread_key_create(&environment_key, NULL);
}

static MDB_env *environment_of_thread(void)
{
    MDB_env *environment = pthread_getspecific(environment_key);
    char path[] = "/dev/shm/iprof-bench-XXXXXX";

    if (environment)
        return environment;
    if (mkstemp(path) < 0 || mdb_env_create(&environment) || mdb_env_set_mapsize(environment, 1 << 24) ||
        mdb_env_open(environment, path, MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600))
        exit(1);
    unlink(path);
    pthread_setspecific(environment_key, environment);
    return environment;
}

static uint64_t run_round(void)
{
    static char filling[200];
    uint64_t seed = 1, digest = 0;
    MDB_txn *transaction;
    MDB_cursor *cursor;
    MDB_val key, value;
    MDB_dbi table;

    if (mdb_txn_begin(environment_of_thread(), NULL, 0, &transaction) ||
        mdb_dbi_open(transaction, NULL, 0, &table))
        exit(1);
    for (int i = 0; i < OPERATIONS; i++) {
        uint64_t name = random_below(&seed, KEYS) * 0x9e3779b97f4a7c15U;

        key = (MDB_val){sizeof name, &name};
        value = (MDB_val){name % sizeof filling, filling};
        digest += (uint64_t)(i % 6 < 3   ? mdb_put(transaction, table, &key, &value, 0)
                             : i % 6 < 5 ? mdb_get(transaction, table, &key, &value)
                                         : mdb_del(transaction, table, &key, NULL));
    }
    mdb_cursor_open(transaction, table, &cursor);
    while (!mdb_cursor_get(cursor, &key, &value, MDB_NEXT))
        digest = digest * 31 + value.mv_size;
    mdb_txn_abort(transaction);
    return digest;
}
