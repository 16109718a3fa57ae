/* The arithmetic on long columns that least squares needs. */
#include "integer.h"
#include "kernels.h"
#include "vector.h"

#define BLOCK 64u

static void centre(dgann_kernels kernels, int64_t *squares, int16_t *columns, size_t count,
                   size_t rows)
{
    for (size_t i = 0; i < count; i++, columns += rows) {
        uint32_t sum = 0;
        for (size_t r = 0; r < rows; r++) sum += (uint16_t)columns[r];
        const int16_t mean = (int16_t)dgann_divide(sum + rows / 2, rows);
        for (size_t r = 0; r < rows; r++) columns[r] = (int16_t)(columns[r] - mean);
        squares[i] = dgann_dot(kernels, columns, columns, rows);
    }
}

DGANN_VECTORISED(centre, (int64_t * squares, int16_t *columns, size_t count, size_t rows),
                 (squares, columns, count, rows))

void dgann_centre(int64_t *squares, int16_t *columns, size_t count, size_t rows,
                  dgann_kernels kernels)
{
    centre_dispatch(kernels, squares, columns, count, rows);
}

void dgann_products(int32_t *products, int64_t *squares, const int16_t *a, size_t a_count,
                    const int16_t *b, size_t b_count, size_t rows, dgann_kernels kernels)
{
    const dgann_kernels resolved = dgann_kernels_resolve(kernels);
    for (size_t i = 0; i < a_count; i++, a += rows) {
        squares[i] = 0;
        for (size_t j = 0; j < b_count; j++) {
            const int64_t product = (dgann_dot(resolved, a, b + j * rows, rows) + 16384) >> 15;
            *products++ = (int32_t)product;
            squares[i] += product * product;
        }
    }
}

static void combine(dgann_kernels kernels, int16_t *result, const int16_t *columns,
                    const int16_t *weights, size_t count, size_t rows, uint8_t shift)
{
    (void)kernels;
    for (size_t start = 0; start < rows; start += BLOCK) {
        const size_t length = rows - start < BLOCK ? rows - start : BLOCK;
        int32_t sums[BLOCK];
        for (size_t r = 0; r < length; r++) sums[r] = (int32_t)1 << shift >> 1;
        for (size_t j = 0; j < count; j++) {
            const int16_t *column = columns + j * rows + start;
            for (size_t r = 0; r < length; r++) sums[r] += (int32_t)weights[j] * column[r];
        }
        for (size_t r = 0; r < length; r++)
            result[start + r] = (int16_t)clamp32(sums[r] >> shift, INT16_MAX);
    }
}

DGANN_VECTORISED(combine,
                 (int16_t * result, const int16_t *columns, const int16_t *weights, size_t count,
                  size_t rows, uint8_t shift),
                 (result, columns, weights, count, rows, shift))

void dgann_combine(int16_t *result, const int16_t *columns, const int16_t *weights, size_t count,
                   size_t rows, uint8_t shift, dgann_kernels kernels)
{
    combine_dispatch(kernels, result, columns, weights, count, rows, shift);
}
