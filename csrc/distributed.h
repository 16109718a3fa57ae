/* What the distributed GA's loop shares with its rules.
 *
 * Units are numbered: hidden, then outputs. The table's columns are the inputs, the units, the
 * wanted outputs, the outputs that matter, and then any that the rules add. A genotype has a gene
 * for each source, and a last one that only the paper's rules use, for their bias. */
#ifndef DGANN_DISTRIBUTED_PRIVATE_H
#define DGANN_DISTRIBUTED_PRIVATE_H

#include "bitset.h"
#include "integer.h"
#include "random.h"

struct dgann_distributed {
    uint8_t rules; /* a dgann_rules */
    uint8_t pool;
    uint8_t weight_limit; /* until the next restart */
    uint8_t highest_limit;
    uint8_t shrinking;
    uint16_t inputs, hidden, outputs, units, sources;
    uint16_t turn;  /* visits made in this iteration */
    uint16_t price; /* the penalty on a connection */
    uint32_t random;
    uint32_t age; /* iterations since the last restart */
    uint32_t restarts;
    uint32_t desired_errors;
    uint32_t best_size;
    uint32_t room, taken; /* bytes of the arena, counted from this struct */
    dgann_distributed_progress progress;
    bit_table table;
    dgann_network best;

    void (*visit)(dgann_distributed *run); /* the last visit of an iteration also closes it */
    int8_t *installed;                     /* a genotype for each unit */
    int16_t *biases;                       /* for sources of 0 or 1 */
    int8_t *pools;                         /* each unit's, best first */
    int8_t *brood;                         /* the next generation of one pool */
    uint8_t *ranking;                      /* the brood's order */
    uint8_t *order;                        /* the hidden units, in feed-forward order */
    int16_t *sums;                         /* scratch for each row */
    uint16_t *chosen;                      /* scratch for a list of rows */
    int32_t *keys;                         /* the brood's fitness; lower is better */
    int32_t *costs;                        /* for each row: its loss with the unit on, less off */
    int32_t *tallies;                      /* scratch for histograms */
    void *own;                             /* the rules' own memory */
};

static inline size_t gene_count(const dgann_distributed *run)
{
    return run->sources + 1u;
}

static inline int8_t *installed_in(const dgann_distributed *run, size_t unit)
{
    return run->installed + unit * gene_count(run);
}

static inline int8_t *pool_of(const dgann_distributed *run, size_t unit)
{
    return run->pools + unit * run->pool * gene_count(run);
}

static inline size_t unit_at(const dgann_distributed *run, size_t position)
{
    return position < run->hidden ? run->order[position] : position;
}

static inline size_t column_of(const dgann_distributed *run, size_t unit)
{
    return run->inputs + unit;
}

static inline size_t wanted_column(const dgann_distributed *run, size_t output)
{
    return (size_t)run->inputs + run->units + output;
}

static inline size_t spare_column(const dgann_distributed *run, size_t index)
{
    return wanted_column(run, 2u * run->outputs + index);
}

/* The rows of a block on which an output is wrong. */
static inline word wrong_rows(const dgann_distributed *run, const word *block, size_t output)
{
    const word *wanted = block + wanted_column(run, output);
    return (block[run->sources + output] ^ wanted[0]) & wanted[run->outputs];
}

/* ---- distributed.c ---- */

/* Checks the configuration, and puts the run's struct in the arena. Then `lay_out` takes the
 * arrays; if they fit, they are zeroed and the table and any starting network are read. */
dgann_status dgann_distributed_open(dgann_distributed **run, void *arena, size_t arena_size,
                                    const dgann_distributed_config *config, size_t spare_columns,
                                    void (*lay_out)(dgann_distributed *run));

/* Takes the arrays that all rules use. Each `lay_out` calls this first. */
void dgann_distributed_lay_out(dgann_distributed *run);

/* Takes an array from the arena, or gives NULL if it does not fit. */
void *dgann_distributed_take(dgann_distributed *run, uint32_t bytes);

/* A unit's sums, in run->sums. */
void dgann_distributed_sums(dgann_distributed *run, size_t unit);

/* Brings the columns of the units at positions `from` to `to` in feed-forward order up to date. */
void dgann_distributed_propagate(dgann_distributed *run, size_t from, size_t to);

/* Negates the column of the hidden unit at `position`, and propagates that up to `to`. */
void dgann_distributed_invert(dgann_distributed *run, size_t position, size_t to);

/* Counts the wrong outputs. The units' columns must be up to date. */
uint32_t dgann_distributed_errors(const dgann_distributed *run);

/* Notes the network's errors, and keeps it if it is the best: by errors, and then by `size`. */
void dgann_distributed_record(dgann_distributed *run, uint32_t errors, uint32_t size);

/* ---- Each rule set ---- */

void dgann_fast_lay_out(dgann_distributed *run);
void dgann_paper_lay_out(dgann_distributed *run);
void dgann_scores_lay_out(dgann_distributed *run);

#endif
