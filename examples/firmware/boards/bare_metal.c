/* Runs main on a painted stack, so that the deepest use can be read off afterwards. */
#include "bare_metal.h"

#define PAINT 0xA5

extern volatile uint8_t stack_bottom[], stack_top[]; /* placed by the linker */

int main(void);

void board_run(void)
{
    const uintptr_t in_use = (uintptr_t)__builtin_frame_address(0) - 32;
    for (volatile uint8_t *byte = stack_bottom; (uintptr_t)byte < in_use; byte++) *byte = PAINT;
    const int status = main();
    if (*stack_bottom != PAINT) board_fail("stack overflow\n");
    board_exit(status);
}

void board_fail(const char *why)
{
    board_print(why);
    board_exit(1);
}

int32_t board_stack_peak(void)
{
    const volatile uint8_t *byte = stack_bottom;
    while (*byte == PAINT) byte++;
    return (int32_t)((uintptr_t)stack_top - (uintptr_t)byte);
}
