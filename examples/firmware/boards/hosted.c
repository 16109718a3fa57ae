/* Any processor under an operating system. */
#include "board.h"
#include <stdio.h>

void board_print(const char *text)
{
    fputs(text, stdout);
    fflush(stdout); /* a sanitizer may end the program at any point */
}

uint32_t board_clock(void)
{
    return 0;
}

int32_t board_stack_peak(void)
{
    return 0;
}
