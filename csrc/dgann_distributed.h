/* The distributed genetic algorithm. */
#ifndef DGANN_DISTRIBUTED_H
#define DGANN_DISTRIBUTED_H

#include "dgann.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The distributed GA: threshold networks from tables of bits ------------------------------ */

/* Each unit has its own pool of genotypes, which are its incoming weights; 0 is no connection.
 * A unit may read the inputs and other hidden units. The result has DGANN_STEP units, and takes
 * inputs of 0 or 1:
 *
 *     static const uint8_t table[] = {0, 0, 0,  0, 1, 1,  1, 0, 1,  1, 1, 0};
 *     static const dgann_distributed_config config = {
 *         .table = table, .rows = 4, .inputs = 2, .hidden = 1, .outputs = 1,
 *         .pool = 4, .weight_limit = 7};
 *     static uint8_t arena[DGANN_DISTRIBUTED_SIZE(4, 2, 1, 1, 4)];
 *     dgann_distributed *run;
 *     if (dgann_distributed_init(&run, arena, sizeof arena, &config) != DGANN_OK) return;
 *     while (dgann_distributed_step(run, 1)->best_errors > 0) feed_the_watchdog();
 *     dgann_predict(outputs, dgann_distributed_best(run), sources);
 *
 * Sums over sources fit 16 bits, by DGANN_DISTRIBUTED_MAX_MASS. Sums over rows fit 32, by the
 * limits on rows and on targets. */

/* cdef: begin */
#define DGANN_DISTRIBUTED_MAX_ROWS 65536
#define DGANN_DISTRIBUTED_MAX_TARGETS 4194304 /* rows * outputs */
#define DGANN_DISTRIBUTED_MAX_HIDDEN 255
#define DGANN_DISTRIBUTED_MAX_GENES 4096 /* inputs + hidden + 1 */
#define DGANN_DISTRIBUTED_MAX_MASS 16000 /* genes * weight_limit */
#define DGANN_DISTRIBUTED_MAX_PRICE 16383
#define DGANN_PAPER_MAX_OUTPUTS 64
#define DGANN_EITHER 2 /* in a table: an output that may be 0 or 1 */

typedef struct {
    const uint8_t *table; /* each row's inputs, then its outputs; read only by init */
    dgann_reader read;    /* how to read `table`, or NULL for a plain pointer */
    const dgann_network
        *start; /* NULL, or a result to go on from; it may have fewer hidden units */
    uint32_t seed;
    uint32_t rows;           /* at least 1 */
    uint32_t desired_errors; /* the run is over when no more outputs than this are wrong */
    uint16_t inputs;         /* at least 1 */
    uint16_t hidden;
    uint16_t outputs;     /* at least 1 */
    uint8_t pool;         /* genotypes for each unit, at least 2. 4 suits the fast rules */
    uint8_t weight_limit; /* 1 to 127. The fast rules go past 7 only in some restarts */
    uint8_t kernels;      /* a dgann_kernels */
} dgann_distributed_config;

/* What only the paper's rules take. Their published setting also has a pool of 40. */
typedef struct {
    uint16_t mutation;  /* chances in 1000 for each gene; 100 in the paper */
    uint16_t patience;  /* restart after this many iterations with no new low; 0 for never */
    uint8_t pressure;   /* of linear ranking, in hundredths from 100 to 200; 160 in the paper */
    uint8_t restricted; /* nonzero for the rules of its section 4 */
} dgann_paper_config;

typedef struct {
    uint32_t iterations;  /* each is hidden + outputs visits */
    uint32_t errors;      /* wrong outputs after the last iteration; for scores, wrong rows */
    uint32_t best_errors; /* the same for dgann_distributed_best */
} dgann_distributed_progress;

typedef struct dgann_distributed dgann_distributed; /* lives in the arena */

/* Starts a run under the fast rules, which look for a network with no errors. */
dgann_status dgann_distributed_init(dgann_distributed **run, void *arena, size_t arena_size,
                                    const dgann_distributed_config *config);

/* Starts a run under the rules of Oliker, Furst and Maimon. Their sources are +-1, and on that
 * scale `weight_limit`, for which 16 is usual, bounds the biases too. It may be at most half of
 * what DGANN_DISTRIBUTED_MAX_MASS allows. */
dgann_status dgann_distributed_init_paper(dgann_distributed **run, void *arena, size_t arena_size,
                                          const dgann_distributed_config *config,
                                          const dgann_paper_config *paper);

/* Starts a run under the fast rules for a noisy table of classes. The outputs are DGANN_LINEAR
 * scores for dgann_class, and hidden units read only inputs. In each row of the table the true
 * class's output is 1; two classes have a lone output. Set a high price, and lower it by steps. */
dgann_status dgann_distributed_init_scores(dgann_distributed **run, void *arena, size_t arena_size,
                                           const dgann_distributed_config *config);

/* For scores: the loss that a connection must save. A row on a class boundary costs about 20. */
void dgann_distributed_set_price(dgann_distributed *run, uint16_t price);

/* Makes up to `visits` more visits, each to one unit, and fewer only if the run is over. A visit
 * sums a unit over the rows about pool + 2 * (hidden + outputs) + 8 times. Slicing never changes a
 * run. */
const dgann_distributed_progress *dgann_distributed_step(dgann_distributed *run, uint32_t visits);

