/* QEMU's micro:bit: an nRF51 with 16 KB of RAM, which faults on unaligned loads. */
#include "bare_metal.h"

#define TIMER0(offset) (*(volatile uint32_t *)(0x40008000u + (offset)))
enum { START = 0x000, CAPTURE = 0x040, BIT_MODE = 0x508, PRESCALER = 0x510, CAPTURED = 0x540 };
enum { SYS_WRITE0 = 0x04, SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };

extern uint32_t data_image[], data_start[], data_end[], bss_end[];

static void semihost(uint32_t call, const void *argument)
{
    register uint32_t r0 __asm__("r0") = call;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text)
{
    semihost(SYS_WRITE0, text);
}

void board_exit(int status)
{
    const uint32_t reason[2] = {APPLICATION_EXIT, (uint32_t)status};
    semihost(SYS_EXIT_EXTENDED, reason);
}

/* The emulator is told that an instruction takes 64 ns, and the timer ticks every 62.5. */
uint32_t board_clock(void)
{
    static uint64_t ticks; /* wider than the timer, so that the count wraps at 2^32 too */
    TIMER0(CAPTURE) = 1;
    ticks += TIMER0(CAPTURED) - (uint32_t)ticks;
    return (uint32_t)(ticks * 125 / 128);
}

void reset(void)
{
    const uint32_t *image = data_image;
    for (uint32_t *word = data_start; word != bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)data_end ? *image++ : 0;
    TIMER0(BIT_MODE) = 3; /* 32 bits */
    TIMER0(PRESCALER) = 0;
    TIMER0(START) = 1;
    board_run();
}

static void fault(void)
{
    board_fail("hard fault\n");
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {reset, fault,
                                                                                   fault};
