#include "runtime/registry/log.h"

#include "runtime/registry/inherit.h"

enum {
    DISCARDED_AT_ONCE = 4 * STORE_GRAIN
};

static struct log logs[MOST_LOGS] = {{.taken = true}};
static _Atomic(struct log *) current = logs;

struct log *log_current(void)
{
    return current;
}

unsigned log_index(const struct log *log)
{
    return (unsigned)(log - logs);
}

struct area *log_area(const struct log *log)
{
    return &host.store->areas[AREA_LOG + log_index(log)];
}

static uint64_t offset_of(log_place place)
{
    return (place - 1UL) * 4;
}

/* Makes the record at the end part of the log, and only then part of its chain. */
static inline void publish(struct log *log, size_t payload_size, log_place *last)
{
    uint64_t start = atomic_load_explicit(&log->size, memory_order_relaxed);
    uint64_t end = start + log_record_bytes(payload_size);

    /* Pairs with the load in snapshot_read_catalog(). */
    atomic_store_explicit(&host.store->header->log_bytes[log_index(log)], end, memory_order_release);
    atomic_store_explicit(&log->size, end, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (last)
        *last = (log_place)(start / 4 + 1);
}

/* Nearly every record lies within one chunk of the area, and is then written in place. */
static bool write_record(struct area *area, uint64_t start, const struct log_record *record,
                         const struct payload *payload)
{
    uint64_t first = start + sizeof *record, end = first + record->size;
    char *at =
        area_chunk_of(start) == area_chunk_of(end) && end <= area->size ? area_peek(area, start) : NULL;

    if (!at)
        return area_write(area, start, record, sizeof *record) &&
               area_write(area, first, payload->first, payload->first_size) &&
               area_write(area, first + payload->first_size, payload->second, payload->second_size);
    memcpy(at, record, sizeof *record);
    if (payload->first_size)
        memcpy(at + sizeof *record, payload->first, payload->first_size);
    if (payload->second_size)
        memcpy(at + sizeof *record + payload->first_size, payload->second, payload->second_size);
    return true;
}

bool log_append(struct log *log, struct log_record record, struct payload payload, log_place *last)
{
    uint64_t start = atomic_load_explicit(&log->size, memory_order_relaxed);
    size_t size = payload.first_size + payload.second_size;

    record.size = size & LOG_PAYLOAD_LIMIT;
    record.previous = last ? *last : 0;
    if (size > LOG_PAYLOAD_LIMIT || !write_record(log_area(log), start, &record, &payload))
        return false;
    publish(log, size, last);
    return true;
}

void log_read(const struct log *log, log_place place, void *record, size_t size)
{
    area_read(log_area(log), offset_of(place), record, size); /* It was written, so it is mapped. */
}

bool log_copy(struct log *to, log_place place, log_place *last)
{
    struct log_record record;
    uint64_t start = atomic_load_explicit(&to->size, memory_order_relaxed);
    char piece[1024];

    log_read(current, place, &record, sizeof record);
    record.previous = last ? *last : 0;
    if (!area_write(log_area(to), start, &record, sizeof record))
        return false;
    for (size_t done = sizeof record, end = done + record.size; done < end; done += sizeof piece) {
        size_t size = MIN(end - done, sizeof piece);

        if (!area_read(log_area(current), offset_of(place) + done, piece, size) ||
            !area_write(log_area(to), start + done, piece, size))
            return false;
    }
    publish(to, record.size, last);
    return true;
}

/* ---- Generations ---- */

struct log *log_begin_next(void)
{
    for (struct log *log = logs; log < logs + host.store->geometry.log_count; log++) {
        if (!log->taken) {
            *log = (struct log){.taken = true, .generation = log_generation() + 1};
            host.store->header->log_bytes[log_index(log)] = 0;
            return log;
        }
    }
    return NULL;
}

void log_switch(struct log *next)
{
    current = next;
}

bool log_discard_some(void)
{
    for (struct log *log = logs; log < logs + MOST_LOGS; log++) {
        if (!log->taken || log == current || inherit_is_leased(log->generation))
            continue;

        uint64_t end = round_to_grain(log->size);
        uint64_t start = MAX(log->own_start, end - MIN(end, DISCARDED_AT_ONCE));

        area_discard(log_area(log), start, end);
        log->size = start / STORE_GRAIN * STORE_GRAIN;
        if (start == log->own_start) {
            area_close(log_area(log));
            log->taken = false;
        }
        return true;
    }
    return false;
}

bool log_areas_are_scarce(void)
{
    unsigned taken = 0;

    for (const struct log *log = logs; log < logs + MOST_LOGS; log++)
        taken += log->taken;
    return taken + 2 >= host.store->geometry.log_count;
}

/* The generation rises by two, so that each method's `last` stays where it is. */
void log_move_to(struct store *store)
{
    struct area *from = log_area(current), *to = &store->areas[AREA_LOG];
    struct log moved = {true, current->generation + 2, current->size, current->own_start};

    for (unsigned chunk = 0; chunk < AREA_CHUNKS && area_chunk_start(chunk) < moved.size; chunk++)
        to->chunks[chunk] = atomic_exchange(&from->chunks[chunk], NULL);
    for (struct log *log = logs; log < logs + MOST_LOGS; log++) {
        if (log->taken)
            area_close(log_area(log));
        log->taken = false;
    }
    logs[0] = moved;
    current = logs;
    store->header->log_bytes[0] = moved.size;
    store->header->manifests[0].generation = store->header->first_generation = moved.generation;
}
