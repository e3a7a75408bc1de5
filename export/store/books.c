#include "export/store/books.h"

struct books_head {
    uint64_t zeroings;
    uint32_t paused, account_count;
    uint32_t archive_bytes[2], row_count[2];
};

void account_free(struct account *account)
{
    array_free(&account->archive);
    ledger_clear(&account->adjustment);
}

bool account_add_now(const struct account *account, bool paused, struct ledger *to, const struct ledger *now,
                     int sign)
{
    if (!account->only_serial)
        return ledger_add(to, now, paused ? 0 : sign);
    array_each (row, &now->rows)
        if (row->serial == account->only_serial)
            return ledger_add(to, &(struct ledger){{row, 1, 1}}, sign);
    return true;
}

void books_write(const struct books *books, struct sink *out)
{
    struct books_head head = {books->zeroings, books->paused, .account_count = books->account_count};

    for (uint32_t i = 0; i < books->account_count; i++) {
        head.archive_bytes[i] = books->accounts[i].archive.count;
        head.row_count[i] = books->accounts[i].adjustment.rows.count;
    }
    sink_bytes(out, &head, sizeof head);
    for (uint32_t i = 0; i < books->account_count; i++) {
        sink_bytes(out, books->accounts[i].archive.at, head.archive_bytes[i]);
        array_each (row, &books->accounts[i].adjustment.rows)
            row_write(row, out);
    }
}

bool books_read(struct books *books, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    struct books_head head;

    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    bytes += sizeof head;
    *books = (struct books){head.zeroings, head.paused, .account_count = head.account_count == 2 ? 2 : 1};
    for (uint32_t i = 0; i < books->account_count; i++) {
        struct account *account = &books->accounts[i];

        if (head.archive_bytes[i] > (size_t)(end - bytes) ||
            !array_append(&account->archive, bytes, head.archive_bytes[i]))
            return false;
        bytes += head.archive_bytes[i];
        for (uint32_t row = 0; row < head.row_count[i]; row++)
            if (!ledger_read_row(&account->adjustment, &bytes, end))
                return false;
    }
    return true;
}

void books_free(struct books *books)
{
    for (size_t i = 0; i < COUNT_OF(books->accounts); i++)
        account_free(&books->accounts[i]);
}
