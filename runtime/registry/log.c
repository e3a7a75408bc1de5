#include "runtime/registry/log.h"

#include "runtime/host/host.h"

enum {
    ENTRIES_PER_RECORD = 1 << 16
};

/* Mapped apart from host.store's, so that growing them moves nothing under a reader. */
static struct area areas[2];
static unsigned current;

bool log_open(void)
{
    bool ok = true;

    for (unsigned i = 0; i < COUNT_OF(areas); i++) {
        area_close(&areas[i]);
        ok = ok && area_open(&areas[i], host.store.fd, &host.store.geometry, AREA_LOG + i);
    }
    current = 0;
    return ok && area_reach(&areas[0], log_size());
}

size_t log_size(void)
{
    return atomic_load_explicit(&host.store.header->log_bytes[current], memory_order_relaxed);
}

/* Returns where the payload goes. */
static char *begin_record(struct log_writer *writer, struct log_record record, size_t size)
{
    char *bytes =
        size <= LOG_PAYLOAD_LIMIT ? area_reach(writer->area, writer->size + log_record_bytes(size)) : NULL;

    if (!bytes) {
        writer->failed = true;
        return NULL;
    }
    bytes += writer->size;
    record.size = size & LOG_PAYLOAD_LIMIT;
    memcpy(bytes, &record, sizeof record);
    writer->size += log_record_bytes(size);
    return bytes + sizeof record;
}

void log_write(struct log_writer *writer, struct log_record record, const void *payload)
{
    char *to = begin_record(writer, record, record.size);

    if (to && record.size)
        memcpy(to, payload, record.size);
}

void log_write_counts(struct log_writer *writer, const struct thread_counts *row)
{
    struct sink bytes = SINK_IN_MEMORY;
    struct thread_counts part = *row;

    for (uint32_t left = row->entries.count;; part.entries.at += part.entries.count) {
        part.entries.count = left < ENTRIES_PER_RECORD ? left : ENTRIES_PER_RECORD;
        bytes.size = 0;
        thread_counts_write(&part, &bytes);
        log_write(writer, (struct log_record){LOG_ENDED, .size = bytes.size & LOG_PAYLOAD_LIMIT},
                  bytes.bytes);
        if (!(left -= part.entries.count))
            break;
    }
    writer->failed |= sink_finish(&bytes) != 0;
}

static bool publish(const struct log_writer *writer, unsigned half)
{
    if (!writer->failed) /* Pairs with the load in store_read_log(). */
        atomic_store_explicit(&host.store.header->log_bytes[half], writer->size, memory_order_release);
    return !writer->failed;
}

bool log_append(struct log_record record, const void *first, size_t first_size, const void *second,
                size_t second_size)
{
    struct log_writer writer = {&areas[current], log_size(), .failed = second_size > LOG_PAYLOAD_LIMIT};
    char *to = writer.failed ? NULL : begin_record(&writer, record, first_size + second_size);

    if (to && first_size)
        memcpy(to, first, first_size);
    if (to && second_size)
        memcpy(to + first_size, second, second_size);
    if (!to)
        host_lose(LOSS_LOG);
    return publish(&writer, current);
}

bool log_append_counts(const struct thread_counts *row)
{
    struct log_writer writer = {&areas[current], .size = log_size()};

    log_write_counts(&writer, row);
    return publish(&writer, current);
}

struct log_writer log_begin_next(void)
{
    return (struct log_writer){.area = &areas[!current]};
}

void log_publish_next(const struct log_writer *writer)
{
    publish(writer, !current);
}

void log_switch(void)
{
    area_clear(&areas[current]);
    current = !current;
}

const struct log_record *log_next(const struct log_record *record)
{
    const char *next = record ? (const char *)record + log_record_bytes(record->size) : areas[current].bytes;

    return next < areas[current].bytes + log_size() ? (const struct log_record *)next : NULL;
}

void log_copy(struct log_writer *writer, bool (*keep)(const struct log_record *))
{
    for (const struct log_record *record = NULL; (record = log_next(record));)
        if (record->type != LOG_ENDED && (!keep || keep(record)))
            log_write(writer, *record, record + 1);
}
