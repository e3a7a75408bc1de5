#include "export/store/adjustments.h"

struct adjustments_header {
    uint64_t zeroings;
    uint32_t paused, period_count;
    uint32_t archive_bytes[2], row_count[2];
};

void period_free(struct period *period)
{
    array_free(&period->archive);
    raw_counts_clear(&period->adjustment);
}

bool period_add_now(const struct period *period, bool paused, struct raw_counts *to,
                    const struct raw_counts *now, int sign)
{
    if (!period->only_serial)
        return raw_counts_add(to, now, paused ? 0 : sign);
    array_each (row, &now->rows)
        if (row->serial == period->only_serial)
            return raw_counts_add(to, &(struct raw_counts){{row, 1, 1}}, sign);
    return true;
}

void adjustments_write(const struct adjustments *adjustments, struct sink *out)
{
    struct adjustments_header head = {adjustments->zeroings, adjustments->paused,
                                      .period_count = adjustments->period_count};

    for (uint32_t i = 0; i < adjustments->period_count; i++) {
        head.archive_bytes[i] = adjustments->periods[i].archive.count;
        head.row_count[i] = adjustments->periods[i].adjustment.rows.count;
    }
    sink_bytes(out, &head, sizeof head);
    for (uint32_t i = 0; i < adjustments->period_count; i++) {
        sink_bytes(out, adjustments->periods[i].archive.at, head.archive_bytes[i]);
        array_each (row, &adjustments->periods[i].adjustment.rows)
            thread_counts_write(row, out);
    }
}

bool adjustments_read(struct adjustments *adjustments, const char *bytes, size_t size)
{
    const char *end = bytes + size;
    struct adjustments_header head;

    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    bytes += sizeof head;
    *adjustments =
        (struct adjustments){head.zeroings, head.paused, .period_count = head.period_count == 2 ? 2 : 1};
    for (uint32_t i = 0; i < adjustments->period_count; i++) {
        struct period *period = &adjustments->periods[i];

        if (head.archive_bytes[i] > (size_t)(end - bytes) ||
            !array_append(&period->archive, bytes, head.archive_bytes[i]))
            return false;
        bytes += head.archive_bytes[i];
        for (uint32_t row = 0; row < head.row_count[i]; row++)
            if (!raw_counts_read_thread(&period->adjustment, &bytes, end))
                return false;
    }
    return true;
}

void adjustments_free(struct adjustments *adjustments)
{
    for (size_t i = 0; i < COUNT_OF(adjustments->periods); i++)
        period_free(&adjustments->periods[i]);
}
