/* Printing numbers without a C library. */
#include "board.h"

static void print_decimal(int32_t number, char ending)
{
    char text[13], *first = text + sizeof text;
    *--first = '\0';
    *--first = ending;
    uint32_t rest = number < 0 ? 0u - (uint32_t)number : (uint32_t)number;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest != 0);
    if (number < 0) *--first = '-';
    board_print(first);
}

void board_print_number(int32_t number)
{
    print_decimal(number, ' ');
}

void board_report(const char *name, int32_t number)
{
    board_print(name);
    board_print(": ");
    print_decimal(number, '\n');
}
