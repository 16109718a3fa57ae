/* The fast rules, for noisy tables of classes. They are mostly local search: only hidden units that
 * an output already reads are bred. Outputs are linear scores, hidden units read only inputs, and
 * every connection has a penalty. Each class that the true one does not lead by MARGIN adds a
 * squared hinge to the loss, which turns linear once its slope reaches MAX_SLOPE. */
#include "improve.h"
#include "kernels.h"
#include "pool.h"

#define MARGIN 6
#define MAX_SLOPE 16
#define BINS (MAX_SLOPE + 2 * MAX_DELTA)
#define TRIALS 4       /* idle units, which no output reads, drawn anew in one iteration */
#define TRIAL_WEIGHT 3 /* such a unit trains as if one class read it with this weight */
#define TRIAL_LINKS 3
#define ROW_DRAWS 32

/* The most moves in one visit. */
#define LIVE_MOVES 2
#define IDLE_MOVES 5
#define OUTPUT_MOVES 4

typedef struct {
    int16_t *scores;   /* a row array for each class */
    int16_t *truths;   /* each row's score for its true class */
    uint16_t *classes; /* each row's true class */
    int32_t *prices;   /* for the unit being visited */
    uint8_t trials;    /* made in this iteration */
} score_state;

/* A lone output is class 0 here, and competes with a score that stays 0. */
static size_t class_count(const dgann_distributed *run)
{
    return run->outputs == 1 ? 2u : run->outputs;
}

static int16_t *scores_of(const dgann_distributed *run, size_t class_index)
{
    return ((score_state *)run->own)->scores + class_index * row_room(&run->table);
}

static size_t tally_width(const dgann_distributed *run)
{
    const size_t lanes = DGANN_TALLY_WIDTH(0u);
    return (run->sources / lanes + 1u) * lanes;
}

static void update_scores(dgann_distributed *run, size_t from, size_t to)
{
    const score_state *state = run->own;
    const size_t room = row_room(&run->table);
    for (size_t unit = run->hidden + from; unit < run->hidden + to; unit++) {
        dgann_bitset_sums(scores_of(run, unit - run->hidden), &run->table, 0,
                          installed_in(run, unit), run->sources, run->biases[unit]);
    }
    for (size_t row = 0; row < run->table.rows; row++)
        state->truths[row] = state->scores[state->classes[row] * room + row];
}

static int is_live(const dgann_distributed *run, size_t unit)
{
    int live = unit >= run->hidden;
    for (size_t reader = run->hidden; reader < run->units; reader++)
        live |= installed_in(run, reader)[column_of(run, unit)] != 0;
    return live;
}

/* Sets the penalty for a connection to each source. It is doubled if no other unit reads the
 * source, and for such a hidden unit it also covers the unit's own connections. */
static void set_prices(dgann_distributed *run, size_t visited)
{
    int32_t *prices = ((score_state *)run->own)->prices;
    for (size_t j = 0; j < run->sources; j++) {
        int32_t links = 2;
        for (size_t k = 0; j >= run->inputs && k < run->inputs; k++)
            links += installed_in(run, j - run->inputs)[k] != 0;
        prices[j] = min32(links, 255) * run->price;
    }
    for (size_t unit = 0; unit < run->units; unit++) {
        if (unit == visited || !is_live(run, unit)) continue;
        const int8_t *genes = installed_in(run, unit);
        for (size_t j = 0; j < run->sources; j++) prices[j] = genes[j] ? run->price : prices[j];
    }
}

static int32_t hinge(int32_t shortfall)
{
    const int32_t slope = max32(0, min32(shortfall, MAX_SLOPE));
    return slope * (2 * shortfall - slope + 1) >> 1;
}

/* Finds a hidden unit's costs. An idle unit is treated as off, and as read by class `trial`. */
static void find_costs(dgann_kernels kernels, dgann_distributed *run, size_t unit, size_t trial,
                       int trial_weight)
{
    (void)kernels;
    const score_state *state = run->own;
    const size_t rows = run->table.rows, column = column_of(run, unit);
    const int8_t one = 1;
    int32_t *DGANN_RESTRICT costs = run->costs, *weights = run->tallies;
    const int16_t *is_on = run->sums, *truths = state->truths;
    int16_t *DGANN_RESTRICT true_weights = (int16_t *)run->chosen;
    for (size_t k = 0; k < class_count(run); k++) {
        weights[k] = k < run->outputs ? installed_in(run, run->hidden + k)[column] : 0;
        weights[k] += k == trial ? trial_weight : 0;
    }
    dgann_bitset_sums(run->sums, &run->table, column, &one, trial_weight == 0, 0);
    for (size_t row = 0; row < rows; row++) {
        true_weights[row] = (int16_t)weights[state->classes[row]];
        costs[row] = 0;
    }
    for (size_t k = 0; k < class_count(run); k++) {
        const int16_t *scores = scores_of(run, k);
        const int32_t weight = weights[k];
        for (size_t row = 0; row < rows; row++) {
            const int32_t change = weight - true_weights[row];
            const int32_t off = (int32_t)MARGIN + scores[row] - truths[row] - is_on[row] * change;
            costs[row] += hinge(off + change) - hinge(off);
        }
    }
    for (size_t row = 0; row < rows; row++) costs[row] = clamp32(costs[row], COST_LIMIT);
}

