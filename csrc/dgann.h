/* dgann: tiny integer neural networks, trained by genetic algorithms.
 *
 * Build with `cc *.c`. There is no floating point, heap, libc call, recursion or mutable global,
 * and equal seeds give equal networks on every target and in pydgann's Python twin.
 *
 * Memory is yours. Whatever needs some takes an arena: any bytes, at any alignment, that outlive
 * their use. A macro gives each arena's size at compile time, and there is nothing to free.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef DGANN_H
#define DGANN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ---------------------------------------------------------------------------------- */

/* cdef: begin */
typedef enum {
    DGANN_OK = 0,
    DGANN_ERR_CONFIG = -1,  /* an argument is outside its stated limits */
    DGANN_ERR_ARENA = -2,   /* the arena, or a buffer, is too small */
    DGANN_ERR_ORDER = -3,   /* a call came out of turn */
    DGANN_ERR_DAMAGED = -4, /* stored bytes are torn, damaged or of an unknown version */
    DGANN_ERR_ENCODING = -5 /* stored bytes were made for another encoding */
} dgann_status;

/* The instructions that inner loops use. Every choice gives the same bits. */
typedef enum {
    DGANN_KERNELS_BEST = 0, /* the fastest that this processor has */
    DGANN_KERNELS_PORTABLE = 1,
    DGANN_KERNELS_AVX2 = 2,
    DGANN_KERNELS_AVX512 = 3, /* F, BW, DQ, VL and VPOPCNTDQ */
    DGANN_KERNELS_NEON = 4
} dgann_kernels;

/* Nonzero if this build and this processor can run `kernels`. */
int dgann_kernels_available(dgann_kernels kernels);

/* Copies training data out of memory that a plain pointer cannot read. On AVR, pass memcpy_P. */
typedef void *(*dgann_reader)(void *to, const void *from, size_t bytes);
/* cdef: end */

/* Arrays in an arena start on a cache line on a PC, and on a word elsewhere. */
#if SIZE_MAX > 0xFFFFFFFFu
#define DGANN_ALIGNMENT 64u
#elif SIZE_MAX > 0xFFFFu
#define DGANN_ALIGNMENT 8u
#else
#define DGANN_ALIGNMENT 1u
#endif

/* The arena bytes that an array takes. */
#define DGANN_ARRAY_SIZE(count, item_bytes)                                                        \
    (((uint64_t)(count) * (item_bytes) + DGANN_ALIGNMENT - 1u) / DGANN_ALIGNMENT * DGANN_ALIGNMENT)

/* ---- Networks -------------------------------------------------------------------------------- */

/* A network is a list of units in feed-forward order: the hidden ones, then the outputs. Its
 * sources are numbered: the inputs, then the hidden units. Each unit computes
 *
 *     activation((bias + sum of weight * source) >> shift)
 *
 * exactly: products fit 32 bits, sums are taken in 64, and the shift rounds down. A hidden unit
 * saturates at +-32767, and an output at +-(2^31 - 1). Where values stand for real numbers,
 * DGANN_ONE is 1.0, and so a weight of 1.0 is 2^shift. */

/* cdef: begin */
#define DGANN_ONE 4096
#define DGANN_MAX_SOURCES 16384 /* inputs + hidden */
#define DGANN_MAX_UNITS 1024    /* hidden + outputs */
#define DGANN_MAX_SHIFT 30

typedef enum {
    DGANN_LINEAR = 0,
    DGANN_RELU = 1,
    DGANN_STEP = 2,    /* 1 from zero up, else 0: the threshold unit */
    DGANN_SIGN = 3,    /* DGANN_ONE from zero up, else -DGANN_ONE: the hard limiter */
    DGANN_TANH = 4,    /* within 0.0012 of tanh */
    DGANN_LOGISTIC = 5 /* (1 + tanh(x / 2)) / 2 */
} dgann_activation;

typedef struct {
    int32_t bias;
    uint16_t first;     /* the unit reads `count` sources, from this one on */
    uint16_t count;     /* a hidden unit reads only earlier sources */
    uint8_t shift;      /* at most DGANN_MAX_SHIFT */
    uint8_t activation; /* a dgann_activation */
} dgann_unit;

typedef struct {
    uint16_t inputs;
    uint16_t hidden;
    uint16_t outputs; /* at least 1 */
    dgann_unit *units;
    int16_t *weights; /* each unit's `count` weights in turn; 0 is no connection */
} dgann_network;

