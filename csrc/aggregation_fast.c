/* The fast rules for any loss: an evolution strategy with mirrored sampling and rank weights.
 *
 * Each step tries a few random increments and their negatives, and recombines the better of each
 * pair, weighted by rank. Evolution paths are moving averages of the results, over several spans of
 * time. New increments are stretched along the paths, in place of a covariance matrix, and the
 * shortest-lived path adapts their range (the step size). Draws are made again from a seed rather
 * than stored. */
#include "aggregation.h"
#include "arena.h"
#include "integer.h"
#include "random.h"

#define PAIRS (DGANN_BATCH / 2)
#define DRAW_BITS 14                     /* draws lie within +-2^14 */
#define STRETCH_LIMIT ((int32_t)1 << 20) /* and stretched draws within this */
#define RATIO_ONE ((int32_t)1 << 16)
#define MIN_RANGE ((int32_t)1 << 11) /* half a weight's step */
#define MAX_RANGE ((int32_t)1 << 25)
#define INCREMENT_LIMIT ((int32_t)1 << 28)
#define PATIENCE 24u

typedef struct {
    dgann_aggregation run;
    int64_t losses[PAIRS]; /* the better of each pair */
    int64_t record;        /* the lowest since the last restart */
    int16_t *paths;
    uint32_t seeds[PAIRS];
    int32_t range;
    int32_t first_range;
    uint32_t age; /* steps since the last restart */
    uint32_t stalled;
    uint8_t negated; /* a bit for each pair whose negative did better */
    uint8_t keep_weights;
    uint8_t widening; /* how many bits wider than the first this attempt's range starts */
} fast_run;

typedef char fast_run_must_fit[sizeof(fast_run) <= DGANN_AGGREGATION_STATE_ ? 1 : -1];

/* Path p moves 2^-rate_bits(p) of the way to each new sum. */
static unsigned rate_bits(unsigned path)
{
    return path + 2u;
}

/* A dot product with a path, over the squared length that the path has if ranks are random.
 * A draw's variance is 2^28 / 3, the rank weights keep a third of it, and averaging at the rate
 * 2^-k keeps 1 / (2^(k + 1) - 1). The result is in units of 1 / RATIO_ONE. */
static int64_t relative_to_random(const fast_run *fast, int64_t dot, unsigned path)
{
    const int32_t per_gene = (int32_t)(((uint32_t)1 << 24) / fast->run.genes);
    return (dot >> 12) * per_gene * (9 * ((2 << rate_bits(path)) - 1)) >> 24;
}

static void clear_trial(fast_run *fast)
{
    for (uint16_t i = 0; i < fast->run.genes; i++) fast->run.trial[i] = 0;
}

/* Adds a pair's draw, over 2^halvings, to the trial. */
static void add_draw(fast_run *fast, uint16_t pair, int negated, uint16_t halvings)
{
    /* The first candidate is the given network itself, so that the best is never worse. */
    if (fast->keep_weights && fast->run.steps == 0 && pair == 0) return;
    uint32_t random = fast->seeds[pair];
    for (uint16_t i = 0; i < fast->run.genes; i++) {
        const int32_t draw = dgann_random_within(&random, (int32_t)1 << DRAW_BITS);
        fast->run.trial[i] += (negated ? -draw : draw) >> halvings;
    }
}

/* Turns the draws in the trial into an increment. */
static void stretch(fast_run *fast)
{
    const uint16_t genes = fast->run.genes;
    int32_t *trial = fast->run.trial;
    const int16_t *path = fast->paths;
    for (unsigned p = 0; p < DGANN_PATHS_; p++, path += genes) {
        int64_t dot = 0;
        for (uint16_t i = 0; i < genes; i++) dot += (int64_t)path[i] * trial[i];
        const int64_t coefficient = relative_to_random(fast, dot, p) >> 2;
        for (uint16_t i = 0; i < genes; i++)
            trial[i] = clamp64(trial[i] + (coefficient * path[i] >> 16), STRETCH_LIMIT);
    }
    for (uint16_t i = 0; i < genes; i++)
        trial[i] = clamp64((int64_t)trial[i] * fast->range >> DRAW_BITS, INCREMENT_LIMIT);
}

static void propose(dgann_aggregation *run, uint16_t index)
{
    fast_run *fast = (fast_run *)run;
    clear_trial(fast);
    add_draw(fast, index / 2u, index % 2u, 0);
    stretch(fast);
}

/* Sets the trial to half the best draw, plus a quarter of the second best, and so on. */
static void recombine(fast_run *fast)
{
    clear_trial(fast);
    for (uint16_t pair = 0; pair < PAIRS; pair++) {
        const uint16_t rank = dgann_aggregation_rank(fast->losses, PAIRS, pair);
        add_draw(fast, pair, fast->negated >> pair & 1, (uint16_t)(rank + 1u));
    }
}

