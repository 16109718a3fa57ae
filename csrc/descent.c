/* The aggregation GA's fast rules on a table: sweeps, and which increments are kept. */
#include "descent.h"
#include "arena.h"
#include "kernels.h"
#include "random.h"

#define HIGHEST_SHIFT 15
#define LOWEST_RANGE 6
#define FIRST_RANGE 9
#define HIGHEST_RANGE 12
#define TRIES 3

typedef char run_fits_its_share[sizeof(dgann_fit) <= 64u + 24u * sizeof(void *) ? 1 : -1];
typedef char unit_state_fits_its_share[sizeof(unit_state) <= 12u ? 1 : -1];

static uint16_t first_trained(const dgann_fit *run)
{
    return run->outputs_only ? run->network->hidden : 0;
}

static uint32_t quotient(uint32_t numerator, uint32_t denominator)
{
    return (uint32_t)dgann_divide(numerator, denominator);
}

static void copy_weights(int16_t *to, const int16_t *from, uint16_t count)
{
    for (uint16_t j = 0; j < count; j++) to[j] = from[j];
}

static int too_heavy(const dgann_fit *run, uint16_t u)
{
    const dgann_unit *unit = &run->network->units[u];
    return unit_mass(unit->bias, weights_of(run, u), unit->count) > DGANN_FIT_MASS;
}

/* Whether the unit differs from `other` in free weights alone, so that any blend of them is legal.
 */
