/* The curve by ask and tell, which sees only each candidate's loss. */
#include "curve.h"
#include "dgann.h"

static uint8_t arena[DGANN_AGGREGATION_FAST_SIZE(WEIGHTS + UNITS)];
static dgann_aggregation *run;

int start(uint32_t seed)
{
    static dgann_aggregation_fast_config config;
    config.seed = seed;
    return lay_out_network() == DGANN_OK &&
           dgann_aggregation_init_fast(&run, arena, sizeof arena, &network, &config) == DGANN_OK;
}

int step(void)
{
    dgann_aggregation_ask(run);
    const int64_t loss = squared_error();
    dgann_aggregation_tell(run, loss);
    return loss <= GOOD_ENOUGH && dgann_aggregation_best(run) == DGANN_OK;
}