static void update_paths(fast_run *fast)
{
    int16_t *path = fast->paths;
    for (unsigned p = 0; p < DGANN_PATHS_; p++, path += fast->run.genes)
        for (uint16_t i = 0; i < fast->run.genes; i++)
            path[i] =
                (int16_t)(path[i] + shift_rounded(fast->run.trial[i] - path[i], rate_bits(p)));
}

/* Cumulative step-size adaptation: steps that agree make a long path, which widens the range.
 * Steps that cancel narrow it. */
static void adapt_range(fast_run *fast)
{
    int64_t length = 0;
    for (uint16_t i = 0; i < fast->run.genes; i++)
        length += (int32_t)fast->paths[i] * fast->paths[i];
    const int32_t excess = clamp64(relative_to_random(fast, length, 0) - RATIO_ONE, 2 * RATIO_ONE);
    fast->range = clamp64(fast->range + ((int64_t)fast->range * excess >> 19), MAX_RANGE);
}

static void begin_attempt(fast_run *fast)
{
    for (size_t i = 0; i < (size_t)DGANN_PATHS_ * fast->run.genes; i++) fast->paths[i] = 0;
    fast->range = min32(fast->first_range, MAX_RANGE >> fast->widening) << fast->widening;
    fast->record = INT64_MAX;
    fast->age = fast->stalled = 0;
}

static void restart_if_stuck(fast_run *fast)
{
    dgann_aggregation *run = &fast->run;
    const uint32_t patience = PATIENCE + run->genes / 2u + ++fast->age / 4u;
    if (++fast->stalled <= patience && fast->range >= MIN_RANGE) return;
    if (fast->keep_weights) {
        /* The right step size from the best is unknown, so attempts cycle through four ranges. */
        for (uint16_t i = 0; i < run->genes; i++) run->sum[i] = run->best[i];
        fast->widening = (uint8_t)((fast->widening + 2u) % 8u);
    } else {
        dgann_aggregation_scatter(run);
    }
    begin_attempt(fast);
}

static void begin_step(fast_run *fast)
{
    for (uint16_t pair = 0; pair < PAIRS; pair++)
        fast->seeds[pair] = dgann_random(&fast->run.random);
    fast->negated = 0;
}

static void finish_step(fast_run *fast)
{
    recombine(fast);
    stretch(fast);
    dgann_aggregation_add(fast->run.sum, &fast->run);
    recombine(fast); /* again, which saves an array: the paths follow the unstretched draws */
    update_paths(fast);
    adapt_range(fast);
    restart_if_stuck(fast);
    fast->run.steps++;
}

static void learn(dgann_aggregation *run, uint16_t index, int64_t loss)
{
    fast_run *fast = (fast_run *)run;
    const uint16_t pair = index / 2u, negated = index % 2u;
    if (!negated || loss < fast->losses[pair]) {
        fast->losses[pair] = loss;
        fast->negated = (uint8_t)(fast->negated | negated << pair);
    }
    if (loss < fast->record) {
        fast->record = loss;
        fast->stalled = 0;
    }
    if (run->told != 0) return;
    finish_step(fast);
    begin_step(fast);
}

dgann_aggregation *dgann_aggregation_resume_fast(void *arena, dgann_network *network)
{
    uint8_t *next;
    dgann_aggregation *run = dgann_aggregation_lay_out(&next, arena, network);
    run->propose = propose;
    run->learn = learn;
    ((fast_run *)run)->paths = arena_take(&next, run->genes, DGANN_PATHS_ * sizeof(int16_t));
    return run;
}

dgann_status dgann_aggregation_init_fast(dgann_aggregation **run, void *arena, size_t arena_size,
                                         dgann_network *network,
                                         const dgann_aggregation_fast_config *config)
{
    const uint16_t genes = dgann_aggregation_genes(network);
    if (genes == 0 || config->range > INT16_MAX) return DGANN_ERR_CONFIG;
    if (arena == NULL || arena_size < DGANN_AGGREGATION_FAST_SIZE(genes)) return DGANN_ERR_ARENA;

    *run = dgann_aggregation_resume_fast(arena, network);
    dgann_aggregation_start(*run, config->seed, config->keep_weights);
    (*run)->batch = DGANN_BATCH;

    fast_run *fast = (fast_run *)*run;
    const int32_t range = config->range ? config->range : 2 * DGANN_RANGE_ONE;
    fast->first_range = max32(dgann_aggregation_scale(*run, range), 2 * MIN_RANGE);
    fast->keep_weights = config->keep_weights;
    fast->widening = 0;
    begin_attempt(fast);
    begin_step(fast);
    return DGANN_OK;
}

size_t dgann_aggregation_fast_size(uint16_t genes)
{
    return (size_t)DGANN_AGGREGATION_FAST_SIZE(genes);
}
