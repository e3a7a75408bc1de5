/* Finds the valid word that a misspelt one was most likely meant to be. */
#ifndef EXPORT_COMMAND_DISASSEMBLY_FILTER_NEAREST_H
#define EXPORT_COMMAND_DISASSEMBLY_FILTER_NEAREST_H

enum {
    NEAREST_SIZE = 200 /* Only this much of each word is compared. */
};

/* Start with {.wanted = word}. */
struct nearest {
    const char *wanted;
    char best[NEAREST_SIZE]; /* Empty until something is offered. */
    unsigned cost;
};

void nearest_offer(struct nearest *nearest, const char *word);

#endif