DGANN_VECTORISED(find_costs, (dgann_distributed * run, size_t unit, size_t trial, int trial_weight),
                 (run, unit, trial, trial_weight))

static size_t random_row(dgann_distributed *run)
{
    return (size_t)dgann_random_below(&run->random, (uint32_t)run->table.rows);
}

/* Starts an idle unit as the AND of a few inputs, as they are in a row that wants the unit on. */
static void draw_unit(dgann_distributed *run, size_t unit)
{
    size_t row = random_row(run);
    for (int tries = 0; tries < ROW_DRAWS; tries++) {
        const size_t other = random_row(run);
        if (run->costs[other] < run->costs[row]) row = other;
    }
    int8_t *genes = installed_in(run, unit);
    for (size_t j = 0; j < run->inputs; j++) genes[j] = 0;
    run->biases[unit] = 0;
    for (int link = 0; link < TRIAL_LINKS; link++) {
        const size_t j = (size_t)dgann_random_below(&run->random, run->inputs);
        const int on = bit_at(&run->table, row, j);
        if (genes[j] != 0) continue;
        genes[j] = (int8_t)(2 * on - 1);
        run->biases[unit] = (int16_t)(run->biases[unit] - on);
    }
}

static void visit_hidden(dgann_distributed *run, subproblem *problem)
{
    score_state *state = run->own;
    const size_t unit = problem->unit;
    const int live = is_live(run, unit);
    if (!live && state->trials == TRIALS) return;
    set_prices(run, unit);
    if (live) {
        find_costs_dispatch(run->table.kernels, run, unit, 0, 0);
        dgann_improve_breed(run, problem);
    } else {
        /* It trains with half the penalty, as if one class read it. Then any class may connect. */
        const size_t trial = (size_t)dgann_random_below(&run->random, run->outputs);
        const int weight = dgann_random_below(&run->random, 2) ? TRIAL_WEIGHT : -TRIAL_WEIGHT;
        state->trials++;
        find_costs_dispatch(run->table.kernels, run, unit, trial, weight);
        draw_unit(run, unit);
        for (size_t j = 0; j < run->inputs; j++) state->prices[j] >>= 1;
    }
    dgann_improve_local_search(run, problem, live ? LIVE_MOVES : IDLE_MOVES);
    dgann_distributed_propagate(run, unit, unit + 1u);
    if (live) update_scores(run, 0, run->outputs);
}

/* Fills a histogram, for each source, of the hinges' slopes as `output` rises. A bin's slope is
 * bin_index - MAX_DELTA, held from 0 to MAX_SLOPE. A hinge that falls, on a row of this class, is
 * entered as its mirror image, and the top bin loses one to make the slope negative. */
static void tally_slopes(dgann_distributed *run, size_t output)
{
    const score_state *state = run->own;
    const bit_table *table = &run->table;
    const size_t width = tally_width(run), room = row_room(table);
    const int16_t *scores = scores_of(run, output);
    int32_t *tallies = run->tallies;
    for (size_t i = 0; i < (BINS + 1u) * width; i++) tallies[i] = 0;
    for (size_t row = 0; row < table->rows; row++) {
        const int32_t lead = (int32_t)state->truths[row] - MARGIN;
        if (state->classes[row] != output) {
            const int32_t bin_index = min32(scores[row] - lead + MAX_DELTA, BINS - 1);
            if (bin_index > 0)
                bitset_tally(tallies + (size_t)bin_index * width, table, row, ALL_ROWS, width, 1);
            continue;
        }
        int32_t rivals = 0;
        for (size_t k = 0; k < class_count(run); k++) {
            const int32_t bin_index =
                MAX_SLOPE - 1 + MAX_DELTA - (state->scores[k * room + row] - lead);
            if (k == output || bin_index >= BINS - 1) continue;
            if (bin_index > 0)
                bitset_tally(tallies + (size_t)bin_index * width, table, row, ALL_ROWS, width, 1);
            rivals++;
        }
        if (rivals > 0)
            bitset_tally(tallies + (BINS - 1) * width, table, row, ALL_ROWS, width, -rivals);
    }
}

/* Finds the loss at each delta. `summed` is the histogram, summed twice from the top bin down, so
 * the total slope at a delta is the difference of two entries. */
static void hinge_losses(int32_t *losses, const int32_t *summed, size_t stride)
{
    losses[0] = 0;
    for (size_t t = 1, bin_index = 2 * MAX_DELTA; t < DELTAS; t++, bin_index--)
        losses[t] =
            losses[t - 1u] + summed[bin_index * stride] - summed[(bin_index + MAX_SLOPE) * stride];
}

