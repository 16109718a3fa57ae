/* Activation functions, free of tables and branches so that loops over them vectorise. */
#ifndef DGANN_ACTIVATION_H
#define DGANN_ACTIVATION_H

#include "dgann.h"
#include "integer.h"

#define HIDDEN_LIMIT INT16_MAX

/* With v = (1 - |x| / 4)^2, a polynomial in v follows 1 - tanh |x|. Its coefficients are in
 * units of 2^-15, and add up to one, so that tanh 0 is exactly 0. */
static inline int32_t fixed_tanh(int32_t x)
{
    const int32_t gap = 4 * (int32_t)DGANN_ONE - abs32(clamp32(x, 4 * (int32_t)DGANN_ONE));
    const int32_t v = gap * gap >> 13;
    int32_t tail = 43384 - (35520 * v >> 15);
    tail = 22152 + (tail * v >> 15);
    tail = 2752 + (tail * (v * v >> 15) >> 15);
    const int32_t magnitude = DGANN_ONE - ((tail * v + ((int32_t)1 << 17)) >> 18);
    return x < 0 ? -magnitude : magnitude;
}

static inline int32_t activate(uint8_t activation, int32_t x)
{
    switch (activation) {
    case DGANN_RELU: return max32(x, 0);
    case DGANN_STEP: return x >= 0;
    case DGANN_SIGN: return x >= 0 ? DGANN_ONE : -DGANN_ONE;
    case DGANN_TANH: return fixed_tanh(x);
    case DGANN_LOGISTIC: return (DGANN_ONE + fixed_tanh(x >> 1)) >> 1;
    default: return x;
    }
}

/* activate(), for callers that can share one copy of it. */
int32_t dgann_activate(uint8_t activation, int32_t x);

/* The unit's values for `sums`, which may be the same array. Where flash is plentiful, each
 * activation has its own loop, which is what lets the compiler vectorise it. */
static inline void activate_all(int32_t *values, const int32_t *sums, size_t count,
                                const dgann_unit *unit)
{
    const uint8_t shift = unit->shift;
#if SIZE_MAX > 0xFFFFFFFFu
#define ACTIVATE_AS(activation)                                                                    \
    for (size_t i = 0; i < count; i++) values[i] = activate(activation, sums[i] >> shift)
    switch (unit->activation) {
    case DGANN_RELU: ACTIVATE_AS(DGANN_RELU); break;
    case DGANN_STEP: ACTIVATE_AS(DGANN_STEP); break;
    case DGANN_SIGN: ACTIVATE_AS(DGANN_SIGN); break;
    case DGANN_TANH: ACTIVATE_AS(DGANN_TANH); break;
    case DGANN_LOGISTIC: ACTIVATE_AS(DGANN_LOGISTIC); break;
    default: ACTIVATE_AS(DGANN_LINEAR);
    }
#undef ACTIVATE_AS
#else
    for (size_t i = 0; i < count; i++)
        values[i] = dgann_activate(unit->activation, sums[i] >> shift);
#endif
}

#endif
