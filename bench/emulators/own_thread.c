/*
 * Linked with --wrap, this runs the first worker of bench/programs/driver.h on the main thread, so that a
 * guest with one worker has one thread, as the programs that it stands for do.
 */
#include <pthread.h>
#include <stddef.h>

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                          void *data);
int __real_pthread_join(pthread_t thread, void **result);

static void *(*first_work)(void *), *first_data;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                          void *data)
{
    if (first_work)
        return __real_pthread_create(thread, attributes, work, data);
    *thread = pthread_self();
    first_work = work;
    first_data = data;
    return 0;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    if (!pthread_equal(thread, pthread_self()))
        return __real_pthread_join(thread, result);
    first_work(first_data);
    return 0;
}
