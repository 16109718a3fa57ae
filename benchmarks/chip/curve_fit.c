/* The curve by dgann_fit. */
#include "curve.h"

static uint8_t arena[DGANN_FIT_SIZE(ROWS, HIDDEN, 1, WEIGHTS)];
static dgann_fit *run;

int start(uint32_t seed)
{
    static const dgann_examples examples = {x, y, ROWS, DGANN_SQUARED_ERROR, NULL};
    static dgann_fit_config config;
    config.seed = seed;
    return lay_out_network() == DGANN_OK &&
           dgann_fit_init(&run, arena, sizeof arena, &network, &examples, &config) == DGANN_OK;
}

int step(void)
{
    dgann_fit_step(run, 1);
    return dgann_fit_loss(run) <= GOOD_ENOUGH;
}
