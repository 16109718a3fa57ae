/* The aggregation GA's fast rules on a table: sweeps, and which increments are kept. */
#include "fit.h"
#include "arena.h"
#include "kernels.h"
#include "random.h"

#define MAX_FIT_SHIFT 15
#define LOWEST_RANGE 5
#define HIGHEST_RANGE 12
#define TRIES 3

typedef char state_fits_its_share[sizeof(dgann_fit) <= 64u + 24u * sizeof(void *) ? 1 : -1];
typedef char unit_state_fits_its_share[sizeof(unit_state) <= 12u ? 1 : -1];

static int16_t *weights_of(const dgann_fit *run, uint16_t u)
{
    return run->network->weights + run->states[u].offset;
}

static int32_t stride_of(const dgann_fit *run, uint16_t u, uint16_t j)
{
    return run->limits.strides ? run->limits.strides[run->states[u].offset + j] : 1;
}

static uint16_t first_trained(const dgann_fit *run)
{
    return run->outputs_only ? run->network->hidden : 0;
}

static int too_heavy(const dgann_fit *run, uint16_t u)
{
    const dgann_unit *unit = &run->network->units[u];
    return unit_mass(unit->bias, weights_of(run, u), unit->count) > DGANN_FIT_MASS;
}

static uint64_t charge(const dgann_fit *run, uint16_t u)
{
    const int16_t *weights = weights_of(run, u);
    uint32_t sizes = 0, squares = 0; /* the limit on mass keeps both within 32 bits */
    for (uint16_t j = 0; j < run->network->units[u].count; j++) {
        sizes += (uint32_t)abs32(weights[j]);
        squares += (uint32_t)((int32_t)weights[j] * weights[j]);
    }
    return ((uint64_t)run->limits.decay * squares >> 16) +
           ((uint64_t)run->limits.price * sizes >> 8);
}

static uint64_t objective(const dgann_fit *run)
{
    uint64_t total = run->loss;
    for (uint16_t u = 0; u < unit_count(run->network); u++) total += charge(run, u);
    return total;
}

static void update_all(dgann_fit *run)
{
    dgann_fit_update(run, 0, (uint16_t)(unit_count(run->network) - 1));
}

/* Gives a unit random weights, and a bias that puts its threshold through a random row. */
static void draw_unit(dgann_fit *run, uint16_t u)
{
    dgann_unit *unit = &run->network->units[u];
    int16_t *weights = weights_of(run, u);
    const int32_t count = max32(unit->count, 1), one = (int32_t)1 << unit->shift;
    int32_t radius = 2 * one >> bit_length((uint32_t)count) / 2;
    if (u >= run->network->hidden)
        radius >>= 3;
    else if (unit->activation > DGANN_RELU)
        radius = (one << (1 + dgann_random_below(&run->random, 3))) / count + 1;
    radius = min32(radius, DGANN_FIT_MASS / 4 / count);

    const size_t row = (size_t)(dgann_random(&run->random) % run->examples.rows);
    unit->bias = 0;
    for (uint16_t j = 0; j < unit->count; j++) {
        if (stride_of(run, u, j) == 1)
            weights[j] = (int16_t)dgann_random_within(&run->random, radius);
        if (u < run->network->hidden)
            unit->bias -= (int32_t)weights[j] * *dgann_fit_source(run, unit->first + j, row, 1);
    }
}

/* Keeps the unit's new weights if they beat `to_beat`, or else part of the way to them. Returns
 * how many tries failed: TRIES if the old weights are back. */
static int settle(dgann_fit *run, uint16_t u, int32_t old_bias, uint64_t to_beat)
{
    dgann_unit *unit = &run->network->units[u];
    int16_t *weights = weights_of(run, u);
    for (int failed = 0;; failed++) {
        if (!too_heavy(run, u)) {
            dgann_fit_update(run, u, u);
            if (failed == TRIES || run->loss + charge(run, u) <= to_beat) return failed;
        }
        int divisible = failed + 1 < TRIES;
        for (uint16_t j = 0; j < unit->count; j++)
            divisible &= weights[j] == run->before[j] || stride_of(run, u, j) == 1;
        if (!divisible) failed = TRIES - 1;
        for (uint16_t j = 0; j < unit->count; j++)
            weights[j] = (int16_t)(divisible ? (run->before[j] * (int32_t)3 + weights[j] + 2) >> 2
                                             : run->before[j]);
        unit->bias = divisible ? (int32_t)((old_bias * (int64_t)3 + unit->bias) >> 2) : old_bias;
    }
}

