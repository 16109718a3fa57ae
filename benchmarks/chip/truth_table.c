/* Learns TABLE, of INPUTS bits and one output, with HIDDEN units: the distributed GA. */
#include "task.h"

enum { ROWS = 1 << INPUTS, POOL = 2, WEIGHT_LIMIT = 7 };

static const uint8_t table[ROWS * (INPUTS + 1)] = {TABLE};
static uint8_t arena[DGANN_DISTRIBUTED_SIZE(ROWS, INPUTS, HIDDEN, 1, POOL)];
static dgann_distributed *run;

int start(uint32_t seed)
{
    const dgann_distributed_config config = {.table = table,
                                             .seed = seed,
                                             .rows = ROWS,
                                             .inputs = INPUTS,
                                             .hidden = HIDDEN,
                                             .outputs = 1,
                                             .pool = POOL,
                                             .weight_limit = WEIGHT_LIMIT};
    return dgann_distributed_init(&run, arena, sizeof arena, &config) == DGANN_OK;
}

int step(void)
{
    return dgann_distributed_step(run, 1)->best_errors == 0;
}

int verify(void)
{
    for (const uint8_t *row = table; row != table + sizeof table; row += INPUTS + 1) {
        int16_t sources[INPUTS + HIDDEN];
        int32_t output;
        for (int i = 0; i < INPUTS; i++) sources[i] = row[i];
        dgann_predict(&output, dgann_distributed_best(run), sources);
        if (output != row[INPUTS]) return 0;
    }
    return 1;
}
