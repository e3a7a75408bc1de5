/* What is done with accounts: turning one into a profile, and moving its settled counts to its archive. */
#ifndef EXPORT_STORE_ACCOUNT_H
#define EXPORT_STORE_ACCOUNT_H

#include "export/store/store.h"

/* Fills an empty profile, or leaves it empty. `counters` is as for build_profile(). */
bool account_profile(struct profile *profile, struct store *store, const struct look *look,
                     const struct account *account, struct row *counters, struct error *error);

/* The same for the whole run so far. */
bool store_profile(struct profile *profile, struct store *store, struct row *counters, struct error *error);

/*
 * Compaction forgets retired methods and the detail of threads past THREAD_DETAIL_LIMIT. The first call
 * gives what the counters will then read as. The second gives the account that, with those, has the same
 * counts as `account` has now.
 */
bool compact_counters(struct ledger *after, const struct catalog *catalog, const struct ledger *now);
bool compact_account(struct account *compacted, const struct account *account, const struct catalog *catalog,
                     const struct look *look, const struct ledger *after, struct error *error);

#endif
