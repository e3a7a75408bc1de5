/* Tail calls that would overflow the stack if they became calls. */
#include <stdio.h>

#define DEPTH 2000000

static volatile int sink;

int odd(int n);

__attribute__((noinline)) int even(int n)
{
    sink = n;
    return n ? odd(n - 1) : 1;
}

__attribute__((noinline)) int odd(int n)
{
    sink = n;
    return n ? even(n - 1) : 0;
}

static void dispatch(int n);
static void (*volatile next)(int) = dispatch;

static void dispatch(int n)
{
    if (n)
        next(n - 1);
}

#ifdef __clang__
#define MUST_TAIL __attribute__((musttail))
#else
#define MUST_TAIL
#endif

__attribute__((noinline)) int print(const char *text)
{
    MUST_TAIL return puts(text);
}

int main(void)
{
    next(DEPTH);
    return print(even(DEPTH) ? "even" : "odd") < 0;
}
