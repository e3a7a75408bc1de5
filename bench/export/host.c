/* export-bench METHODS BLOCKS SEED registers and runs that many blocks in each method, and exits. */
#include "tests/support/random.h"

#include <iprof/iprof.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    unsigned long methods = strtoul(argv[1], NULL, 10), blocks = strtoul(argv[2], NULL, 10);
    uint64_t shape_seed = 1, run_seed = strtoull(argv[3], NULL, 10);

    for (unsigned long i = 0; i < methods; i++) {
        char name[64];

        snprintf(name, sizeof name, "package%u.Class%u.method%lu", random_below(&shape_seed, 100),
                 random_below(&shape_seed, 1000), i);

        iprof_method_id method = iprof_method_register(name);

        for (unsigned long j = 0; j < blocks; j++) {
            iprof_block_id block = iprof_block_register(method, 1 + random_below(&shape_seed, 30));

            /* Few runs, since counting is not what is timed; enough that sorting scatters the rows. */
            for (uint32_t runs = random_below(&run_seed, 4); runs; runs--)
                iprof_block_enter(block);
        }
    }
    return 0;
}
