/* The rules of Oliker, Furst and Maimon (1992), whose equation numbers the comments give.
 *
 * Here sources are +-1 and a genotype's last gene is its bias. The shared loop sees the same unit
 * on sources of 0 and 1, with the same weights and half of doubled_bias, rounded down. */
#ifndef DGANN_PAPER_H
#define DGANN_PAPER_H

#include "distributed.h"

enum { ERROR_TERM, COUNT_TERM, DISTANCE_TERM, KEY_TERMS };
#define ENERGY_TERMS 5

typedef struct {
    uint32_t candidate_errors; /* UINT32_MAX if the unit has no candidate */
    uint8_t candidate;         /* its rank in the pool */
    uint8_t live;              /* whether it has a path to an output */
    uint8_t has_pool;
    uint8_t age;      /* iterations in which nothing changed for it on the wrong rows */
    uint8_t isolated; /* iterations in a row */
    uint8_t marked;   /* scratch; while a unit is scored, the units that it may not read */
} unit_state;

typedef struct {
    int64_t energy[ENERGY_TERMS];
    unit_state *units;
    uint32_t lowest_errors; /* since the last restart */
    uint32_t wrong_count;   /* of the rows in run->chosen */
    uint16_t mutation, patience;
    uint8_t pressure, restricted;
} paper_state;

/* Spare columns: the wrong rows, a trial genotype's output, and then a group for each unit. */
enum { WRONG, TRIAL, SHARED_COLUMNS };
enum {
    EFFECTIVE, /* wrong rows on which inverting the unit lowers the error */
    NEUTRAL,   /* wrong rows on which it leaves the error as it is */
    BEFORE,    /* the unit's output in the last iteration */
    MISSED     /* for each output, the rows on which it is wrong with the unit inverted */
};

static inline size_t unit_column(const dgann_distributed *run, size_t unit, size_t which)
{
    return spare_column(run, SHARED_COLUMNS + unit * (MISSED + (size_t)run->outputs) + which);
}

/* The bias on sources of 0 and 1, doubled. The paper's sum is this plus twice the weights on. */
static inline int doubled_bias(const dgann_distributed *run, const int8_t *genes)
{
    int bias = genes[run->sources];
    for (size_t j = 0; j < run->sources; j++) bias -= genes[j];
    return bias;
}

/* Marks a unit and all that it has a path to: the hidden units that are not its legal sources. */
void dgann_paper_mark_illegal(dgann_distributed *run, size_t unit);

/* Runs the network, inverts each unit in turn, and lists the wrong rows. */
void dgann_paper_analyse(dgann_distributed *run);

/* Writes a genotype's key, and returns its total of disturbing links. Needs the unit's marks. */
int32_t dgann_paper_score(int32_t *key, dgann_distributed *run, size_t unit, const int8_t *genes);

/* Whether section 4 allows a change that leaves the error as it is. Needs the unit's marks. */
int dgann_paper_is_harmless(dgann_distributed *run, size_t unit, const int8_t *genes);

/* The energy F of equation 9, most significant term first. */
void dgann_paper_energy(int64_t *energy, dgann_distributed *run);

#endif
