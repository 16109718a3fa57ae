/* What each task gives main.c. */
#include "dgann.h"

/* Nonzero if the run started. */
int start(uint32_t seed);

/* Does the smallest step. Nonzero once the task is solved. */
int step(void);

/* Nonzero if the network's own predictions bear that out. */
int verify(void);
