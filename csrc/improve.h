/* Improving one unit, given what each row costs when the unit is on. */
#ifndef DGANN_IMPROVE_H
#define DGANN_IMPROVE_H

#include "distributed.h"

#define REACH 6
#define SHIFTS (2 * REACH + 1) /* a move shifts a row's sum by -REACH to REACH */
#define WIDEST_RAMP 5
#define COST_LIMIT 4095

/* The unit being improved, and on what terms. */
typedef struct {
    size_t unit;
    size_t sources;        /* it may read this many */
    const int32_t *prices; /* of a connection to each source, or NULL for run->price */
    int ramp;              /* a wrong row pays its cost for each step from the threshold, to this */
} subproblem;

/* The best joint change of one weight and the bias that has been seen. */
typedef struct {
    int32_t gain;
    int source; /* negative until a move is found */
    int8_t off_shift, on_shift;
    uint8_t off_start, on_start; /* where scans start, which settles ties at random */
} move;

/* Takes the arrays that the functions below use, with this many tallies, or 0 for just enough. */
void dgann_improve_lay_out(dgann_distributed *run, uint32_t tallies);

/* Breeds the unit's pool, and installs the best child if it is no worse. */
void dgann_improve_breed(dgann_distributed *run, const subproblem *problem);

/* Makes the best move, up to `moves` times or until one gains nothing. */
void dgann_improve_refine(dgann_distributed *run, const subproblem *problem, int moves);

/* Starts a search for a move. With `sideways`, one that gains nothing will do. */
void dgann_move_open(move *best, dgann_distributed *run, int sideways);

/* Tries every move of one source's weight. all[t] and on[t] are the loss when a shift of t - REACH
 * is given to all rows, and to those where the source is on; any constant may be added to each. */
void dgann_move_consider(move *best, const dgann_distributed *run, const subproblem *problem,
                         size_t source, const int32_t *all, const int32_t *on);

/* Makes the move, if one was found, and returns its gain. */
int32_t dgann_move_make(dgann_distributed *run, size_t unit, const move *best);

/* What a connection costs. Four steps of weight cost as much again as having it. */
static inline int32_t link_price(const dgann_distributed *run, const subproblem *problem,
                                 size_t source, int weight)
{
    if (weight == 0) return 0;
    const int32_t price = problem->prices != NULL ? problem->prices[source] : run->price;
    return price + abs32(weight) * (run->price >> 2);
}

#endif
