/* The rows' cached sums, and their loss. Only what lies downstream of a change is recomputed. */
#include "activation.h"
#include "descent.h"
#include "kernels.h"
#include "vector.h"

/* Turns the outputs' values, in consecutive blocks from `errors` on, into their errors. */
static void find_errors(dgann_fit *run, int32_t *errors, size_t start, size_t count)
{
    const uint16_t outputs = run->network->outputs;
    const int16_t *targets = run->examples.targets + start;
    if (run->examples.loss == DGANN_SQUARED_ERROR) {
        for (uint16_t m = 0; m < outputs; m++, errors += run->block) {
            const int16_t *wanted = fetch(run, targets + m * (size_t)run->examples.rows, count);
            for (size_t r = 0; r < count; r++)
                errors[r] = clamp32(errors[r] - wanted[r], ERROR_LIMIT);
        }
        return;
    }
    const int16_t *classes = fetch(run, targets, count);
    if (outputs == 1) {
        for (size_t r = 0; r < count; r++) {
            const int32_t lead = classes[r] ? errors[r] : -errors[r];
            errors[r] = shortfall(DGANN_MARGIN - lead);
        }
        return;
    }
    /* Each row's true score less the margin, which no other score should pass. */
    int32_t *ceilings = block_of(run, (size_t)unit_count(run->network) + outputs);
    const size_t block = run->block;
    for (size_t r = 0; r < count; r++) {
        int32_t *score = errors + (size_t)classes[r] * block + r;
        *score -= DGANN_MARGIN; /* so the true class itself has no error */
        ceilings[r] = *score;
    }
    for (uint16_t m = 0; m < outputs; m++, errors += block)
        for (size_t r = 0; r < count; r++) errors[r] = shortfall(errors[r] - ceilings[r]);
}

void dgann_descent_sum(dgann_fit *run, int32_t *sums, uint16_t u, size_t start, size_t count)
{
    const dgann_unit *unit = &run->network->units[u];
    const int16_t *weights = weights_of(run, u);
    const int32_t bias = unit->bias;
    for (size_t r = 0; r < count; r++) sums[r] = bias;
    const int16_t *waiting = NULL; /* vectors multiply two sources as fast as one */
    int16_t waiting_weight = 0;
    for (size_t j = 0; j < unit->count; j++) {
        if (weights[j] == 0) continue;
        const int16_t *source = source_column(run, unit->first + j, start, count);
        if (FOR_SPEED && waiting == NULL && source != run->scratch) {
            waiting = source;
            waiting_weight = weights[j];
            continue;
        }
        dgann_add_pair((dgann_kernels)run->kernels, sums, weights[j], source, waiting_weight,
                       waiting ? waiting : source, count);
        waiting = NULL;
        waiting_weight = 0;
    }
    if (waiting)
        dgann_add_pair((dgann_kernels)run->kernels, sums, waiting_weight, waiting, 0, waiting,
                       count);
}

/* Propagates a change through the network for one block of rows, and leaves the outputs' errors in
 * the blocks from `errors` on. A nonzero `nudge` is added to the sum of unit `first`, and nothing
 * is cached. Otherwise units `first` to `last` are summed afresh, and the caches are updated. */
