/* The task of fitting the points (X, Y) with HIDDEN tanh units, to a mean squared error of 0.01. */
#include "task.h"

static const int16_t x[] = {X}, y[] = {Y};
enum { ROWS = sizeof x / sizeof *x, UNITS = HIDDEN + 1, WEIGHTS = 2 * HIDDEN };
#define GOOD_ENOUGH ((int64_t)ROWS * DGANN_ONE * DGANN_ONE / 100)

static dgann_network network;

static dgann_status lay_out_network(void)
{
    static const uint16_t layers[] = {1, HIDDEN, 1};
    static uint8_t arena[DGANN_NETWORK_SIZE(UNITS, WEIGHTS)];
    return dgann_network_init(&network, arena, sizeof arena, layers, 3, DGANN_TANH);
}

static int64_t squared_error(void)
{
    int64_t total = 0;
    for (int r = 0; r < ROWS; r++) {
        int16_t sources[1 + HIDDEN];
        int32_t output;
        sources[0] = x[r];
        dgann_predict(&output, &network, sources);
        total += (int64_t)(output - y[r]) * (output - y[r]);
    }
    return total;
}

int verify(void)
{
    return squared_error() <= GOOD_ENOUGH;
}
