/* What the ask-and-tell loop shares with the evolution strategy and the aggregation GA.
 *
 * Genes are the biases, then the weights. A bias is a weight on the constant DGANN_ONE, so weights
 * get 12 more bits here: then all genes have one scale, and small increments still add up. */
#ifndef DGANN_AGGREGATION_H
#define DGANN_AGGREGATION_H

#include "dgann.h"

#define FINE_BITS 12

/* Each set of rules keeps its state in a struct that starts with this one. */
struct dgann_aggregation {
    int64_t best_loss;
    dgann_network *network;
    void (*propose)(dgann_aggregation *run, uint16_t index); /* puts an increment in `trial` */
    void (*learn)(dgann_aggregation *run, uint16_t index, int64_t loss);
    int32_t *sum; /* X, the sum of the winning increments */
    int32_t *trial;
    int32_t *best;
    uint32_t random;
    uint32_t evaluations;
    uint32_t steps;
    uint16_t genes;
    uint16_t batch; /* how many candidates are decided */
    uint16_t told;  /* how many of those have a loss */
    uint8_t asked;
    uint8_t scored; /* whether `best` holds a candidate */
};

static inline int32_t shift_rounded(int32_t value, unsigned bits)
{
    return ((value >> (bits - 1u)) + 1) >> 1;
}

/* The network's genes, or 0 if it cannot be trained. */
uint16_t dgann_aggregation_genes(const dgann_network *network);

/* Points a run at its network and arrays, and leaves `*next` at the arena's first free byte. */
dgann_aggregation *dgann_aggregation_lay_out(uint8_t **next, void *arena, dgann_network *network);

void dgann_aggregation_start(dgann_aggregation *run, uint32_t seed, uint8_t keep_weights);

/* Draws X afresh, within +-0.5. */
void dgann_aggregation_scatter(dgann_aggregation *run);

/* Equation 6: sets `genes` to X plus the increment in `trial`. */
void dgann_aggregation_add(int32_t *genes, const dgann_aggregation *run);

/* A real number, given in units of 1 / DGANN_RANGE_ONE, on the scale of the genes. */
int32_t dgann_aggregation_scale(const dgann_aggregation *run, int32_t real);

/* How many of `losses` come before this one. Of equal losses, the earlier comes first. */
uint16_t dgann_aggregation_rank(const int64_t *losses, uint16_t count, uint16_t index);

#endif
