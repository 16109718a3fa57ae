/* A faster way to the results of descent_rows.c, for the usual classifier: at most one hidden
 * layer, and a linear score for each class.
 *
 * A change to one score affects every error in the rows of its own class, but just one error in the
 * other rows. So a sweep's work grows with the classes, and not with their square. A change to a
 * hidden unit moves every score, and each takes one loop that stores nothing on the way.
 *
 * A row's ceiling is its true score less the margin. No other score should pass it. */
#include "activation.h"
#include "descent.h"
#include "kernels.h"

#define FEWEST_CLASSES 6 /* with fewer, vectors over all of the scores are as fast */

/* What each of run->blocks holds here. There are at least two for each output. */
enum { HIGH, LOW, HIGH_CEILINGS, LOW_CEILINGS, READERS };

int dgann_descent_has_plain_scores(const dgann_fit *run)
{
    const dgann_network *network = run->network;
    const dgann_unit *outputs = network->units + network->hidden;
    int plain = run->examples.loss == DGANN_HINGE && network->outputs >= FEWEST_CLASSES;
    for (const dgann_unit *unit = network->units; unit < outputs; unit++)
        plain &= (uint32_t)unit->first + unit->count <= network->inputs;
    for (uint16_t m = 0; m < network->outputs; m++)
        plain &= outputs[m].activation == DGANN_LINEAR && outputs[m].shift == outputs->shift;
    return plain;
}

static int32_t *score_sums(const dgann_fit *run, size_t m, size_t start)
{
    return run->sums + (run->network->hidden + m) * run->stride + start;
}

static int score_shift(const dgann_fit *run)
{
    return run->network->units[run->network->hidden].shift;
}

/* Takes the differences between the sums in HIGH and LOW for output `own`, and returns how much
 * more loss the first give. */
static int64_t compare_output(dgann_fit *run, int16_t own, size_t start, size_t count)
{
    const size_t outputs = run->network->outputs, stride = run->stride;
    const int shift = score_shift(run), squares = square_shift(run->network);
    const int16_t *classes = fetch(run, run->examples.targets + start, count);
    const int32_t *sums = score_sums(run, 0, start);
    const int32_t *high = block_of(run, HIGH), *low = block_of(run, LOW);
    int32_t *gradients = run->wide_gradients + start, *curvatures = run->wide_curvatures + start;
    int32_t *true_sums = block_of(run, HIGH_CEILINGS);
    int64_t rise = 0;
    for (size_t r = 0; r < count; r++) true_sums[r] = sums[(size_t)classes[r] * stride + r];
    for (size_t r = 0; r < count; r++) {
        const int32_t ceiling = (true_sums[r] >> shift) - DGANN_MARGIN;
        const int32_t a = shortfall((high[r] >> shift) - ceiling);
        const int32_t b = shortfall((low[r] >> shift) - ceiling);
        const int32_t gap = (a - b) & -(int32_t)(classes[r] != own);
        rise += gap * (a + b);
        gradients[r] = gap * (a + b) >> squares;
        curvatures[r] = gap * gap >> squares;
    }
    for (size_t r = 0; r < count; r++) {
        if (classes[r] != own) continue;
        const int32_t high_ceiling = (high[r] >> shift) - DGANN_MARGIN;
        const int32_t low_ceiling = (low[r] >> shift) - DGANN_MARGIN;
        for (size_t m = 0; m < outputs; m++) {
            const int32_t rival = sums[m * stride + r] >> shift;
            if (rival <= min32(high_ceiling, low_ceiling) || m == (size_t)own) continue;
            const int32_t a = shortfall(rival - high_ceiling), b = shortfall(rival - low_ceiling);
            rise += (a - b) * (a + b);
            gradients[r] += (a - b) * (a + b) >> squares;
            curvatures[r] += (a - b) * (a - b) >> squares;
        }
    }
    return rise;
}

/* Puts each output's weight on hidden unit `u` in READERS. */
static void find_readers(dgann_fit *run, uint16_t u)
{
    const dgann_network *network = run->network;
    int32_t *readers = block_of(run, READERS);
    for (uint16_t m = network->hidden; m < unit_count(network); m++) {
        const uint16_t j = (uint16_t)(network->inputs + u - network->units[m].first);
        *readers++ = j < network->units[m].count ? weights_of(run, m)[j] : 0;
    }
}

/* Turns new sums for hidden unit `u` into the changes in its value, and finds their ceilings. */
static void try_hidden(dgann_fit *run, uint16_t u, int32_t *changes, int32_t *ceilings,
                       size_t start, size_t count)
{
    const size_t stride = run->stride;
    const int shift = score_shift(run);
    const int16_t *classes = fetch(run, run->examples.targets + start, count);
    const int32_t *sums = score_sums(run, 0, start), *readers = block_of(run, READERS);
    const int16_t *values = run->values + u * stride + start;
    activate_all(changes, changes, count, &run->network->units[u]);
    for (size_t r = 0; r < count; r++) changes[r] = clamp32(changes[r], HIDDEN_LIMIT) - values[r];
    for (size_t r = 0; r < count; r++)
        ceilings[r] = sums[(size_t)classes[r] * stride + r] + readers[classes[r]] * changes[r];
    for (size_t r = 0; r < count; r++) ceilings[r] = (ceilings[r] >> shift) - DGANN_MARGIN;
}

