/* Recursion, and indirect calls to few targets, to many, and to one that the module does not know. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static int outer(int n)
{
    return fib(n) + 1;
}

#define CASE(name)           \
    static long name(long n) \
    {                        \
        return n + 1;        \
    }
// clang-format off
CASE(c0) CASE(c1) CASE(c2) CASE(c3) CASE(c4) CASE(c5) CASE(c6) CASE(c7) CASE(c8)

int main(int argc, char **argv)
// clang-format on
{
    int (*few[])(int) = {outer, abs, (int (*)(int))dlsym(RTLD_DEFAULT, "ffs")};
    long (*many[])(long) = {c0, c1, c2, c3, c4, c5, c6, c7, c8, labs};
    long sum = 0;

    (void)argv;
    for (int n = 0; n < 31; n++) {
        int i = argc > 1 ? 30 - n : n;

        sum += few[i % 3](10) + many[i % 10](i);
    }
    printf("%ld\n", sum);
    return 0;
}
