#include "integer.h"

uint64_t dgann_divide(uint64_t numerator, uint64_t denominator)
{
#if SIZE_MAX > 0xFFFFFFFFu
    return numerator / denominator;
#else
    /* The compiler's own routines would cost a small chip a kilobyte of flash. */
    uint64_t quotient = 0;
    int places = 0;
    for (; denominator < numerator; denominator <<= 1) places++;
    for (; places >= 0; places--, denominator >>= 1) {
        quotient <<= 1;
        if (numerator >= denominator) numerator -= denominator, quotient++;
    }
    return quotient;
#endif
}