static void visit_unit(dgann_fit *run, uint16_t u)
{
    dgann_unit *unit = &run->network->units[u];
    unit_state *state = &run->states[u];
    const int16_t *weights = weights_of(run, u);
    const int32_t old_bias = unit->bias;
    const uint64_t old_loss = run->loss, old_charge = charge(run, u);
    for (uint16_t j = 0; j < unit->count; j++) run->before[j] = weights[j];

    const int reach_bits = state->range + unit->shift;
    dgann_fit_probe(run, u, (int32_t)1 << reach_bits);
    int range = state->range;
    if (dgann_fit_increment(run, u, reach_bits)) {
        const int failed = settle(run, u, old_bias, old_loss + old_charge);
        int32_t largest = 0;
        for (uint16_t j = 0; j < unit->count; j++)
            largest = max32(largest, abs32(weights[j] - run->before[j]));
        if (failed == TRIES && range == LOWEST_RANGE)
            range += (int)dgann_random_below(&run->random, 8);
        else if (failed)
            range--;
        else
            range += ((int64_t)largest << 12 >> reach_bits)
                         ? 1
                         : -(int)!dgann_random_below(&run->random, 4);
    } else if (range < HIGHEST_RANGE) {
        range++;
    } else if (u < run->network->hidden && !run->limits.strides) {
        /* Nothing depends on the unit, so it starts again, with its charges forgiven. */
        draw_unit(run, u);
        settle(run, u, old_bias, old_loss + charge(run, u));
        run->settled += charge(run, u) - old_charge;
    }
    state->range = (uint8_t)max32(LOWEST_RANGE, min32(range, HIGHEST_RANGE));
}

/* Adds again most of what the last sweep added. This may raise the loss: the sweep that follows
 * mends that, or is undone. */
static void repeat_history(dgann_fit *run)
{
    const int32_t share = (int32_t)256 * run->streak / (run->streak + 3);
    run->settled = objective(run);
    for (uint16_t u = first_trained(run); u < unit_count(run->network); u++) {
        dgann_unit *unit = &run->network->units[u];
        unit_state *state = &run->states[u];
        int16_t *weights = weights_of(run, u), *earlier = run->earlier + state->offset;
        const int64_t bias_gain = ((int64_t)unit->bias - state->earlier_bias) * share >> 8;
        int whole = 1;
        state->earlier_bias = unit->bias;
        unit->bias = clamp64(unit->bias + bias_gain, INT32_MAX);
        for (uint16_t j = 0; j < unit->count; j++) {
            const int32_t weight = weights[j], gain = ((weight - earlier[j]) * share + 128) >> 8;
            int32_t moved = weight ? clamp32(weight + gain, INT16_MAX) : 0;
            if (run->limits.bounds)
                moved =
                    max32(run->limits.bounds[2 * u], min32(moved, run->limits.bounds[2 * u + 1]));
            whole &= weight == earlier[j] || stride_of(run, u, j) == 1;
            earlier[j] = (int16_t)weight;
            weights[j] = (int16_t)moved;
        }
        if (whole && !too_heavy(run, u)) continue;
        unit->bias = state->earlier_bias;
        for (uint16_t j = 0; j < unit->count; j++) weights[j] = earlier[j];
    }
    if (share) update_all(run);
}

static void end_sweep(dgann_fit *run)
{
    if (objective(run) <= run->settled) {
        run->streak = (uint8_t)min32(run->streak + 1, UINT8_MAX);
        return;
    }
    for (uint16_t u = first_trained(run); u < unit_count(run->network); u++) {
        const size_t offset = (size_t)run->states[u].offset;
        run->network->units[u].bias = run->states[u].earlier_bias;
        for (uint16_t j = 0; j < run->network->units[u].count; j++)
            run->network->weights[offset + j] = run->earlier[offset + j];
    }
    run->streak = (uint8_t)(run->streak * 8 / 16);
    update_all(run);
}

void dgann_fit_step(dgann_fit *run, uint32_t visits)
{
    const uint16_t units = unit_count(run->network);
    for (; visits; visits--) {
        if (run->visit == 0)
            repeat_history(run);
        else if (units - run->visit >= first_trained(run))
            visit_unit(run, (uint16_t)(units - run->visit));
        if (run->visit++ == units) {
            run->visit = 0;
            end_sweep(run);
        }
    }
}

static dgann_status restart_sweep(dgann_fit *run)
{
    for (uint16_t u = 0; u < unit_count(run->network); u++) {
        if (too_heavy(run, u)) return DGANN_ERR_CONFIG;
        run->states[u].earlier_bias = run->network->units[u].bias;
        for (uint16_t j = 0; j < run->network->units[u].count; j++)
            run->earlier[run->states[u].offset + j] = weights_of(run, u)[j];
    }
    run->visit = run->streak = 0;
    update_all(run);
    return DGANN_OK;
}