/* Lays out fully connected layers in `arena`, with all weights and biases zero and a shift of
 * DGANN_WEIGHT_SHIFT. `sizes` runs from the inputs to the outputs, which are linear. */
dgann_status dgann_network_init(dgann_network *network, void *arena, size_t arena_size,
                                const uint16_t *sizes, uint8_t layers, dgann_activation hidden);
#define DGANN_WEIGHT_SHIFT 10

/* DGANN_OK if the network is within the limits above, as the functions below assume. */
dgann_status dgann_network_check(const dgann_network *network);

/* Runs one row. `sources` holds the inputs, followed by room for the hidden units. */
void dgann_predict(int32_t *outputs, const dgann_network *network, int16_t *sources);

/* The class that `outputs` pick: the first largest. A lone output picks 1 from zero up, else 0. */
uint16_t dgann_class(const int32_t *outputs, uint16_t count);

/* Runs `rows` rows. Both arrays hold one column of `rows` values after another, and `sources`
 * has room for the hidden units' columns. */
void dgann_predict_rows(int32_t *outputs, const dgann_network *network, int16_t *sources,
                        size_t rows, dgann_kernels kernels);

/* dgann_class for each row of dgann_predict_rows, whose first column it overwrites. */
void dgann_class_rows(int16_t *classes, int32_t *outputs, uint16_t count, size_t rows,
                      dgann_kernels kernels);
/* cdef: end */

#define DGANN_NETWORK_SIZE(units, weights)                                                         \
    (DGANN_ALIGNMENT + DGANN_ARRAY_SIZE(units, sizeof(dgann_unit)) + DGANN_ARRAY_SIZE(weights, 2u))

/* ---- Encodings ------------------------------------------------------------------------------- */

/* An encoding turns raw readings into a network's inputs, one for each of its features. A reading
 * travels as an int32_t: the integer itself, or the bits of a binary32 float.
 *
 * A feature first finds the offset  floor(reading * 2^scale) - centre,  with the first term held
 * within +-2^30 (a float's is rounded toward zero instead). A level is that offset, held within
 * +-limit. A test is `on` or 0, by the offset's sign. A missing reading (INT16_MIN, INT32_MIN or
 * a NaN, by type) gives 0, unless the test asks for DGANN_IF_MISSING. */

/* cdef: begin */
typedef enum {
    DGANN_UINT8 = 0,
    DGANN_INT16 = 1,
    DGANN_INT32 = 2,
    DGANN_FLOAT = 3
} dgann_input_type;

typedef enum {
    DGANN_LEVEL = 0,
    DGANN_IF_BELOW = 1,
    DGANN_IF_EQUAL = 2,
    DGANN_IF_ABOVE = 4,
    DGANN_IF_MISSING = 8
} dgann_test;

typedef struct {
    int32_t centre;  /* less than 2^30 from zero */
    uint16_t column; /* which reading */
    int8_t scale;    /* uint8 and int16: -16 to 15; int32: -31 to 15; float: -126 to 126 */
    uint8_t test;    /* DGANN_LEVEL, or the DGANN_IF_ flags that switch it on */
} dgann_feature;

typedef struct {
    const dgann_feature *features;
    uint16_t count;
    int16_t limit;      /* positive */
    int16_t on;         /* positive */
    uint8_t input_type; /* a dgann_input_type */
} dgann_encoding;

/* Encodes one row. */
void dgann_encode(int16_t *inputs, const dgann_encoding *encoding, const int32_t *readings);

/* Encodes `rows` rows, one feature's column after another. The reading of row r and column c is
 * readings[r * row_stride + c * column_stride]. */
void dgann_encode_rows(int16_t *inputs, const dgann_encoding *encoding, const int32_t *readings,
                       size_t rows, size_t row_stride, size_t column_stride, dgann_kernels kernels);
/* cdef: end */

/* ---- Aggregation GA, fast rules, on a table -------------------------------------------------- */

/* Trains any network in place, one unit at a time, by adding up winning increments. It works best
 * when inputs, hidden values and targets each span about +-DGANN_ONE. */

/* cdef: begin */
#define DGANN_MAX_ROWS 16777216

typedef enum {
    DGANN_SQUARED_ERROR = 0, /* targets: a column for each output; errors count up to +-8191 */
    DGANN_HINGE = 1          /* targets: one column of classes, as dgann_class numbers them */
} dgann_loss;