/* The true class falls short of itself by the margin either way, which makes no difference. */
static void differentiate_hidden(dgann_fit *run, uint16_t u, int32_t *DGANN_RESTRICT gradients,
                                 int32_t *DGANN_RESTRICT curvatures, size_t start, size_t count)
{
    const int shift = score_shift(run), squares = square_shift(run->network);
    int32_t *high = block_of(run, HIGH), *high_ceilings = block_of(run, HIGH_CEILINGS);
    int32_t *low = block_of(run, LOW), *low_ceilings = block_of(run, LOW_CEILINGS);
    try_hidden(run, u, high, high_ceilings, start, count);
    try_hidden(run, u, low, low_ceilings, start, count);
    for (size_t r = 0; r < count; r++) gradients[r] = curvatures[r] = 0;
    for (size_t m = 0; m < run->network->outputs; m++) {
        const int32_t *sums = score_sums(run, m, start), weight = block_of(run, READERS)[m];
        for (size_t r = 0; r < count; r++) {
            const int32_t a = shortfall(((sums[r] + weight * high[r]) >> shift) - high_ceilings[r]);
            const int32_t b = shortfall(((sums[r] + weight * low[r]) >> shift) - low_ceilings[r]);
            gradients[r] += (a - b) * (a + b) >> squares;
            curvatures[r] += (a - b) * (a - b) >> squares;
        }
    }
}

/* Takes the new sums in HIGH, and returns the block's loss. */
static uint64_t update_hidden(dgann_fit *run, uint16_t u, size_t start, size_t count)
{
    const int shift = score_shift(run);
    int32_t *changes = block_of(run, HIGH), *ceilings = block_of(run, HIGH_CEILINGS);
    int16_t *values = run->values + u * run->stride + start;
    try_hidden(run, u, changes, ceilings, start, count);
    for (size_t r = 0; r < count; r++) values[r] = (int16_t)(values[r] + changes[r]);
    uint64_t loss = 0;
    for (size_t m = 0; m < run->network->outputs; m++) {
        int32_t *sums = score_sums(run, m, start);
        const int32_t weight = block_of(run, READERS)[m];
        for (size_t r = 0; r < count; r++) {
            sums[r] += weight * changes[r];
            const int32_t error = shortfall((sums[r] >> shift) - ceilings[r]);
            loss += (uint32_t)(error * error);
        }
    }
    return loss - (uint64_t)count * DGANN_MARGIN * DGANN_MARGIN; /* the true class's own errors */
}

static void update(dgann_kernels kernels, dgann_fit *run, uint16_t u)
{
    (void)kernels;
    const uint16_t hidden = run->network->hidden;
    int32_t *after = block_of(run, HIGH), *before = block_of(run, LOW);
    if (u < hidden) {
        find_readers(run, u);
        run->loss = 0;
    }
    for (size_t start = 0; start < run->examples.rows; start += run->block) {
        const size_t count = block_length(run, start);
        int32_t *cached = run->sums + u * run->stride + start;
        dgann_descent_sum(run, after, u, start, count);
        for (size_t r = 0; r < count; r++) before[r] = cached[r], cached[r] = after[r];
        if (u < hidden)
            run->loss += update_hidden(run, u, start, count);
        else
            run->loss += (uint64_t)compare_output(run, (int16_t)(u - hidden), start, count);
    }
}

DGANN_VECTORISED(update, (dgann_fit * run, uint16_t u), (run, u))

void dgann_descent_update_scores(dgann_fit *run, uint16_t unit)
{
    update_dispatch((dgann_kernels)run->kernels, run, unit);
}

static void differentiate(dgann_kernels kernels, dgann_fit *run, uint16_t u, int32_t radius)
{
    (void)kernels;
    const uint16_t hidden = run->network->hidden;
    int32_t *high = block_of(run, HIGH), *low = block_of(run, LOW);
    if (u < hidden) find_readers(run, u);
    for (size_t start = 0; start < run->examples.rows; start += run->block) {
        const size_t count = block_length(run, start);
        const int32_t *cached = run->sums + u * run->stride + start;
        for (size_t r = 0; r < count; r++)
            high[r] = cached[r] + radius, low[r] = cached[r] - radius;
        if (u < hidden)
            differentiate_hidden(run, u, run->wide_gradients + start, run->wide_curvatures + start,
                                 start, count);
        else
            compare_output(run, (int16_t)(u - hidden), start, count);
    }
}

DGANN_VECTORISED(differentiate, (dgann_fit * run, uint16_t u, int32_t radius), (run, u, radius))

void dgann_descent_differentiate_scores(dgann_fit *run, uint16_t unit, int32_t radius)
{
    differentiate_dispatch((dgann_kernels)run->kernels, run, unit, radius);
}