static int differs_freely(const dgann_fit *run, uint16_t u, const int16_t *other)
{
    for (uint16_t j = 0; j < run->network->units[u].count; j++)
        if (weights_of(run, u)[j] != other[j] && stride_of(run, u, j) != 1) return 0;
    return 1;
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

/* Gives a unit random weights. A hidden one's threshold goes through a random row. */
static void draw_unit(dgann_fit *run, uint16_t u)
{
    dgann_unit *unit = &run->network->units[u];
    int16_t *weights = weights_of(run, u);
    const int is_hidden = u < run->network->hidden;
    const uint32_t count = unit->count ? unit->count : 1u, one = (uint32_t)1 << unit->shift;
    uint32_t radius = 2 * one >> (bit_length(count) / 2 + (is_hidden ? 0 : 2));
    if (is_hidden && unit->activation > DGANN_RELU) /* these saturate, so steepness matters */
        radius = quotient(one << (1 + dgann_random_below(&run->random, 3)), count) + 1;
    if (radius * count > DGANN_FIT_MASS / 4) radius = quotient(DGANN_FIT_MASS / 4, count);

    const size_t row = (size_t)((uint64_t)dgann_random(&run->random) * run->examples.rows >> 32);
    unit->bias = 0;
    for (uint16_t j = 0; j < unit->count; j++) {
        weights[j] = (int16_t)dgann_random_within(&run->random, (int32_t)radius);
        if (is_hidden)
            unit->bias -= (int32_t)weights[j] * *source_column(run, unit->first + j, row, 1);
    }
}

/* Keeps the unit's increment if that reaches `to_beat`, or else a quarter of it, and so on.
 * Returns how many tries failed: TRIES if the old weights are back. */
static int settle(dgann_fit *run, uint16_t u, int32_t old_bias, uint64_t to_beat)
{
    dgann_unit *unit = &run->network->units[u];
    int16_t *weights = weights_of(run, u);
    for (int failed = 0; failed < TRIES; failed++) {
        if (!too_heavy(run, u)) {
            dgann_fit_update(run, u, u);
            if (run->loss + charge(run, u) <= to_beat) return failed;
        }
        if (!differs_freely(run, u, run->before)) break;
        for (uint16_t j = 0; j < unit->count; j++)
            weights[j] = (int16_t)(((int32_t)3 * run->before[j] + weights[j] + 2) >> 2);
        unit->bias = old_bias - (old_bias >> 2) + (unit->bias >> 2);
    }
    copy_weights(weights, run->before, unit->count);
    unit->bias = old_bias;
    dgann_fit_update(run, u, u);
    return TRIES;
}

static void visit_unit(dgann_fit *run, uint16_t u)
{
    const dgann_unit *unit = &run->network->units[u];
    const int32_t old_bias = unit->bias;
    const uint64_t old_loss = run->loss, old_charge = charge(run, u);
    copy_weights(run->before, weights_of(run, u), unit->count);

    int range = run->states[u].range;
    dgann_fit_probe(run, u, (int32_t)1 << (range + unit->shift));
    const increment_outcome outcome = dgann_fit_increment(run, u, range + unit->shift);
    if (outcome != NO_RESPONSE) {
        const int failed = settle(run, u, old_bias, old_loss + old_charge);
        if (failed == TRIES && range == LOWEST_RANGE)
            range += (int)dgann_random_below(&run->random, 8); /* stuck: look further afield */
        else
            range += !failed && outcome == CUT_SHORT ? 1 : -1;
    } else if (range < HIGHEST_RANGE) {
        range += 3;
    } else if (u < run->network->hidden && !run->limits.strides) {
        /* Nothing depends on the unit, so it starts again, with its new charges forgiven. */
        draw_unit(run, u);
        settle(run, u, old_bias, old_loss + charge(run, u));
        run->settled += charge(run, u) - old_charge;
    }
    run->states[u].range = (uint8_t)max32(LOWEST_RANGE, min32(range, HIGHEST_RANGE));
}

static void remember_unit(dgann_fit *run, uint16_t u)
{
    const dgann_unit *unit = &run->network->units[u];
    run->states[u].earlier_bias = unit->bias;
    copy_weights(run->earlier + run->states[u].offset, weights_of(run, u), unit->count);
}

static void recall_unit(dgann_fit *run, uint16_t u)
{
    dgann_unit *unit = &run->network->units[u];
    unit->bias = run->states[u].earlier_bias;
    copy_weights(weights_of(run, u), run->earlier + run->states[u].offset, unit->count);
}

static void undo_sweep(dgann_fit *run)
{
    for (uint16_t u = first_trained(run); u < unit_count(run->network); u++) recall_unit(run, u);
    run->streak = (uint8_t)(run->streak * 3 / 4);
    update_all(run);
}

/* Adds again most of what the last sweep added, which carries the search along narrow valleys.
 * The loss may rise a little: the visits that follow mend that, or are undone with it. */
static void repeat_history(dgann_fit *run)
{
    const int32_t share = (int32_t)quotient(256u * (uint32_t)run->streak, run->streak + 3u);
    const uint64_t now = objective(run), allowed = now + 4 * (run->settled - now);
    run->settled = now;
    for (uint16_t u = first_trained(run); u < unit_count(run->network); u++) {
        dgann_unit *unit = &run->network->units[u];
        int16_t *weights = weights_of(run, u);
        const int32_t older_bias = run->states[u].earlier_bias;
        copy_weights(run->before, run->earlier + run->states[u].offset, unit->count);
        remember_unit(run, u);
        if (!differs_freely(run, u, run->before)) continue;
        unit->bias =
            clamp64((int64_t)unit->bias + ((unit->bias >> 8) - (older_bias >> 8)) * (int64_t)share,
                    INT32_MAX);
        for (uint16_t j = 0; j < unit->count; j++) {
            const int32_t gain = (((int32_t)weights[j] - run->before[j]) * share + 128) >> 8;
            if (weights[j]) weights[j] = within_bounds(run, u, weights[j] + gain);
        }
        if (too_heavy(run, u)) recall_unit(run, u);
    }
    if (share == 0) return;
    update_all(run);
    if (objective(run) > allowed) undo_sweep(run);
}

void dgann_fit_step(dgann_fit *run, uint32_t visits)
{
    const uint16_t units = unit_count(run->network);
    for (; visits; visits--) {
        if (run->visit == 0)
            repeat_history(run);
        else if (units - run->visit >= first_trained(run))
            visit_unit(run, (uint16_t)(units - run->visit));
        if (run->visit++ < units) continue;
        run->visit = 0;
        if (objective(run) > run->settled)
            undo_sweep(run);
        else if (run->streak < UINT8_MAX)
            run->streak++;
    }
}

static dgann_status start_sweeps(dgann_fit *run)
{
    for (uint16_t u = 0; u < unit_count(run->network); u++) {
        if (too_heavy(run, u)) return DGANN_ERR_CONFIG;
        remember_unit(run, u);
    }
    run->visit = run->streak = 0;
    update_all(run);
    run->settled = objective(run);
    return DGANN_OK;
}

dgann_status dgann_fit_constrain(dgann_fit *run, const dgann_fit_limits *limits)
{
    run->limits.decay = limits->decay;
    run->limits.price = limits->price;
    run->limits.strides = limits->strides;
    run->limits.bounds = limits->bounds;
    run->limits.means = limits->means;
    run->limits.curvatures = limits->curvatures;
    return start_sweeps(run);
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
    run->stride = (size_t)DGANN_FIT_PADDED(rows);
    run->block = (size_t)DGANN_FIT_WIDTH(rows);
    run->states = arena_take(&next, units, sizeof(unit_state));
    run->earlier = arena_take(&next, weights, sizeof(int16_t));
    run->before = arena_take(&next, weights, sizeof(int16_t));
    run->sums = arena_take(&next, (units + 2) * run->stride, sizeof(int32_t));
    run->wide_slopes = run->sums + units * run->stride;
    run->wide_curves = run->wide_slopes + run->stride;
    run->values = arena_take(&next, (network->hidden + 4u) * run->stride, sizeof(int16_t));
    run->slopes = run->values + network->hidden * run->stride;
    run->curves = run->slopes + run->stride;
    run->pulls = run->curves + run->stride;
    run->scratch = run->pulls + run->stride;
    run->blocks = arena_take(&next, (units + network->outputs + 1) * run->block, sizeof(int32_t));
    return run;
}

dgann_status dgann_fit_init(dgann_fit **out, void *arena, size_t arena_size, dgann_network *network,
                            const dgann_examples *examples, const dgann_fit_config *config)
{
    if (dgann_network_check(network) != DGANN_OK || examples->rows == 0 ||
        examples->rows > DGANN_MAX_ROWS || examples->loss > DGANN_HINGE)
        return DGANN_ERR_CONFIG;
    for (uint16_t u = 0; u < unit_count(network); u++) {
        const uint8_t shift = network->units[u].shift;
        if (shift > HIGHEST_SHIFT || (shift == 0 && u >= network->hidden)) return DGANN_ERR_CONFIG;
    }
    const size_t needed =
        dgann_fit_size(examples->rows, network->hidden, network->outputs, weight_count(network));
    if (arena == NULL || needed == SIZE_MAX || arena_size < needed) return DGANN_ERR_ARENA;

    /* Field by field: copying a struct would call memcpy, which a bare chip may not have. */
    dgann_fit *run = lay_out(arena, network, (size_t)examples->rows);
    run->network = network;
    run->examples.inputs = examples->inputs;
    run->examples.targets = examples->targets;
    run->examples.rows = examples->rows;
    run->examples.loss = examples->loss;
    run->examples.read = examples->read;
    run->limits.decay = run->limits.price = 0;
    run->limits.strides = run->limits.bounds = NULL;
    run->limits.means = NULL;
    run->random = config->seed;
    run->evaluations = 0;
    run->outputs_only = config->outputs_only;
    run->kernels = (uint8_t)dgann_kernels_resolve((dgann_kernels)config->kernels);
    for (size_t i = 0; i < network->hidden * run->stride; i++) run->values[i] = 0;

    uint32_t offset = 0;
    for (uint16_t u = 0; u < unit_count(network); offset += network->units[u++].count) {
        run->states[u].offset = offset;
        run->states[u].range = FIRST_RANGE;
        if (!config->keep_weights && u >= first_trained(run)) draw_unit(run, u);
    }
    *out = run;
    return start_sweeps(run);
}

uint64_t dgann_fit_loss(const dgann_fit *run)
{
    return run->loss;
}

uint32_t dgann_fit_evaluations(const dgann_fit *run)
{
    return run->evaluations;
}
