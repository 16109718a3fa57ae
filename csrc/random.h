/* The core's generator: a counter through a 32-bit mixer, so any seed is a good one. */
#ifndef DGANN_RANDOM_H
#define DGANN_RANDOM_H

#include <stdint.h>

uint32_t dgann_random(uint32_t *state);

/* A number from 0 to bound - 1, for a bound of at most 65536. */
uint32_t dgann_random_below(uint32_t *state, uint32_t bound);

/* A number from -radius to radius, for a radius of at most 32767. */
int32_t dgann_random_within(uint32_t *state, int32_t radius);

#endif
