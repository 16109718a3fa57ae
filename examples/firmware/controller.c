/* Tunes a controller by trial runs alone: it must bring a cart to a mark, and stop there. On a real
 * machine, `trial` would drive the motor.  Run: python examples/firmware/run.py controller */
#include "board.h"
#include "dgann.h"

enum { INPUTS = 2, HIDDEN = 3, WEIGHTS = INPUTS * HIDDEN + HIDDEN, UNITS = HIDDEN + 1 };
enum { TRIALS = 400, TICKS = 40 };

/* Drives the cart from `position`, with the mark at 0, and returns where it ends up. */
static int32_t drive(int32_t *loss, const dgann_network *network, int32_t position)
{
    int32_t speed = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        int16_t sources[INPUTS + HIDDEN];
        int32_t force;
        sources[0] = (int16_t)position;
        sources[1] = (int16_t)speed;
        dgann_predict(&force, network, sources);
        if (force > DGANN_ONE) force = DGANN_ONE;
        if (force < -DGANN_ONE) force = -DGANN_ONE;
        speed += (force - speed / 2) / 8; /* less friction */
        position += speed / 10;
        *loss += position < 0 ? -position : position;
    }
    return position;
}

static int32_t trial(const dgann_network *network)
{
    int32_t loss = 0;
    drive(&loss, network, -DGANN_ONE);
    drive(&loss, network, DGANN_ONE / 2);
    return loss;
}

int main(void)
{
    static const uint16_t layers[] = {INPUTS, HIDDEN, 1};
    static const dgann_aggregation_fast_config config = {.seed = 1};
    static uint8_t network_arena[DGANN_NETWORK_SIZE(UNITS, WEIGHTS)];
    static uint8_t arena[DGANN_AGGREGATION_FAST_SIZE(WEIGHTS + UNITS)];
    dgann_network network;
    dgann_aggregation *run;
    if (dgann_network_init(&network, network_arena, sizeof network_arena, layers, 3, DGANN_TANH) ||
        dgann_aggregation_init_fast(&run, arena, sizeof arena, &network, &config))
        return 1;

    for (int count = 1; count <= TRIALS; count++) {
        dgann_aggregation_ask(run);
        dgann_aggregation_tell(run, trial(&network));
        if (count % 100 == 1) board_report("best loss", (int32_t)dgann_aggregation_loss(run));
    }
    dgann_aggregation_best(run);

    int32_t loss = 0;
    board_report("from 3000, it stops at", drive(&loss, &network, 3000));
    return 0;
}
