/* Learns to tell a motor's state from its current and its vibration, stores the network, reloads
 * it as after a reset, and predicts.  Run: python examples/firmware/run.py classifier */
#include "board.h"
#include "dgann.h"

enum { IDLE, RUNNING, WORN, STATES };
enum { ROWS = 15, INPUTS = 2, HIDDEN = 4, WEIGHTS = INPUTS * HIDDEN + HIDDEN * STATES };
enum { SWEEPS = 30, VISITS_PER_SWEEP = 1 + HIDDEN + STATES };
enum { MEANING = 1 }; /* change it with the inputs or the states, so that old copies are refused */

/* A column for each sensor, scaled to about +-DGANN_ONE. Wear is more vibration than the current
 * explains. */
// clang-format off
static const int16_t readings[INPUTS * ROWS] = {
    -4000, -3800, -3900, -3500, -3700,  -1500,  -500,   800,  2200, 3600,  -1600, -400,  900, 2000, 3500,
    -3900, -3600, -3200, -3800, -3400,  -2600, -2100, -1300,  -700,  200,    300,  900, 2000, 2400, 3700};
static const int16_t states[ROWS] = {
    IDLE, IDLE, IDLE, IDLE, IDLE,  RUNNING, RUNNING, RUNNING, RUNNING, RUNNING,  WORN, WORN, WORN, WORN, WORN};
// clang-format on

static uint8_t network_arena[DGANN_NETWORK_SIZE(HIDDEN + STATES, WEIGHTS)];
static uint8_t eeprom[DGANN_STORED_SIZE(HIDDEN + STATES, WEIGHTS)];

static dgann_status learn_and_store(void)
{
    static const uint16_t layers[] = {INPUTS, HIDDEN, STATES};
    static const dgann_examples examples = {readings, states, ROWS, DGANN_HINGE, NULL};
    static const dgann_fit_config config = {.seed = 1};
    static uint8_t arena[DGANN_FIT_SIZE(ROWS, HIDDEN, STATES, WEIGHTS)];
    dgann_network network;
    dgann_fit *run;

    dgann_status status =
        dgann_network_init(&network, network_arena, sizeof network_arena, layers, 3, DGANN_RELU);
    if (status == DGANN_OK)
        status = dgann_fit_init(&run, arena, sizeof arena, &network, &examples, &config);
    if (status != DGANN_OK) return status;

    /* In real firmware, make one call in each pass of the main loop. */
    for (int visit = 0; visit < SWEEPS * VISITS_PER_SWEEP; visit++) dgann_fit_step(run, 1);
    return dgann_save(eeprom, sizeof eeprom, NULL, &network, MEANING);
}

static void print_state(const dgann_network *network, int16_t current, int16_t vibration)
{
    static const char *const names[STATES] = {"idle\n", "running\n", "worn\n"};
    int16_t sources[INPUTS + HIDDEN];
    int32_t scores[STATES];
    sources[0] = current;
    sources[1] = vibration;
    dgann_predict(scores, network, sources);
    board_print_number(current);
    board_print_number(vibration);
    board_print(names[dgann_class(scores, STATES)]);
}

int main(void)
{
    if (learn_and_store() != DGANN_OK) return 1;
    board_report("bytes stored", sizeof eeprom);

    for (size_t i = 0; i < sizeof network_arena; i++) network_arena[i] = 0; /* as a reset would */
    static dgann_network network = {.inputs = INPUTS, .hidden = HIDDEN, .outputs = STATES};
    if (dgann_load(&network, network_arena, sizeof network_arena, eeprom, sizeof eeprom, NULL,
                   MEANING) != DGANN_OK)
        return 1;

    print_state(&network, -3750, -3500);
    print_state(&network, 1500, -1000);
    print_state(&network, 1500, 2200);
    return 0;
}
