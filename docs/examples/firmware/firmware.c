/* Bare-metal firmware for a Cortex-M4: it filters a sensor's readings, frames them and sends a checksum. */
#include <stdint.h>

#ifndef READINGS
#define READINGS 4096
#endif

#define UART_DATA (*(volatile uint32_t *)0x40004000)
#define UART_CONTROL (*(volatile uint32_t *)0x40004008)
#define RESET_CONTROL (*(volatile uint32_t *)0xe000ed0c)

#define APART __attribute__((noinline, used)) /* Keeps its own name and row in a profile. */

enum {
    WINDOW = 5,
    FRAME = 32
};

APART static int32_t read_sensor(uint32_t *noise)
{
    *noise = *noise * 1664525 + 1013904223;
    return (int32_t)(*noise >> 22) - 512;
}

APART static int32_t median(const int32_t *window)
{
    int32_t sorted[WINDOW];

    for (int i = 0; i < WINDOW; i++) {
        int at = i;

        for (; at && sorted[at - 1] > window[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = window[i];
    }
    return sorted[WINDOW / 2];
}

APART static uint8_t clamp(int32_t value)
{
    if (value < -100)
        value = -100;
    if (value > 100)
        value = 100;
    return (uint8_t)(value + 100);
}

/* CRC-32. -DSMALL_CRC saves the table's 64 bytes, and breaks the instruction budget. */
APART static uint32_t checksum(uint32_t crc, const uint8_t *bytes, int size)
{
    while (size--) {
        crc ^= *bytes++;
#ifdef SMALL_CRC
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
#else
#define STEP(crc) ((crc) >> 1 ^ ((crc) & 1 ? 0xedb88320 : 0))
#define ENTRY(nibble) STEP(STEP(STEP(STEP(nibble##U))))
        static const uint32_t table[] = {ENTRY(0),  ENTRY(1),  ENTRY(2),  ENTRY(3), ENTRY(4),  ENTRY(5),
                                         ENTRY(6),  ENTRY(7),  ENTRY(8),  ENTRY(9), ENTRY(10), ENTRY(11),
                                         ENTRY(12), ENTRY(13), ENTRY(14), ENTRY(15)};

        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
#endif
    }
    return crc;
}

APART static void send(uint32_t word)
{
    UART_CONTROL = 1;
    for (int shift = 28; shift >= 0; shift -= 4)
        UART_DATA = (uint8_t)"0123456789abcdef"[word >> shift & 15];
    UART_DATA = '\n';
}

APART static void sample(void)
{
    int32_t window[WINDOW];
    uint8_t frame[FRAME];
    uint32_t noise = 1, crc = UINT32_MAX;

    for (int i = 0; i < WINDOW; i++)
        window[i] = read_sensor(&noise);
    for (int i = 0; i < READINGS; i++) {
        window[i % WINDOW] = read_sensor(&noise);
        frame[i % FRAME] = clamp(median(window));
        if (i % FRAME == FRAME - 1)
            crc = checksum(crc, frame, FRAME);
    }
    send(~crc);
}

void reset(void)
{
    sample();
    RESET_CONTROL = 0x05fa0004;
    for (;;)
        ;
}

/* The first stack pointer, and where to start. */
__attribute__((section(".vectors"), used)) static void *const vectors[] = {(void *)0x20010000, reset};
