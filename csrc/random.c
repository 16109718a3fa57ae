#include "random.h"

uint32_t dgann_random(uint32_t *state)
{
    uint32_t bits = *state += UINT32_C(0x9E3779B9);
    bits = (bits ^ bits >> 16) * UINT32_C(0x21F0AAAD);
    bits = (bits ^ bits >> 15) * UINT32_C(0x735A2D97);
    return bits ^ bits >> 15;
}

uint32_t dgann_random_below(uint32_t *state, uint32_t bound)
{
    return (dgann_random(state) >> 16) * bound >> 16;
}

int32_t dgann_random_within(uint32_t *state, int32_t radius)
{
    return (int32_t)dgann_random_below(state, 2u * (uint32_t)radius + 1u) - radius;
}
