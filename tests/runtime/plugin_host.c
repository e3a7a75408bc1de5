/* Loads libiprof with dlopen(), counts on a thread, and unloads it before that thread ends. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>

static void *use_and_unload(void *path)
{
    void *library = dlopen(path, RTLD_NOW);

    if (!library)
        return path;

    uint32_t (*method_register)(const char *) = dlsym(library, "iprof_method_register");
    uint32_t (*block_register)(uint32_t, uint32_t) = dlsym(library, "iprof_block_register");
    void (*block_enter)(uint32_t) = dlsym(library, "iprof_block_enter");

    block_enter(block_register(method_register("work"), 1));
    dlclose(library);
    return NULL;
}

int main(int argc, char **argv)
{
    void *failed = NULL;
    pthread_t thread;

    for (int i = 0; i < 3 && !failed; i++)
        if (pthread_create(&thread, NULL, use_and_unload, argv[argc - 1]) != 0 ||
            pthread_join(thread, &failed) != 0)
            return 1;
    return failed != NULL;
}
