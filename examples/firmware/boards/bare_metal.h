/* What the chips without an operating system share. */
#ifndef BARE_METAL_H
#define BARE_METAL_H

#include "board.h"

/* Each chip calls this once its memory is ready. It does not return. */
void board_run(void);

/* Each chip defines this. It stops the emulator. */
void board_exit(int status);

void board_fail(const char *why);

#endif
