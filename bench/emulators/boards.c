/* boards THREADS FIRMWARE.elf: the example board, once on each thread. */
#define main board_main
#include "docs/examples/firmware/board.c" // NOLINT(bugprone-suspicious-include)
#undef main

#include <pthread.h>
#include <stdlib.h>

static void *run(void *path)
{
    run_board(path);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[64];
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;

    if (count < 1 || count > 64)
        errx(2, "usage: boards THREADS FIRMWARE.elf");
    load(argv[2]);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run, argv[2]) != 0)
            errx(1, "cannot start a thread");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
