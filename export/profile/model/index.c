/* Interns a profile's texts: each distinct string is stored once, and is known by its text_id. */
#include "export/profile/model/index.h"

#include "export/base/sort.h"

enum {
    SMALLEST_CHUNK_BYTES = 4 << 10,
    DOUBLINGS = 12
};

uint32_t index_fail(struct profile *profile)
{
    profile->out_of_memory = true;
    return NONE;
}

struct profile_index *index_of(struct profile *profile)
{
    if (profile->index)
        return profile->index;

    struct profile_index *index = calloc(1, sizeof *index);

    if (!index || !array_push(&index->texts, (struct text){.bytes = ""})) {
        free(index);
        index_fail(profile);
        return NULL;
    }
    return profile->index = index;
}

void index_free(struct profile_index *index)
{
    if (!index)
        return;
    array_each (chunk, &index->chunks)
        free(*chunk);
    array_free(&index->chunks);
    array_free(&index->texts);
    array_free(&index->words);
    array_free(&index->inline_hashes);
    array_free(&index->text_ranks);
    lookup_free(&index->text_finder.lookup);
    for (int table = 0; table < TABLE_COUNT; table++)
        lookup_free(&index->finders[table].lookup);
    free(index);
}

static char *copy_text(struct profile_index *index, const char *bytes, size_t size)
{
    if (size >= index->spare_bytes) {
        size_t room = size + ((size_t)SMALLEST_CHUNK_BYTES << MIN(index->chunks.count, DOUBLINGS));
        char *chunk = array_reserve(&index->chunks, 1) ? malloc(room) : NULL;

        if (!chunk)
            return NULL;
        index->chunks.at[index->chunks.count++] = index->spare = chunk;
        index->spare_bytes = room;
    }

    char *copy = memcpy(index->spare, bytes, size);

    copy[size] = 0;
    index->spare += size + 1;
    index->spare_bytes -= size + 1;
    return copy;
}

text_id index_add_text(struct profile *profile, const char *bytes, size_t size)
{
    struct profile_index *index = index_of(profile);
    const char *copy = index && size < NONE ? copy_text(index, bytes, size) : NULL;

    if (copy &&
        array_push(&index->texts,
                   (struct text){.bytes = copy, .hash = hash_bytes(bytes, size, 0), .size = (uint32_t)size}))
        return index->texts.count - 1;
    index_fail(profile);
    return 0;
}

static bool enter_texts(struct profile_index *index)
{
    for (struct finder *finder = &index->text_finder; finder->entered < index->texts.count; finder->entered++)
        if (!lookup_add(&finder->lookup, index->texts.at[finder->entered].hash, finder->entered))
            return false;
    return true;
}

text_id profile_intern_bytes(struct profile *profile, const char *bytes, size_t size)
{
    if (!size || !(size = strnlen(bytes, size)))
        return 0;

    struct profile_index *index = index_of(profile);
    uint64_t hash = hash_bytes(bytes, size, 0);

    if (!index || !enter_texts(index)) {
        index_fail(profile);
        return 0;
    }

    const struct text *texts = index->texts.at;
    text_id text = lookup_find(&index->text_finder.lookup, hash, i,
                               texts[i].size == size && !memcmp(texts[i].bytes, bytes, size));

    return text != NONE ? text : index_add_text(profile, bytes, size);
}

text_id profile_intern(struct profile *profile, const char *text)
{
    return text ? profile_intern_bytes(profile, text, strlen(text)) : 0;
}

const char *profile_text(const struct profile *profile, text_id text)
{
    return text ? profile->index->texts.at[text].bytes : "";
}

uint32_t profile_text_count(const struct profile *profile)
{
    return index_text_count(profile);
}

static bool rank_texts(struct profile_index *index)
{
    uint32_t count = index->texts.count, *order = malloc(count * sizeof *order);
    const char **texts = malloc(count * sizeof *texts);

    for (text_id text = 0; texts && text < count; text++)
        texts[text] = index->texts.at[text].bytes;

    bool sorted = order && texts && sort_by_texts(order, count, texts) &&
                  array_append(&index->text_ranks, NULL, count - index->text_ranks.count);

    for (uint32_t i = 0; sorted && i < count; i++)
        index->text_ranks.at[order[i]] = i;
    free(order);
    free(texts);
    return sorted;
}

const uint32_t *profile_text_ranks(const struct profile *profile)
{
    static const uint32_t only_empty_text[1];
    struct profile_index *index = profile->index;

    if (!index)
        return only_empty_text;
    return index->text_ranks.count == index->texts.count || rank_texts(index) ? index->text_ranks.at : NULL;
}
