/* The state of a dgann_fit run, shared by its three parts:
 *   fit.c            sweeps, and which increments are kept
 *   fit_rows.c       the rows' cached sums, and their loss
 *   fit_increment.c  building one unit's increment */
#ifndef DGANN_FIT_H
#define DGANN_FIT_H

#include "network.h"

typedef struct {
    uint32_t offset;      /* of the unit's first weight */
    int32_t earlier_bias; /* at the start of the sweep */
    uint8_t range;        /* the unit's sum is probed by +-2^(range + shift) */
    uint8_t changed;      /* whether the block in hand changes the unit's value */
} unit_state;

struct dgann_fit {
    uint64_t loss;
    uint64_t settled; /* the loss and charges at the start of the sweep */
    dgann_network *network;
    dgann_examples examples;
    dgann_fit_limits limits;

    unit_state *states;
    int16_t *earlier; /* all weights at the start of the sweep */
    int16_t *before;  /* one unit's weights at the start of its visit */

    /* A column for each unit. Columns lie `stride` items apart. */
    int32_t *sums;
    int16_t *values; /* hidden units only */

    /* What a probe found for each row, then the same scaled to 16 bits. */
    int32_t *wide_slopes, *wide_curves;
    int16_t *slopes, *curves;
    int16_t *pulls, *scratch; /* a column each */

    int32_t *blocks; /* a block for each hidden unit, two for each output, and a spare */
    size_t stride, block;

    uint32_t random, evaluations;
    uint16_t visit; /* within the sweep */
    uint8_t streak; /* sweeps since the loss last rose */
    uint8_t outputs_only, kernels;
};

static inline int16_t *weights_of(const dgann_fit *run, uint16_t u)
{
    return run->network->weights + run->states[u].offset;
}

static inline int32_t stride_of(const dgann_fit *run, uint16_t u, uint16_t j)
{
    return run->limits.strides ? run->limits.strides[run->states[u].offset + j] : 1;
}

static inline int16_t within_bounds(const dgann_fit *run, uint16_t u, int32_t weight)
{
    const int16_t *bounds = run->limits.bounds;
    if (bounds == NULL) return (int16_t)clamp32(weight, INT16_MAX);
    return (int16_t)max32(bounds[2 * u], min32(weight, bounds[2 * u + 1]));
}

/* How far each row's squares are shifted down, so that their sum over the outputs fits 32 bits. */
static inline int square_shift(const dgann_network *network)
{
    return bit_length(network->outputs >> 3);
}

/* Some of the examples' data, where a plain pointer can read it. That may be run->scratch. */
static inline const int16_t *fetch(dgann_fit *run, const int16_t *data, size_t count)
{
    if (run->examples.read == NULL) return data;
    run->examples.read(run->scratch, data, count * sizeof *data);
    return run->scratch;
}

/* `count` values of a source, from row `start` on. */
static inline const int16_t *source_column(dgann_fit *run, size_t source, size_t start,
                                           size_t count)
{
    const size_t inputs = run->network->inputs;
    if (source >= inputs) return run->values + (source - inputs) * run->stride + start;
    return fetch(run, run->examples.inputs + source * (size_t)run->examples.rows + start, count);
}

/* Brings the cached sums and the loss up to date with the weights of units `first` to `last`. */
void dgann_fit_update(dgann_fit *run, uint16_t first, uint16_t last);

/* Tries the unit's sum `reach` higher and lower. With r+ and r- a row's errors, its slope is the
 * sum over outputs of r+^2 - r-^2, and its curve that of (r+ - r-)^2. */
void dgann_fit_probe(dgann_fit *run, uint16_t unit, int32_t reach);

typedef enum {
    NO_RESPONSE, /* the probe changed no row's error */
    COMPLETE,
    CUT_SHORT /* a weight would have gone further than the probe can vouch for */
} increment_outcome;

/* Adds an increment to the unit's weights and bias, from a probe by +-2^reach_bits. */
increment_outcome dgann_fit_increment(dgann_fit *run, uint16_t unit, int reach_bits);

#endif