static void set_limits(dgann_fit *run, uint32_t decay, uint32_t price, const int16_t *strides,
                       const int16_t *bounds, int64_t *curvatures)
{
    run->limits.decay = decay;
    run->limits.price = price;
    run->limits.strides = strides;
    run->limits.bounds = bounds;
    run->limits.curvatures = curvatures;
}

dgann_status dgann_fit_constrain(dgann_fit *run, const dgann_fit_limits *limits)
{
    set_limits(run, limits->decay, limits->price, limits->strides, limits->bounds,
               limits->curvatures);
    return restart_sweep(run);
}

size_t dgann_fit_size(uint32_t rows, uint16_t hidden, uint16_t outputs, uint32_t weights)
{
    const uint64_t size = DGANN_FIT_SIZE(rows, (uint32_t)hidden, (uint32_t)outputs, weights);
    return size < SIZE_MAX ? (size_t)size : SIZE_MAX;
}

static dgann_fit *lay_out(void *arena, const dgann_network *network, size_t rows)
{
    const size_t units = unit_count(network), weights = (size_t)weight_count(network);
    uint8_t *next = arena_start(arena);
    dgann_fit *run = arena_take(&next, 1, sizeof *run);
    run->wide = arena_span(rows, sizeof(int32_t));
    run->narrow = arena_span(rows, sizeof(int16_t));
    run->block = arena_span(DGANN_FIT_WIDTH(rows), sizeof(int32_t));
    run->states = arena_take(&next, units, sizeof(unit_state));
    run->earlier = arena_take(&next, weights, sizeof(int16_t));
    run->before = arena_take(&next, weights, sizeof(int16_t));
    run->sums = arena_take(&next, (units + 2) * run->wide, sizeof(int32_t));
    run->wide_slopes = run->sums + units * run->wide;
    run->wide_curves = run->wide_slopes + run->wide;
    run->values = arena_take(&next, (network->hidden + 4u) * run->narrow, sizeof(int16_t));
    run->slopes = run->values + network->hidden * run->narrow;
    run->curves = run->slopes + run->narrow;
    run->pulls = run->curves + run->narrow;
    run->scratch = run->pulls + run->narrow;
    run->blocks = arena_take(&next, (units + network->outputs + 1) * run->block, sizeof(int32_t));
    return run;
}

dgann_status dgann_fit_init(dgann_fit **out, void *arena, size_t arena_size, dgann_network *network,
                            const dgann_examples *examples, const dgann_fit_config *config)
{
    if (dgann_network_check(network) != DGANN_OK || examples->rows == 0 ||
        examples->rows > DGANN_MAX_ROWS || examples->loss > DGANN_HINGE)
        return DGANN_ERR_CONFIG;
    const size_t needed =
        dgann_fit_size(examples->rows, network->hidden, network->outputs, weight_count(network));
    if (arena == NULL || needed == SIZE_MAX || arena_size < needed) return DGANN_ERR_ARENA;

    dgann_fit *run = lay_out(arena, network, (size_t)examples->rows);
    run->network = network;
    run->examples.inputs = examples->inputs;
    run->examples.targets = examples->targets;
    run->examples.rows = examples->rows;
    run->examples.loss = examples->loss;
    run->examples.read = examples->read;
    set_limits(run, 0, 0, NULL, NULL, NULL);
    run->random = config->seed;
    run->evaluations = 0;
    run->outputs_only = config->outputs_only;
    run->kernels = (uint8_t)dgann_kernels_resolve((dgann_kernels)config->kernels);
    for (size_t i = 0; i < network->hidden * run->narrow; i++) run->values[i] = 0;

    uint32_t offset = 0;
    for (uint16_t u = 0; u < unit_count(network); offset += network->units[u++].count) {
        if (network->units[u].shift > MAX_FIT_SHIFT) return DGANN_ERR_CONFIG;
        run->states[u].offset = offset;
        run->states[u].range = 9;
        if (!config->keep_weights && u >= first_trained(run)) draw_unit(run, u);
    }
    const dgann_status status = restart_sweep(run);
    if (status == DGANN_OK) *out = run;
    return status;
}

uint64_t dgann_fit_loss(const dgann_fit *run)
{
    return run->loss;
}

uint32_t dgann_fit_evaluations(const dgann_fit *run)
{
    return run->evaluations;
}
