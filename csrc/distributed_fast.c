/* The fast rules, for tables that must come out exactly right. They are a memetic algorithm: each
 * visit breeds a unit's pool, and then improves the unit by local search. Rows that stay wrong gain
 * emphasis, which is their share of the loss. Hidden units keep their order. */
#include "improve.h"
#include "kernels.h"
#include "pool.h"

#define OUTPUT_RAMP 4
#define MOVES 3        /* in one visit, at most */
#define FIRST_WEIGHT 2 /* the largest weight of a new unit */
#define USUAL_LIMIT 7
#define EMPHASIS 8       /* a row's first emphasis, and what each miss adds */
#define RESTART_UNIT 512 /* iterations */

/* An output's pulls: each row's emphasis, negated where the output should be on. */
static int16_t *pulls_of(const dgann_distributed *run, size_t output)
{
    return (int16_t *)run->own + output * row_room(&run->table);
}

static size_t sources_of(const dgann_distributed *run, size_t unit)
{
    return unit < run->hidden ? column_of(run, unit) : run->sources;
}

/* Adds the outputs' losses to the costs, give or take a constant for each row. */
static void add_losses(dgann_distributed *run, int sign)
{
    const size_t room = row_room(&run->table);
    int32_t *DGANN_RESTRICT costs = run->costs;
    for (size_t m = 0; m < run->outputs; m++) {
        const int16_t *pulls = pulls_of(run, m), *sums = run->sums;
        dgann_distributed_sums(run, run->hidden + m);
        for (size_t row = 0; row < room; row++) {
            const int32_t steps = sums[row] + (pulls[row] > 0 ? 1 : OUTPUT_RAMP);
            costs[row] += sign * pulls[row] * max32(0, min32(steps, OUTPUT_RAMP));
        }
    }
}

/* One inversion gives a hidden unit's costs. It leaves the unit and later ones out of date. */
static void find_costs(dgann_kernels kernels, int32_t *matters, dgann_distributed *run, size_t unit)
{
    (void)kernels;
    const size_t room = row_room(&run->table);
    const int16_t *is_on = run->sums;
    const int8_t one = 1;
    int32_t *DGANN_RESTRICT costs = run->costs, any = 0;
    for (size_t row = 0; row < room; row++) costs[row] = 0;
    add_losses(run, -1);
    dgann_distributed_invert(run, unit, run->hidden);
    add_losses(run, 1);
    dgann_bitset_sums(run->sums, &run->table, column_of(run, unit), &one, 1, 0);
    for (size_t row = 0; row < room; row++) {
        costs[row] = clamp32(is_on[row] ? costs[row] : -costs[row], COST_LIMIT);
        any |= costs[row];
    }
    *matters = any;
}

DGANN_VECTORISED(find_costs, (int32_t * matters, dgann_distributed *run, size_t unit),
                 (matters, run, unit))

static void draw_genes(dgann_distributed *run, int8_t *genes, size_t count, int32_t limit)
{
    for (size_t j = 0; j < count; j++)
        genes[j] = (int8_t)dgann_random_within(&run->random, min32(limit, run->weight_limit));
}

static void draw_unit(dgann_distributed *run, size_t unit)
{
    int8_t *genes = installed_in(run, unit);
    int total = 0;
    draw_genes(run, genes, sources_of(run, unit), FIRST_WEIGHT);
    for (size_t j = 0; j < run->sources; j++) total += genes[j];
    run->biases[unit] = (int16_t)(-total >> 1);
}

/* Draws the pools, and perhaps the network, and gives every row the same emphasis. */
static void begin(dgann_distributed *run, int keep_network)
{
    /* Most tables are easiest with small weights, but some need them to double with each input. */
    uint32_t limit = keep_network || run->hidden == 0 ? run->highest_limit : USUAL_LIMIT;
    for (uint32_t n = run->restarts; n & 1u && limit < INT8_MAX; n >>= 1) limit = 2u * limit + 1u;
    run->weight_limit = (uint8_t)min32((int32_t)limit, run->highest_limit);
    run->age = 0;
    for (size_t unit = 0; unit < run->units; unit++) {
        if (!keep_network) draw_unit(run, unit);
        for (size_t slot = 0; slot < run->pool; slot++) {
            int8_t *genes = pool_of(run, unit) + slot * gene_count(run);
            draw_genes(run, genes, sources_of(run, unit), USUAL_LIMIT);
        }
    }
    for (size_t m = 0; m < run->outputs; m++) {
        for (size_t row = 0; row < run->table.rows; row++) {
            const int matters = bit_at(&run->table, row, wanted_column(run, run->outputs + m));
            const int wanted = bit_at(&run->table, row, wanted_column(run, m));
            pulls_of(run, m)[row] = (int16_t)((matters - 2 * wanted) * EMPHASIS);
        }
    }
    dgann_distributed_propagate(run, 0, run->units);
}

