/* Improving one unit, by breeding its pool and by local search.
 *
 * A row's cost is its loss with the unit on, less that with it off. A move changes one weight and
 * the bias together. A tally is one bin of a histogram of costs. */
#ifndef DGANN_IMPROVE_H
#define DGANN_IMPROVE_H

#include "distributed.h"

#define MAX_DELTA 6
#define DELTAS (2 * MAX_DELTA + 1) /* a move changes a row's sum by at most MAX_DELTA */
#define WIDEST_RAMP 5
#define COST_LIMIT 4095

/* The unit being improved, with its penalties and the shape of its loss. */
typedef struct {
    size_t unit;
    size_t sources;        /* it may read this many */
    const int32_t *prices; /* each source's penalty for a connection, or NULL for run->price */
    int ramp;              /* a wrong row's loss grows up to this distance from the threshold */
} subproblem;

/* The best joint change of one weight and the bias that has been seen. */
typedef struct {
    int32_t gain;
    int source;                  /* negative until a move is found */
    int8_t off_delta, on_delta;  /* added to the sums where the source is off, and on */
    uint8_t off_start, on_start; /* where scans start, which breaks ties at random */
} move;

/* Takes the arrays that the functions below use, with this many tallies, or 0 for just enough. */
void dgann_improve_lay_out(dgann_distributed *run, uint32_t tallies);

/* Breeds the unit's pool, and installs the best child if it is no worse. */
void dgann_improve_breed(dgann_distributed *run, const subproblem *problem);

/* Makes the best move, up to `moves` times or until one gains nothing. */
void dgann_improve_local_search(dgann_distributed *run, const subproblem *problem, int moves);

/* Starts a search for a move. With `sideways`, one that gains nothing will do. */
void dgann_move_open(move *best, dgann_distributed *run, int sideways);

/* Tries every move of one source's weight. all[t] is the loss when t - MAX_DELTA is added to every
 * row's sum, and on[t] when it is added only where the source is on. Each may include a constant.
 */
void dgann_move_consider(move *best, const dgann_distributed *run, const subproblem *problem,
                         size_t source, const int32_t *all, const int32_t *on);

/* Makes the move, if one was found, and returns its gain. */
int32_t dgann_move_make(dgann_distributed *run, size_t unit, const move *best);

/* A connection's penalty: a fixed part (L0), plus a quarter of run->price times |weight| (L1). */
static inline int32_t link_penalty(const dgann_distributed *run, const subproblem *problem,
                                   size_t source, int weight)
{
    if (weight == 0) return 0;
    const int32_t price = problem->prices != NULL ? problem->prices[source] : run->price;
    return price + abs32(weight) * (run->price >> 2);
}

#endif
