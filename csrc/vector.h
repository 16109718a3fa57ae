/* The exact dot product of 16-bit vectors. Compilers do not find its best form by themselves. */
#ifndef DGANN_VECTOR_H
#define DGANN_VECTOR_H

#include "dgann.h"

/* `b` must not hold -32768. */
int64_t dgann_dot(dgann_kernels resolved, const int16_t *a, const int16_t *b, size_t count);

#endif
