/* Suggests a word by edit distance. */
#include "export/command/disassembly/filter/nearest.h"

#include "export/base/array.h"

#include <ctype.h>
#include <stdio.h>

static int same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance in half steps. Swapping neighbours and doubling a letter are the likeliest slips. */
static unsigned distance(const char *typed, const char *word)
{
    unsigned rows[3][NEAREST_SIZE];
    unsigned height = (unsigned)strnlen(typed, NEAREST_SIZE - 1),
             width = (unsigned)strnlen(word, NEAREST_SIZE - 1);

    for (unsigned x = 0; x <= width; x++)
        rows[0][x] = 2 * x;
    for (unsigned y = 1; y <= height; y++) {
        unsigned *row = rows[y % 3], *above = rows[(y + 2) % 3], *second_above = rows[(y + 1) % 3];
        unsigned extra = y > 1 && same(typed[y - 1], typed[y - 2]) ? 1 : 2;

        row[0] = above[0] + extra;
        for (unsigned x = 1; x <= width; x++) {
            unsigned missing = x > 1 && same(word[x - 1], word[x - 2]) ? 1 : 2;
            unsigned replaced = above[x - 1] + (same(typed[y - 1], word[x - 1]) ? 0 : 2);

            row[x] = MIN(replaced, MIN(above[x] + extra, row[x - 1] + missing));
            if (x > 1 && y > 1 && same(typed[y - 1], word[x - 2]) && same(typed[y - 2], word[x - 1]))
                row[x] = MIN(row[x], second_above[x - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

void nearest_offer(struct nearest *nearest, const char *word)
{
    unsigned cost = distance(nearest->wanted, word);

    if (!nearest->best[0] || cost < nearest->cost) {
        snprintf(nearest->best, sizeof nearest->best, "%s", word);
        nearest->cost = cost;
    }
}