/* Wrong rows gain emphasis, and every fourth iteration all rows lose an eighth of theirs. */
static void reweight(dgann_kernels kernels, dgann_distributed *run)
{
    (void)kernels;
    const size_t room = row_room(&run->table);
    const int16_t *is_on = run->sums, fades = run->age % 4 == 0;
    const int8_t one = 1;
    for (size_t m = 0; m < run->outputs; m++) {
        int16_t *DGANN_RESTRICT pulls = pulls_of(run, m);
        dgann_bitset_sums(run->sums, &run->table, run->sources + m, &one, 1, 0);
        for (size_t row = 0; row < room; row++) {
            const int sign = (pulls[row] > 0) - (pulls[row] < 0);
            int emphasis = sign * pulls[row] + (is_on[row] == (sign > 0) ? EMPHASIS : 0);
            emphasis -= fades ? (emphasis - 1) >> 3 : 0;
            pulls[row] = (int16_t)(sign * emphasis);
        }
    }
}

DGANN_VECTORISED(reweight, (dgann_distributed * run), (run))

/* One number that orders networks by their connections, then by their weights' L1 norm. */
static uint32_t network_size(const dgann_distributed *run)
{
    uint32_t links = 0, l1_norm = 0;
    for (size_t j = 0; j < run->units * gene_count(run); j++) {
        links += run->installed[j] != 0;
        l1_norm += (uint32_t)abs32(run->installed[j]);
    }
    return (links < 0xFFFFu ? links : 0xFFFFu) << 16 | (l1_norm < 0xFFFFu ? l1_norm : 0xFFFFu);
}

/* Term n, from 0, of Luby's sequence: 1 1 2 1 1 2 4 1 ... */
static uint32_t luby(uint32_t n)
{
    for (n++; n & (n + 1u);) {
        uint32_t top = n;
        while (top & (top - 1u)) top &= top - 1u;
        n -= top - 1u;
    }
    return (n + 1u) / 2u;
}

static void close_iteration(dgann_distributed *run)
{
    const uint32_t errors = dgann_distributed_errors(run);
    dgann_distributed_record(run, errors, network_size(run));
    run->age++;
    if (run->shrinking) {
        /* The penalty rises until rows go wrong, and then falls while reweighting mends them. */
        const int32_t price = run->price;
        run->price = (uint16_t)(errors == 0 ? min32(price + (price >> 2) + 1, COST_LIMIT)
                                            : price - ((price + 7) >> 3));
    } else if (run->age >= RESTART_UNIT * luby(run->restarts)) {
        run->restarts++;
        begin(run, 0);
        return;
    }
    reweight_dispatch(run->table.kernels, run);
}

static void visit(dgann_distributed *run)
{
    /* The last hidden unit comes first, and the outputs last. */
    const int is_hidden = run->turn < run->hidden;
    const size_t unit = is_hidden ? run->hidden - 1u - run->turn : run->turn;
    subproblem problem;
    problem.unit = unit;
    problem.sources = sources_of(run, unit);
    problem.prices = NULL;
    /* Wide ramps suit parity and its kin, and narrow ones the rest, so they take turns. */
    problem.ramp = is_hidden ? WIDEST_RAMP - 3 + (int)((run->age / 32u + 1u) % 4u) : OUTPUT_RAMP;

    int32_t matters = 1;
    if (is_hidden) {
        find_costs_dispatch(run->table.kernels, &matters, run, unit);
    } else {
        const int16_t *pulls = pulls_of(run, unit - run->hidden);
        for (size_t row = 0; row < run->table.rows; row++) run->costs[row] = pulls[row];
    }
    if (!matters && dgann_random_below(&run->random, 8) == 0) {
        draw_unit(run, unit);
    } else {
        dgann_improve_breed(run, &problem);
        dgann_improve_local_search(run, &problem, MOVES);
    }
    dgann_distributed_propagate(run, unit, is_hidden ? run->hidden : unit + 1u);
    if (unit + 1u == run->units) close_iteration(run);
}

void dgann_fast_lay_out(dgann_distributed *run)
{
    run->rules = DGANN_FAST_RULES;
    run->visit = visit;
    dgann_distributed_lay_out(run);
    dgann_improve_lay_out(run, 0);
    run->own = dgann_distributed_take(run, (uint32_t)row_room(&run->table) * run->outputs * 2u);
}

dgann_status dgann_distributed_init(dgann_distributed **run, void *arena, size_t arena_size,
                                    const dgann_distributed_config *config)
{
    const dgann_status status =
        dgann_distributed_open(run, arena, arena_size, config, 0, dgann_fast_lay_out);
    if (status != DGANN_OK) return status;
    begin(*run, config->start != NULL);
    dgann_distributed_record(*run, dgann_distributed_errors(*run), network_size(*run));
    return DGANN_OK;
}

void dgann_distributed_shrink(dgann_distributed *run)
{
    run->shrinking = run->rules == DGANN_FAST_RULES;
}