/* The true class's score should lead every other by this much, and a lone score clear zero by it.
 * Each shortfall is squared. */
#define DGANN_MARGIN 1024

typedef struct {
    const int16_t *inputs; /* one column of `rows` values after another */
    const int16_t *targets;
    uint32_t rows;     /* 1 to DGANN_MAX_ROWS */
    uint8_t loss;      /* a dgann_loss */
    dgann_reader read; /* NULL if a plain pointer can read both arrays */
} dgann_examples;

typedef struct {
    uint32_t seed;
    uint8_t keep_weights; /* 0: start from random weights; 1: go on from the network's own */
    uint8_t outputs_only; /* 1: leave the hidden units as they are */
    uint8_t kernels;      /* a dgann_kernels */
} dgann_fit_config;

typedef struct dgann_fit dgann_fit;

/* Starts a run. The network and the examples' arrays must outlive it. Shifts may be at most 15,
 * and an output's at least 1. No unit's mass, the sum of its weights' sizes and |bias| / 2^15, may
 * pass DGANN_FIT_MASS. */
#define DGANN_FIT_MASS 49152
dgann_status dgann_fit_init(dgann_fit **run, void *arena, size_t arena_size, dgann_network *network,
                            const dgann_examples *examples, const dgann_fit_config *config);

/* Makes `visits` more visits; how they are sliced never changes the result. A sweep is one visit
 * to the whole network, then one to each unit, and the loss never rises from the end of one sweep
 * to the next. A visit costs at most about ten predictions for each row. */
void dgann_fit_step(dgann_fit *run, uint32_t visits);

/* The sum of squares over all rows and outputs. */
uint64_t dgann_fit_loss(const dgann_fit *run);

/* How many increments have been scored. Each is a pass over the rows. */
uint32_t dgann_fit_evaluations(const dgann_fit *run);

/* What makes a network small: charges on its weights, and grids that they must stay on. */
typedef struct {
    uint32_t decay; /* added to the loss for each weight: decay * weight^2 / 2^16 */
    uint32_t price; /* likewise: price * |weight| / 2^8 */
    const int16_t
        *strides;          /* for each weight: 0 holds it, 1 frees it, n keeps it a multiple of n */
    const int16_t *bounds; /* for each unit: its lowest and its highest weight */
    /* Both or neither: they receive, for each weight that is visited, the mean of its source, and
     * the loss * 2^16 of moving it by one while the bias moves by -mean. */
    int16_t *means;
    int64_t *curvatures;
} dgann_fit_limits;

/* Sets the limits, whose arrays must outlive the run, and starts a new sweep from the network's
 * weights, which you may have changed. */
dgann_status dgann_fit_constrain(dgann_fit *run, const dgann_fit_limits *limits);

size_t dgann_fit_size(uint32_t rows, uint16_t hidden, uint16_t outputs, uint32_t weights);
/* cdef: end */

/* Rows go through the network in blocks that suit the machine. The size does not affect results. */
#define DGANN_FIT_BLOCK (DGANN_ALIGNMENT == 64u ? 512u : DGANN_ALIGNMENT == 8u ? 32u : 8u)
#define DGANN_FIT_PADDED(n)                                                                        \
    (((uint32_t)(n) + DGANN_ALIGNMENT - 1u) / DGANN_ALIGNMENT * DGANN_ALIGNMENT)
#define DGANN_FIT_WIDTH(rows) ((rows) < DGANN_FIT_BLOCK ? DGANN_FIT_PADDED(rows) : DGANN_FIT_BLOCK)

/* dgann_fit_size as a constant. */
#define DGANN_FIT_SIZE(rows, hidden, outputs, weights)                                             \
    (DGANN_ALIGNMENT + DGANN_FIT_PADDED(64u + 24u * sizeof(void *)) +                              \
     DGANN_FIT_PADDED(12u * ((hidden) + (outputs))) + 4u * DGANN_FIT_PADDED(weights) +             \
     (uint32_t)DGANN_FIT_WIDTH(rows) * 4u * ((hidden) + 2u * (outputs) + 1u) +                     \
     (uint64_t)DGANN_FIT_PADDED(rows) * (6u * (hidden) + 4u * (outputs) + 16u))

#ifdef __cplusplus
}
#endif

#endif
