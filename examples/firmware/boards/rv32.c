/* QEMU's generic RISC-V board, with no C library. */
#include "bare_metal.h"

#define UART (*(volatile char *)0x10000000u)
#define FINISHER (*(volatile uint32_t *)0x00100000u)
enum { FINISHER_FAIL = 0x3333, FINISHER_PASS = 0x5555 };

__asm__(".pushsection .reset, \"ax\"\n"
        ".global reset\n"
        "reset: la sp, stack_top\n"
        "       la t0, trap\n"
        "       csrw mtvec, t0\n"
        "       j board_run\n"
        ".popsection");

__attribute__((aligned(4))) void trap(void)
{
    board_fail("trap\n");
}

void board_print(const char *text)
{
    while (*text != '\0') UART = *text++;
}

void board_exit(int status)
{
    FINISHER = status == 0 ? FINISHER_PASS : (uint32_t)status << 16 | FINISHER_FAIL;
    for (;;) continue;
}

uint32_t board_clock(void)
{
    uint32_t retired;
    __asm__ volatile("csrr %0, minstret" : "=r"(retired));
    return retired;
}
