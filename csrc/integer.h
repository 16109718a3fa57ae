/* Integer helpers. The core relies on >> rounding negative numbers down, which C99 leaves to the
 * compiler, so that is checked here. */
#ifndef DGANN_INTEGER_H
#define DGANN_INTEGER_H

#include <stdint.h>

typedef char dgann_shift_must_round_down[(-3 >> 1) == -2 ? 1 : -1];

static inline int32_t min32(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static inline int32_t max32(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static inline int32_t abs32(int32_t value)
{
    return value < 0 ? -value : value;
}

/* Holds `value` within +-limit. */
static inline int32_t clamp32(int32_t value, int32_t limit)
{
    return max32(-limit, min32(value, limit));
}

static inline int32_t clamp64(int64_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : (int32_t)value;
}

static inline int bit_length(uint32_t value)
{
    int length = 0;
    for (; value; value >>= 1) length++;
    return length;
}

/* Rounds down. The denominator is not 0, and the numerator is below 2^63. */
uint64_t dgann_divide(uint64_t numerator, uint64_t denominator);

#endif
