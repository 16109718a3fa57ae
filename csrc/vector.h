/* Multiply-adds on 16-bit vectors, whose best form compilers do not find by themselves.
 * `resolved` comes from dgann_kernels_resolve. */
#ifndef DGANN_VECTOR_H
#define DGANN_VECTOR_H

#include "dgann.h"

/* The exact dot product. `b` must not hold -32768. */
int64_t dgann_dot(dgann_kernels resolved, const int16_t *a, const int16_t *b, size_t count);

/* sums += a_weight * a + b_weight * b, which must not overflow. */
void dgann_add_pair(dgann_kernels resolved, int32_t *sums, int16_t a_weight, const int16_t *a,
                    int16_t b_weight, const int16_t *b, size_t count);

#endif