/* Finishes up to `count` iterations, notes the errors after each, and returns how many it noted. */
uint32_t dgann_distributed_trace(uint32_t *errors, dgann_distributed *run, uint32_t count);

/* The network with the fewest errors so far. It lives in the arena, and later steps change it. */
const dgann_network *dgann_distributed_best(const dgann_distributed *run);

/* Copies out the network as it stands. `network` needs the room that the best one takes. */
void dgann_distributed_current(dgann_network *network, const dgann_distributed *run);

/* Under the fast rules: go on past zero errors, in search of fewer connections, and then of
 * smaller weights. The run is never over, and never restarts. */
void dgann_distributed_shrink(dgann_distributed *run);

/* Under the paper's rules: the five terms of its energy F, most significant first. */
void dgann_distributed_energy(int64_t *energy, dgann_distributed *run);

/* The size macros below, as a function. */
typedef enum { DGANN_FAST_RULES = 0, DGANN_PAPER_RULES = 1, DGANN_SCORE_RULES = 2 } dgann_rules;
size_t dgann_distributed_size(dgann_rules rules, const dgann_distributed_config *config);

/* The run in a copy of an arena, made at the same alignment and by the same build. */
dgann_distributed *dgann_distributed_resume(void *arena);
/* cdef: end */

/* How many sources one pass over the rows tallies: all of them, except where RAM is scarce. */
#if SIZE_MAX > 0xFFFFFFFFu
#define DGANN_TALLY_WIDTH(sources) ((sources) / 16u * 16u + 16u)
#else
#define DGANN_TALLY_WIDTH(sources) 1u
#endif

/* The parts of the sizes below. `genes` is inputs + hidden + 1, and `units` is hidden + outputs. */
#define DGANN_ROW_ARRAY_SIZE(rows, item_bytes)                                                     \
    DGANN_ARRAY_SIZE(SIZE_MAX > 0xFFFFFFFFu ? ((rows) + 31u) / 32u * 32u : (rows), item_bytes)
#define DGANN_POOLS_SIZE(rows, genes, units, spare_columns, pool)                                  \
    (DGANN_NETWORK_SIZE(units, (uint32_t)(units) * ((genes)-1u)) +                                 \
     DGANN_ARRAY_SIZE(1u, 20u * sizeof(void *) + 72u) +                                            \
     DGANN_ARRAY_SIZE(((uint32_t)(rows) + 31u) / 32u * ((genes) + (uint32_t)(spare_columns)) +     \
                          DGANN_TALLY_WIDTH(0u),                                                   \
                      4u) +                                                                        \
     DGANN_ARRAY_SIZE(units, genes) + DGANN_ARRAY_SIZE((uint32_t)(units) * (pool), genes) +        \
     DGANN_ARRAY_SIZE(pool, genes) + DGANN_ARRAY_SIZE(pool, 1u) + DGANN_ARRAY_SIZE(units, 1u) +    \
     DGANN_ARRAY_SIZE(units, 2u) + 2u * DGANN_ROW_ARRAY_SIZE(rows, 2u))
#define DGANN_FAST_RULES_SIZE(rows, sources, hidden, outputs, pool, tallies)                       \
    (DGANN_POOLS_SIZE(rows, (sources) + 1u, (hidden) + (outputs), 3u * (outputs), pool) +          \
     DGANN_ROW_ARRAY_SIZE(rows, 4u) + DGANN_ARRAY_SIZE(pool, 4u) + DGANN_ARRAY_SIZE(tallies, 4u))

/* The arena for the fast rules. */
#define DGANN_DISTRIBUTED_SIZE(rows, inputs, hidden, outputs, pool)                                \
    (DGANN_FAST_RULES_SIZE(rows, (inputs) + (hidden), hidden, outputs, pool,                       \
                           16u * DGANN_TALLY_WIDTH((inputs) + (hidden))) +                         \
     DGANN_ROW_ARRAY_SIZE(rows, 2u * (outputs)))

/* The arena for scores. */
#define DGANN_SCORES_SIZE(rows, inputs, hidden, outputs, pool)                                     \
    (DGANN_FAST_RULES_SIZE(rows, (inputs) + (hidden), hidden, outputs, pool,                       \
                           (uint32_t)29u * ((inputs) + (hidden) + DGANN_TALLY_WIDTH(0u)) +         \
                               (outputs) + 1u) +                                                   \
     DGANN_ARRAY_SIZE(5u, sizeof(void *)) + ((outputs) + 3u) * DGANN_ROW_ARRAY_SIZE(rows, 2u) +    \
     DGANN_ARRAY_SIZE((inputs) + (hidden), 4u))

/* The arena for the paper's rules. */
#define DGANN_PAPER_SIZE(rows, inputs, hidden, outputs, pool)                                      \
    (DGANN_POOLS_SIZE(rows, (inputs) + (hidden) + 1u, (hidden) + (outputs),                        \
                      3u * (outputs) + 2u + ((hidden) + (outputs)) * ((outputs) + 3u), pool) +     \
     DGANN_ARRAY_SIZE(pool, 16u) + DGANN_ARRAY_SIZE(1u, 64u) +                                     \
     DGANN_ARRAY_SIZE((hidden) + (outputs), 12u))

#ifdef __cplusplus
}
#endif

#endif
