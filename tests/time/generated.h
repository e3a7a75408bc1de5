/* The two pieces of x86-64 code that the tests of time generate, and a clock to check samples against. */
#ifndef TESTS_TIME_GENERATED_H
#define TESTS_TIME_GENERATED_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

/* Goes round a loop `count` times, calling `helper` each time or not at all. */
typedef void generated(uint64_t count, void (*helper)(void));

static const uint8_t spinning_code[] = {
    0x48, 0xff, 0xcf, /* 1: dec %rdi */
    0x75, 0xfb,       /*    jnz 1b */
    0xc3,             /*    ret */
};

/* It keeps no frame pointer, so nothing but unwind tables can lead back to it. */
static const uint8_t calling_code[] = {
    0x57, 0x56, 0x56,             /*    push %rdi; push %rsi; push %rsi */
    0xff, 0x14, 0x24,             /* 1: call *(%rsp) */
    0x48, 0xff, 0x4c, 0x24, 0x10, /*    decq 16(%rsp) */
    0x75, 0xf6,                   /*    jnz 1b */
    0x48, 0x83, 0xc4, 0x18,       /*    add $24, %rsp */
    0xc3,                         /*    ret */
};

enum {
    CALLING_FRAME_BYTES = 32 /* With the return address. */
};

static inline uint8_t *map_code(size_t size)
{
    void *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (code == MAP_FAILED)
        abort();
    return (uint8_t *)code;
}

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t thread_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * Whether the thread's clock is short of `deadline_ns`. Reading that clock lets a busy kernel switch threads
 * between ticks, which makes samples scarce; so it is not read until it could have got there.
 */
static inline int is_before(uint64_t deadline_ns)
{
    static __thread uint64_t awaited_ns, soonest_ns;

    if (deadline_ns == awaited_ns && clock_ns(CLOCK_MONOTONIC) < soonest_ns)
        return 1;

    uint64_t now_ns = thread_ns();

    awaited_ns = now_ns < deadline_ns ? deadline_ns : 0;
    soonest_ns = clock_ns(CLOCK_MONOTONIC) + (deadline_ns - now_ns) + 2000000;
    return now_ns < deadline_ns;
}

/* Native work that stays within the function that it is inlined into. */
__attribute__((always_inline)) static inline void spin(uint64_t count)
{
    while (count--)
        __asm__ volatile("");
}

#endif
