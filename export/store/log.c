#include "export/store/log.h"

#include "export/base/array.h"

/* A packed header starts with the record's type, and above it a bit for each of these that is not 0. */
enum {
    TYPE_BITS = 5,
    OPTIONAL_FIELDS = 3 /* a, b and size. */
};

void log_renumber(struct log_record *record, uint32_t (*map)(uint32_t id, const void *context),
                  const void *context)
{
    struct log_flow *flows = (struct log_flow *)(record + 1);

    record->id = map(record->id, context);
    if (log_makes_counter(record))
        record->a = map(record->a, context);
    if (record->type == LOG_EDGE)
        record->b = map(record->b, context);
    for (size_t i = 0; record->type == LOG_PLAN && i < record->size / sizeof *flows; i++) {
        uint32_t *ids[] = {&flows[i].from, &flows[i].to, &flows[i].counter};

        for (size_t field = 0; field < COUNT_OF(ids); field++)
            if (*ids[field])
                *ids[field] = map(*ids[field], context);
    }
}

/* LEB128. */
uint8_t *log_pack_number(uint8_t *out, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

bool log_unpack_number(const uint8_t **in, const uint8_t *end, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; *in < end && shift < 32; shift += 7) {
        *number |= (uint32_t)(**in & 0x7f) << shift;
        if (!(*(*in)++ & 0x80))
            return true;
    }
    return false;
}

uint8_t *log_pack_header(uint8_t *out, const struct log_record *record)
{
    const uint32_t fields[OPTIONAL_FIELDS] = {record->a, record->b, record->size};
    uint8_t *first = out++;

    *first = record->type;
    out = log_pack_number(out, record->id);
    for (unsigned i = 0; i < OPTIONAL_FIELDS; i++) {
        if (fields[i]) {
            *first |= (uint8_t)(1U << (TYPE_BITS + i));
            out = log_pack_number(out, fields[i]);
        }
    }
    return out;
}

bool log_unpack_header(const uint8_t **in, const uint8_t *end, struct log_record *record)
{
    uint32_t id, fields[OPTIONAL_FIELDS] = {0};
    uint8_t first = *in < end ? *(*in)++ : 0;

    if (!log_unpack_number(in, end, &id))
        return false;
    for (unsigned i = 0; i < OPTIONAL_FIELDS; i++)
        if (first >> (TYPE_BITS + i) & 1 && !log_unpack_number(in, end, &fields[i]))
            return false;
    *record = (struct log_record){
        first & ((1U << TYPE_BITS) - 1), fields[2] & LOG_PAYLOAD_LIMIT, id, fields[0], fields[1], 0};
    return record->size <= end - *in;
}
