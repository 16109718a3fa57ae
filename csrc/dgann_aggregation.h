#ifndef DGANN_AGGREGATION_PUBLIC_H
#define DGANN_AGGREGATION_PUBLIC_H

#include "dgann.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Aggregation GA, on any loss ------------------------------------------------------------- */

/* Trains a network on a score of your own, one candidate at a time:
 *
 *     dgann_aggregation_init_fast(&run, arena, sizeof arena, &network, &config);
 *     while (!good_enough()) {
 *         dgann_aggregation_ask(run);
 *         dgann_aggregation_tell(run, measure(&network));
 *     }
 *     dgann_aggregation_best(run);
 *
 * Lower losses are better, and only their order matters. Each weight and bias is a gene. Weights
 * saturate at +-32767 steps and biases at +-(2^30 - 1). Ranges are real numbers, with
 * DGANN_RANGE_ONE for 1.0, and the first unit's shift turns them into steps. */

/* cdef: begin */
#define DGANN_RANGE_ONE 1024
#define DGANN_MAX_GENES 32767 /* weights + units */
#define DGANN_MAX_POPULATION 1024
#define DGANN_BATCH 12 /* the fast rules learn after this many losses */

typedef struct {
    uint32_t seed;
    uint16_t range;       /* of the first increments, at most 32767; 0 means 2.0 */
    uint8_t keep_weights; /* 0: start from random weights; 1: go on from the network's own */
} dgann_aggregation_fast_config;

/* The paper's values, or the usual ones where it gives none, are in brackets. */
typedef struct {
    uint32_t seed;
    uint16_t population;  /* M: 2 to DGANN_MAX_POPULATION [80] */
    uint16_t generations; /* I, in each aggregation step: at least 1 [20] */
    uint16_t pressure;    /* q, the chance of picking the best, in 65536ths: at least 1 [5243] */
    uint16_t range;       /* of the increments: 1 to 32767 [10 * DGANN_RANGE_ONE] */
    uint16_t late_range;  /* the same, after `early_steps` [5 * DGANN_RANGE_ONE] */
    uint16_t early_steps; /* [50] */
    uint8_t crossovers;   /* in each generation [2] */
    uint8_t retries;      /* draws for a child that lies within the range [3] */
    uint8_t mutations;    /* in each generation [6] */
    uint8_t shape;        /* b, how quickly mutations shrink [3] */
    uint8_t keep_weights; /* 0: start from random weights; 1: go on from the network's own */
} dgann_aggregation_paper_config;

typedef struct dgann_aggregation dgann_aggregation;

/* Each starts a run, which writes its candidates into `network`. That must outlive it. */
dgann_status dgann_aggregation_init_fast(dgann_aggregation **run, void *arena, size_t arena_size,
                                         dgann_network *network,
                                         const dgann_aggregation_fast_config *config);
dgann_status dgann_aggregation_init_paper(dgann_aggregation **run, void *arena, size_t arena_size,
                                          dgann_network *network,
                                          const dgann_aggregation_paper_config *config);

/* Each picks up a run from a copy of its arena, at the same alignment and in the same build. */
dgann_aggregation *dgann_aggregation_resume_fast(void *arena, dgann_network *network);
dgann_aggregation *dgann_aggregation_resume_paper(void *arena, dgann_network *network);

/* Writes the next candidate into the network. DGANN_ERR_ORDER if the last one has no loss yet. */
dgann_status dgann_aggregation_ask(dgann_aggregation *run);

/* Takes that candidate's loss; INT64_MAX ranks last. DGANN_ERR_ORDER if none was asked for. */
dgann_status dgann_aggregation_tell(dgann_aggregation *run, int64_t loss);

/* Writes the candidate with the lowest loss so far into the network; the run can go on afterwards.
 * DGANN_ERR_ORDER before the first loss, or between an ask and its tell. */
dgann_status dgann_aggregation_best(dgann_aggregation *run);

/* That candidate's loss, or INT64_MAX before the first. */
int64_t dgann_aggregation_loss(const dgann_aggregation *run);

/* How many losses have been told, and how many increments have been added up. */
uint32_t dgann_aggregation_evaluations(const dgann_aggregation *run);
uint32_t dgann_aggregation_steps(const dgann_aggregation *run);

/* To score candidates side by side: how many of the coming ones are already decided, at least 1,
 * and the one `ahead` of the next, written into the network. Then ask and tell each as usual. */
uint16_t dgann_aggregation_pending(const dgann_aggregation *run);
dgann_status dgann_aggregation_peek(dgann_aggregation *run, uint16_t ahead);

/* Scores up to `budget` candidates by their sum of squared errors on a table, and stops early at
 * the end of an aggregation step. `outputs` and `sources` are as for dgann_predict_rows. `targets`
 * is laid out like `outputs`, and holds at most 2^24 values. Errors count up to +-2^19. */
dgann_status dgann_aggregation_fit(dgann_aggregation *run, uint32_t budget, int32_t *outputs,
                                   int16_t *sources, const int16_t *targets, size_t rows,
                                   dgann_kernels kernels);

/* The sizes below, as functions. */
size_t dgann_aggregation_fast_size(uint16_t genes);
size_t dgann_aggregation_paper_size(uint16_t genes, uint16_t population);
/* cdef: end */

/* Arena sizes, where `genes` is the network's weights plus its units. */
#define DGANN_AGGREGATION_FAST_SIZE(genes)                                                         \
    (DGANN_AGGREGATION_SIZE_(genes) + DGANN_ARRAY_SIZE(genes, 2u * DGANN_PATHS_))
#define DGANN_AGGREGATION_PAPER_SIZE(genes, population)                                            \
    (DGANN_AGGREGATION_SIZE_(genes) + DGANN_ARRAY_SIZE((population) + 1u, 8u) +                    \
     2u * DGANN_ARRAY_SIZE(population, 2u) + DGANN_ARRAY_SIZE(genes, 2u * ((population) + 1u)))

#define DGANN_PATHS_ 5u
#define DGANN_AGGREGATION_STATE_ (128u + 8u * sizeof(void *))
#define DGANN_AGGREGATION_SIZE_(genes)                                                             \
    (DGANN_ALIGNMENT + DGANN_ARRAY_SIZE(1u, DGANN_AGGREGATION_STATE_) +                            \
     3u * DGANN_ARRAY_SIZE(genes, 4u))

#ifdef __cplusplus
}
#endif

#endif
