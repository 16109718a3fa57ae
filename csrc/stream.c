/* The streaming stage, on many recordings at once. Each loop keeps to 16 bits, so that a vector
 * holds as many recordings as it can. */
#include "integer.h"
#include "kernels.h"
#include "random.h"

#define UNITY 256 /* a gain of 1 */

static int32_t present(int16_t input)
{
    return input == DGANN_NO_SAMPLE ? 0 : input;
}

void dgann_gather(int16_t *signals, const dgann_batch *batch, const dgann_source *source)
{
    const size_t rows = batch->rows, cells = rows * batch->length;
    for (size_t r = 0; r < rows; r++) {
        const int16_t *inputs = source->inputs + source->starts[r];
        const int32_t length = batch->lengths[r], is_copy = source->seeds[r] != 0;
        uint32_t random = source->seeds[r];
        const int32_t delay =
            dgann_random_within(&random, is_copy * length * source->delay / UNITY);
        const int32_t gain = UNITY + dgann_random_within(&random, is_copy * source->gain);
        for (size_t c = 0; c < source->channels; c++) {
            const int16_t *own = inputs + c * source->samples;
            const int16_t *other =
                inputs + (size_t)dgann_random_below(&random, source->channels) * source->samples;
            const int32_t leak = dgann_random_within(&random, is_copy * source->crosstalk);
            int16_t *signal = signals + c * cells + r;
            int32_t value = 0;
            for (int32_t t = 0; t < length; t++, signal += rows) {
                const int32_t at = max32(0, min32(t - delay, length - 1));
                if (own[at] != DGANN_NO_SAMPLE)
                    value = (gain * own[at] + leak * present(other[at])) >> 8;
                *signal = (int16_t)clamp32(value, DGANN_SAMPLE_LIMIT);
            }
        }
    }
}

/* How many rows to work on at time `t`, of the `rows` before. Those at the end that have finished
 * are dropped, a vector at a time, so a batch that is sorted from long to short wastes little. */
static size_t still_running(const dgann_batch *batch, size_t rows, size_t t)
{
    for (size_t r = rows; r > 0 && (size_t)batch->lengths[r - 1] <= t; r--)
        if ((r - 1) % 16 == 0) rows = r - 1;
    return rows;
}

/* A number in 16.16 fixed point, as whole * 65536 + part. Vectors multiply by those in 16 bits,
 * where a compiler would widen a product, or a shift by a variable. */
typedef struct {
    int16_t whole, part;
} factor;

static factor factor_of(int32_t fixed)
{
    const int32_t whole = (fixed + 32768) >> 16;
    return (factor){(int16_t)whole, (int16_t)(fixed - whole * 65536)};
}

/* Rounds down. */
static int16_t times(int16_t value, factor by)
{
    return (int16_t)((int16_t)((int32_t)value * by.whole) +
                     (int16_t)((int32_t)value * by.part >> 16));
}

static void filter_step(int16_t *DGANN_RESTRICT low, int16_t *DGANN_RESTRICT band,
                        const int16_t *last_low, const int16_t *last_band, const int16_t *input,
                        size_t rows, factor turn, factor damp)
{
    for (size_t r = 0; r < rows; r++) {
        low[r] = (int16_t)(last_low[r] + times(last_band[r], turn));
        const int16_t high = (int16_t)(times((int16_t)(input[r] - last_band[r]), damp) - low[r]);
        band[r] = (int16_t)(last_band[r] + times(high, turn));
    }
}

static void filter(dgann_kernels kernels, int16_t *low, int16_t *band, const int16_t *input,
                   const dgann_batch *batch, uint8_t frequency, uint8_t damping)
{
    (void)kernels;
    const size_t rows = batch->rows;
    const factor turn = factor_of((int32_t)frequency << 9),
                 damp = factor_of(INT32_C(65536) >> damping);
    for (size_t r = 0; r < rows; r++) {
        low[r] = 0;
        band[r] = times(times(input[r], damp), turn);
    }
    for (size_t t = 1, at = rows, running = rows; t < batch->length; t++, at += rows) {
        running = still_running(batch, running, t);
        filter_step(low + at, band + at, low + at - rows, band + at - rows, input + at, running,
                    turn, damp);
    }
}

DGANN_VECTORISED(filter,
                 (int16_t * low, int16_t *band, const int16_t *input, const dgann_batch *batch,
                  uint8_t frequency, uint8_t damping),
                 (low, band, input, batch, frequency, damping))

void dgann_filter(int16_t *low, int16_t *band, const int16_t *input, const dgann_batch *batch,
                  uint8_t frequency, uint8_t damping, dgann_kernels kernels)
{
    filter_dispatch(kernels, low, band, input, batch, frequency, damping);
}

static void pool_step(int16_t *DGANN_RESTRICT totals, const dgann_pool *pool,
                      const dgann_batch *batch, int16_t t, size_t running)
{
    const size_t rows = batch->rows;
    const int16_t *first = pool->first + (size_t)t * rows,
                  *second = pool->second + (size_t)t * rows;
    const int16_t *lengths = batch->lengths, bias = pool->bias, ceiling = batch->ceiling;
    const int16_t sign = pool->subtracts ? -1 : 1, mirror = pool->rectifies ? -1 : 1;
    const factor scale = factor_of(INT32_C(131072) >> pool->shift);
    for (size_t r = 0; r < running; r++) {
        const int16_t a = first[r], b = (int16_t)(second[r] * sign);
        const int16_t half = (int16_t)((a & b) + ((a ^ b) >> 1)); /* their sum may need 17 bits */
        const int16_t value = times(half, scale), mirrored = (int16_t)(value * mirror);
        int16_t level = (int16_t)((value > mirrored ? value : mirrored) + bias);
        level = level > 0 ? level : 0;
        level = level < ceiling ? level : ceiling;
        totals[r] = (int16_t)(totals[r] + (t < lengths[r] ? level : 0));
    }
}

static void pool_all(dgann_kernels kernels, int16_t *totals, const dgann_pool *pools, size_t count,
                     const dgann_batch *batch)
{
    (void)kernels;
    const uint32_t rate = DGANN_SPAN_RATE(batch->length);
    size_t running = batch->rows;
    for (size_t at = 0; at < count * batch->rows; at++) totals[at] = 0;
    /* Time is the outer loop, since pools share signals that are too long for the cache. */
    for (uint16_t t = 0; t < batch->length; t++) {
        running = still_running(batch, running, t);
        for (size_t p = 0; p < count; p++)
            if (pools[p].spans >> (t * rate >> 20) & 1)
                pool_step(totals + p * batch->rows, pools + p, batch, (int16_t)t, running);
    }
}

DGANN_VECTORISED(pool_all,
                 (int16_t * totals, const dgann_pool *pools, size_t count,
                  const dgann_batch *batch),
                 (totals, pools, count, batch))

void dgann_pool_totals(int16_t *totals, const dgann_pool *pools, size_t count,
                       const dgann_batch *batch, dgann_kernels kernels)
{
    pool_all_dispatch(kernels, totals, pools, count, batch);
}
