/* Leaves functions by the compiler's own longjmp, which is no call. */
static void *place[5];
int sink;

__attribute__((noinline)) static void after(void)
{
    sink++;
}

__attribute__((noinline)) static void jump(void)
{
    after();
    __builtin_longjmp(place, 1);
}

int main(void)
{
    for (volatile int i = 0; i < 3; i++) {
        if (!__builtin_setjmp(place))
            jump();
        after();
    }
    return 0;
}