static void find_output_move(dgann_kernels kernels, move *best, dgann_distributed *run,
                             const subproblem *problem)
{
    (void)kernels;
    const size_t width = tally_width(run);
    int32_t all[DELTAS], on[DELTAS];
    tally_slopes(run, problem->unit - run->hidden);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t bin_index = BINS - 1; bin_index > 0; bin_index--) {
            int32_t *tallies = run->tallies + bin_index * width;
            for (size_t j = 0; j < width; j++) tallies[j] += tallies[width + j];
        }
    }
    hinge_losses(all, run->tallies, width);
    for (size_t source = 0; source < run->sources; source++) {
        hinge_losses(on, run->tallies + source + 1u, width);
        dgann_move_consider(best, run, problem, source, all, on);
    }
}

DGANN_VECTORISED(find_output_move, (move * best, dgann_distributed *run, const subproblem *problem),
                 (best, run, problem))

static void visit_output(dgann_distributed *run, subproblem *problem)
{
    const size_t output = problem->unit - run->hidden;
    set_prices(run, problem->unit);
    for (int moves = 0; moves < OUTPUT_MOVES; moves++) {
        move best;
        dgann_move_open(&best, run, 0);
        find_output_move_dispatch(run->table.kernels, &best, run, problem);
        if (dgann_move_make(run, problem->unit, &best) == 0) break;
        update_scores(run, output, output + 1u);
    }
}

static uint32_t wrong_row_count(const dgann_distributed *run)
{
    const score_state *state = run->own;
    const size_t rows = run->table.rows;
    uint16_t *DGANN_RESTRICT beaten = run->chosen;
    uint32_t errors = 0;
    for (size_t row = 0; row < rows; row++) beaten[row] = 0;
    for (size_t k = 0; k < class_count(run); k++) {
        const int16_t *scores = scores_of(run, k);
        /* The first largest score wins. */
        for (size_t row = 0; row < rows; row++)
            beaten[row] |= scores[row] + ((uint16_t)k < state->classes[row]) > state->truths[row];
    }
    for (size_t row = 0; row < rows; row++) errors += beaten[row];
    return errors;
}

static void visit(dgann_distributed *run)
{
    score_state *state = run->own;
    subproblem problem;
    problem.unit = run->turn;
    problem.sources = run->turn < run->hidden ? run->inputs : run->sources;
    problem.prices = state->prices;
    problem.ramp = 1;
    (run->turn < run->hidden ? visit_hidden : visit_output)(run, &problem);
    if (run->turn + 1u < run->units) return;
    state->trials = 0;
    dgann_distributed_record(run, wrong_row_count(run), 0);
}

void dgann_scores_lay_out(dgann_distributed *run)
{
    const uint32_t room = (uint32_t)row_room(&run->table), classes = (uint32_t)class_count(run);
    run->rules = DGANN_SCORE_RULES;
    run->visit = visit;
    dgann_distributed_lay_out(run);
    dgann_improve_lay_out(run, (BINS + 1) * (uint32_t)tally_width(run) + classes);
    score_state *state = run->own = dgann_distributed_take(run, sizeof *state);
    if (state == NULL) return;
    state->scores = dgann_distributed_take(run, room * classes * 2u);
    state->truths = dgann_distributed_take(run, room * 2u);
    state->classes = dgann_distributed_take(run, room * 2u);
    state->prices = dgann_distributed_take(run, run->sources * 4u);
}

dgann_status dgann_distributed_init_scores(dgann_distributed **result, void *arena,
                                           size_t arena_size,
                                           const dgann_distributed_config *config)
{
    dgann_distributed *run;
    const dgann_status status =
        dgann_distributed_open(&run, arena, arena_size, config, 0, dgann_scores_lay_out);
    if (status != DGANN_OK) return status;
    for (size_t unit = 0; unit < run->hidden; unit++)
        for (size_t j = run->inputs; j < run->sources; j++)
            if (installed_in(run, unit)[j] != 0) return DGANN_ERR_CONFIG;
    for (size_t row = 0; row < run->table.rows; row++) {
        uint16_t k = 0;
        while (k < run->outputs && !bit_at(&run->table, row, wanted_column(run, k))) k++;
        if (k == class_count(run)) return DGANN_ERR_CONFIG;
        ((score_state *)run->own)->classes[row] = k;
    }
    dgann_distributed_propagate(run, 0, run->hidden);
    update_scores(run, 0, run->outputs);
    dgann_distributed_record(run, wrong_row_count(run), 0);
    *result = run;
    return DGANN_OK;
}

void dgann_distributed_set_price(dgann_distributed *run, uint16_t price)
{
    run->price = (uint16_t)min32(price, DGANN_DISTRIBUTED_MAX_PRICE);
}