static void propagate(dgann_fit *run, int32_t *errors, uint16_t first, uint16_t last, int32_t nudge,
                      size_t start, size_t count)
{
    const dgann_network *network = run->network;
    const uint16_t hidden = network->hidden;
    uint16_t changed_end = first; /* no hidden unit from here on has changed yet */
    for (uint16_t u = first < hidden ? first : hidden; u < unit_count(network); u++) {
        const dgann_unit *unit = &network->units[u];
        int32_t *cached = run->sums + u * run->stride + start;
        int32_t *block = u < hidden ? block_of(run, u) : errors + (u - hidden) * run->block;
        int32_t *sums = nudge ? block : cached;
        const int32_t *latest = cached;
        int changed = u >= first && u <= last;

        if (changed && nudge) {
            for (size_t r = 0; r < count; r++) sums[r] = cached[r] + nudge;
            latest = sums;
        } else if (changed) {
            dgann_descent_sum(run, sums, u, start, count);
        } else {
            for (uint16_t from = first; from < changed_end; from++) {
                const uint16_t j = (uint16_t)(network->inputs + from - unit->first);
                if (j >= unit->count || !run->states[from].changed) continue;
                const int32_t weight = weights_of(run, u)[j];
                const int32_t *change = block_of(run, from);
                if (weight == 0) continue;
                for (size_t r = 0; r < count; r++) sums[r] = latest[r] + weight * change[r];
                latest = sums;
                changed = 1;
            }
        }
        run->states[u].changed = (uint8_t)changed;
        if (u < hidden && !changed) continue;

        activate_all(block, latest, count, unit);
        if (u >= hidden) continue;
        int16_t *values = run->values + u * run->stride + start;
        for (size_t r = 0; r < count; r++) block[r] = clamp32(block[r], HIDDEN_LIMIT) - values[r];
        if (!nudge)
            for (size_t r = 0; r < count; r++) values[r] = (int16_t)(values[r] + block[r]);
        changed_end = (uint16_t)(u + 1);
    }
    find_errors(run, errors, start, count);
}

static void update(dgann_kernels kernels, dgann_fit *run, uint16_t first, uint16_t last)
{
    (void)kernels;
    int32_t *errors = block_of(run, run->network->hidden);
    uint64_t loss = 0;
    for (size_t start = 0; start < run->examples.rows; start += run->block) {
        const size_t count = block_length(run, start);
        propagate(run, errors, first, last, 0, start, count);
        for (uint16_t m = 0; m < run->network->outputs; m++) {
            const int32_t *error = errors + m * run->block;
            for (size_t r = 0; r < count; r++) loss += (uint32_t)(error[r] * error[r]);
        }
    }
    run->loss = loss;
}

DGANN_VECTORISED(update, (dgann_fit * run, uint16_t first, uint16_t last), (run, first, last))

void dgann_descent_update(dgann_fit *run, uint16_t first, uint16_t last)
{
    run->evaluations++;
    if (FOR_SPEED && run->has_plain_scores && first == last)
        dgann_descent_update_scores(run, first);
    else
        update_dispatch((dgann_kernels)run->kernels, run, first, last);
}

static void differentiate(dgann_kernels kernels, dgann_fit *run, uint16_t unit, int32_t radius)
{
    (void)kernels;
    const int shift = square_shift(run->network);
    int32_t *raised = block_of(run, run->network->hidden);
    int32_t *lowered = block_of(run, unit_count(run->network));
    for (size_t start = 0; start < run->examples.rows; start += run->block) {
        const size_t count = block_length(run, start);
        int32_t *gradients = run->wide_gradients + start,
                *curvatures = run->wide_curvatures + start;
        propagate(run, raised, unit, unit, radius, start, count);
        propagate(run, lowered, unit, unit, -radius, start, count);
        for (size_t r = 0; r < count; r++) gradients[r] = curvatures[r] = 0;
        for (uint16_t m = 0; m < run->network->outputs; m++) {
            const int32_t *high = raised + m * run->block, *low = lowered + m * run->block;
            for (size_t r = 0; r < count; r++) {
                const int32_t gap = high[r] - low[r];
                gradients[r] += gap * (high[r] + low[r]) >> shift;
                curvatures[r] += gap * gap >> shift;
            }
        }
    }
}

DGANN_VECTORISED(differentiate, (dgann_fit * run, uint16_t unit, int32_t radius),
                 (run, unit, radius))

void dgann_descent_differentiate(dgann_fit *run, uint16_t unit, int32_t radius)
{
    run->evaluations += 2;
    if (FOR_SPEED && run->has_plain_scores)
        dgann_descent_differentiate_scores(run, unit, radius);
    else
        differentiate_dispatch((dgann_kernels)run->kernels, run, unit, radius);
}
