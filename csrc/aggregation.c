/* The ask-and-tell loop: candidates go out, losses come in, and the best is kept. */
#include "aggregation.h"
#include "arena.h"
#include "network.h"
#include "random.h"

#define WEIGHT_LIMIT ((int32_t)INT16_MAX << FINE_BITS)
#define BIAS_LIMIT (((int32_t)1 << 30) - 1)
#define ERROR_LIMIT ((int32_t)1 << 19)
#define MAX_TARGETS ((uint32_t)1 << 24)

uint16_t dgann_aggregation_genes(const dgann_network *network)
{
    if (dgann_network_check(network) != DGANN_OK) return 0;
    const uint32_t genes = weight_count(network) + unit_count(network);
    return genes <= DGANN_MAX_GENES ? (uint16_t)genes : 0;
}

dgann_aggregation *dgann_aggregation_lay_out(uint8_t **next, void *arena, dgann_network *network)
{
    *next = arena_start(arena);
    dgann_aggregation *run = arena_take(next, 1, DGANN_AGGREGATION_STATE_);
    run->network = network;
    run->genes = dgann_aggregation_genes(network);
    run->sum = arena_take(next, run->genes, sizeof(int32_t));
    run->trial = arena_take(next, run->genes, sizeof(int32_t));
    run->best = arena_take(next, run->genes, sizeof(int32_t));
    return run;
}

int32_t dgann_aggregation_scale(const dgann_aggregation *run, int32_t real)
{
    const int64_t weight_of_one = (int32_t)1 << run->network->units[0].shift;
    return clamp64(real * (DGANN_ONE / DGANN_RANGE_ONE) * weight_of_one, WEIGHT_LIMIT);
}

void dgann_aggregation_scatter(dgann_aggregation *run)
{
    for (uint16_t i = 0; i < run->genes; i++) {
        const int32_t real = dgann_random_within(&run->random, DGANN_RANGE_ONE / 2);
        run->sum[i] = dgann_aggregation_scale(run, real);
    }
}

static void read_genes(int32_t *genes, const dgann_aggregation *run)
{
    const uint16_t units = unit_count(run->network);
    for (uint16_t i = 0; i < units; i++)
        genes[i] = clamp32(run->network->units[i].bias, BIAS_LIMIT);
    for (uint16_t i = units; i < run->genes; i++)
        genes[i] = run->network->weights[i - units] * ((int32_t)1 << FINE_BITS);
}

static void write_genes(dgann_aggregation *run, const int32_t *genes)
{
    const uint16_t units = unit_count(run->network);
    for (uint16_t i = 0; i < units; i++) run->network->units[i].bias = genes[i];
    for (uint16_t i = units; i < run->genes; i++)
        run->network->weights[i - units] = (int16_t)shift_rounded(genes[i], FINE_BITS);
}

void dgann_aggregation_start(dgann_aggregation *run, uint32_t seed, uint8_t keep_weights)
{
    run->best_loss = INT64_MAX;
    run->random = seed;
    run->evaluations = run->steps = 0;
    run->told = 0;
    run->asked = run->scored = 0;
    if (keep_weights)
        read_genes(run->sum, run);
    else
        dgann_aggregation_scatter(run);
}

void dgann_aggregation_add(int32_t *genes, const dgann_aggregation *run)
{
    const uint16_t units = unit_count(run->network);
    for (uint16_t i = 0; i < run->genes; i++)
        genes[i] = clamp32(run->sum[i] + run->trial[i], i < units ? BIAS_LIMIT : WEIGHT_LIMIT);
}

uint16_t dgann_aggregation_rank(const int64_t *losses, uint16_t count, uint16_t index)
{
    unsigned rank = 0;
    for (uint16_t i = 0; i < index; i++) rank += losses[i] <= losses[index];
    for (uint16_t i = index; i < count; i++) rank += losses[i] < losses[index];
    return (uint16_t)rank;
}

uint16_t dgann_aggregation_pending(const dgann_aggregation *run)
{
    return (uint16_t)(run->batch - run->told);
}

dgann_status dgann_aggregation_peek(dgann_aggregation *run, uint16_t ahead)
{
    if (run->asked) return DGANN_ERR_ORDER;
    if (ahead >= dgann_aggregation_pending(run)) return DGANN_ERR_CONFIG;
    run->propose(run, (uint16_t)(run->told + ahead));
    dgann_aggregation_add(run->trial, run);
    write_genes(run, run->trial);
    return DGANN_OK;
}

dgann_status dgann_aggregation_ask(dgann_aggregation *run)
{
    const dgann_status status = dgann_aggregation_peek(run, 0);
    run->asked = 1;
    return status;
}

dgann_status dgann_aggregation_tell(dgann_aggregation *run, int64_t loss)
{
    if (!run->asked) return DGANN_ERR_ORDER;
    run->asked = 0;
    run->evaluations++;
    if (loss < run->best_loss || !run->scored) {
        for (uint16_t i = 0; i < run->genes; i++) run->best[i] = run->trial[i];
        run->best_loss = loss;
        run->scored = 1;
    }
    const uint16_t index = run->told++;
    if (run->told == run->batch) run->told = 0;
    run->learn(run, index, loss);
    return DGANN_OK;
}

dgann_status dgann_aggregation_best(dgann_aggregation *run)
{
    if (run->asked || !run->scored) return DGANN_ERR_ORDER;
    write_genes(run, run->best);
    return DGANN_OK;
}

dgann_status dgann_aggregation_centre(dgann_aggregation *run)
{
    if (run->asked) return DGANN_ERR_ORDER;
    write_genes(run, run->sum);
    return DGANN_OK;
}

int64_t dgann_aggregation_loss(const dgann_aggregation *run)
{
    return run->best_loss;
}

uint32_t dgann_aggregation_evaluations(const dgann_aggregation *run)
{
    return run->evaluations;
}

uint32_t dgann_aggregation_steps(const dgann_aggregation *run)
{
    return run->steps;
}

/* Equation 10. */
static int64_t squared_error(const int32_t *outputs, const int16_t *targets, size_t count)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t error = clamp64((int64_t)outputs[i] - targets[i], ERROR_LIMIT);
        total += error * error;
    }
    return total;
}

dgann_status dgann_aggregation_fit(dgann_aggregation *run, uint32_t budget, int32_t *outputs,
                                   int16_t *sources, const int16_t *targets, size_t rows,
                                   dgann_kernels kernels)
{
    if (run->asked) return DGANN_ERR_ORDER;
    if (rows == 0 || rows > MAX_TARGETS / run->network->outputs) return DGANN_ERR_CONFIG;
    for (const uint32_t steps = run->steps; budget > 0 && run->steps == steps; budget--) {
        dgann_aggregation_ask(run);
        dgann_predict_rows(outputs, run->network, sources, rows, kernels);
        dgann_aggregation_tell(run, squared_error(outputs, targets, rows * run->network->outputs));
    }
    return DGANN_OK;
}
