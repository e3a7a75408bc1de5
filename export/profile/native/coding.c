/* Encodes and decodes variable-length numbers, and groups of bit-packed values. */
#include "export/profile/native/coding.h"

enum {
    MOST_NUMBER_BYTES = 10,
    MOST_PACKED_BITS = 56 /* Wider values could straddle two words, so they take a whole one. */
};

void native_word_set(void *bytes, uint64_t word)
{
    word = htole64(word);
    memcpy(bytes, &word, sizeof word);
}

void number_put(struct sink *out, uint64_t number)
{
    uint8_t *to = (uint8_t *)sink_reserve(out, MOST_NUMBER_BYTES);

    for (; to; number >>= 7) {
        *to++ = (uint8_t)(number < 0x80 ? number : number | 0x80);
        out->size++;
        if (number < 0x80)
            return;
    }
}

static void fail(struct cursor *in)
{
    in->at = in->end;
    in->failed = true;
}

uint64_t number_take(struct cursor *in)
{
    uint64_t number = 0;

    for (int shift = 0; in->at < in->end && (shift < 63 || *in->at <= 1); shift += 7) {
        number |= (uint64_t)(*in->at & 0x7f) << shift;
        if (*in->at++ < 0x80)
            return number;
    }
    fail(in);
    return 0;
}

const void *bytes_take(struct cursor *in, uint64_t size)
{
    if (size > (uint64_t)(in->end - in->at))
        fail(in);
    if (in->failed)
        return NULL;
    in->at += size;
    return in->at - size;
}

static void pack(char *to, const uint64_t *values, uint32_t count, uint64_t least, unsigned bits)
{
    uint64_t pending = 0;

    for (unsigned i = 0, held = 0; i < count; i++) {
        pending |= (values[i] - least) << held;
        held += bits;
        native_word_set(to, pending);
        to += held / 8;
        pending = held == 64 ? 0 : pending >> held / 8 * 8;
        held %= 8;
    }
}

void group_put(struct sink *out, const uint64_t *values, uint32_t count)
{
    uint64_t least = UINT64_MAX, most = 0;

    for (uint32_t i = 0; i < count; i++) {
        least = MIN(values[i], least);
        most = MAX(values[i], most);
    }

    unsigned bits = most == least ? 0 : 64 - (unsigned)__builtin_clzll(most - least);

    bits = bits > MOST_PACKED_BITS ? 64 : bits;
    number_put(out, least);
    number_put(out, bits);

    size_t size = (count * bits + 7) / 8;
    char *to = size ? sink_reserve(out, size + WORD_BYTES) : NULL;

    if (to) {
        pack(to, values, count, least, bits);
        out->size += size;
    }
}

bool group_take(struct cursor *in, struct group *group, uint32_t count, uint64_t most)
{
    uint64_t least = number_take(in), bits = number_take(in);

    if (least > most || (bits > MOST_PACKED_BITS && bits != 64))
        fail(in);

    const uint8_t *bytes = bytes_take(in, (count * bits + 7) / 8);

    if (!bytes)
        return false;
    *group = (struct group){bytes, least, bits ? UINT64_MAX >> (64 - bits) : 0, bits};
    if (group->mask > most - least)
        for (uint32_t i = 0; i < count; i++)
            if (group_value(group, i) - least > most - least)
                return false;
    return true;
}
