/* The little that the examples, tests and benchmarks need from a board. Returning from main stops
 * the emulator with that status. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_print(const char *text);

/* Prints the number and a space. */
void board_print_number(int32_t number);

/* Prints the line "name: number". */
void board_report(const char *name, int32_t number);

/* A running count: instructions on Cortex-M0 and RV32, cycles on AVR, and 0 elsewhere. */
uint32_t board_clock(void);

/* The most bytes of stack in use since reset, or 0 under an operating system. */
int32_t board_stack_peak(void);

#endif
