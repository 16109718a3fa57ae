/* Fits the points (X, Y) with HIDDEN tanh units to a mean squared error of 0.01: dgann_fit. */
#include "task.h"

static const int16_t x[] = {X}, y[] = {Y};
enum { ROWS = sizeof x / sizeof *x, WEIGHTS = 2 * HIDDEN };
#define GOOD_ENOUGH ((uint64_t)ROWS * DGANN_ONE * DGANN_ONE / 100)

static uint8_t network_arena[DGANN_NETWORK_SIZE(HIDDEN + 1, WEIGHTS)];
static uint8_t arena[DGANN_FIT_SIZE(ROWS, HIDDEN, 1, WEIGHTS)];
static dgann_network network;
static dgann_fit *run;

int start(uint32_t seed)
{
    static const uint16_t layers[] = {1, HIDDEN, 1};
    static const dgann_examples examples = {x, y, ROWS, DGANN_SQUARED_ERROR, NULL};
    const dgann_fit_config config = {.seed = seed};
    return !dgann_network_init(&network, network_arena, sizeof network_arena, layers, 3,
                               DGANN_TANH) &&
           !dgann_fit_init(&run, arena, sizeof arena, &network, &examples, &config);
}

int step(void)
{
    dgann_fit_step(run, 1);
    return dgann_fit_loss(run) <= GOOD_ENOUGH;
}

int verify(void)
{
    uint64_t loss = 0;
    for (int r = 0; r < ROWS; r++) {
        int16_t sources[1 + HIDDEN];
        int32_t output;
        sources[0] = x[r];
        dgann_predict(&output, &network, sources);
        loss += (uint64_t)((int64_t)(output - y[r]) * (output - y[r]));
    }
    return loss <= GOOD_ENOUGH;
}
