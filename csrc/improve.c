/* A threshold unit has two states, so a genotype's loss is the sum of the costs of the rows where
 * it is on. A histogram of those costs over the sums then scores every bias at once, and one by sum
 * and source scores every joint change of a weight and the bias. */
#include "improve.h"
#include "kernels.h"
#include "pool.h"

static size_t tally_room(const dgann_distributed *run)
{
    (void)run; /* DGANN_TALLY_WIDTH ignores it on a chip */
    return (2u * MAX_DELTA + WIDEST_RAMP - 1u) * DGANN_TALLY_WIDTH(run->sources);
}

void dgann_improve_lay_out(dgann_distributed *run, uint32_t tallies)
{
    run->keys = dgann_distributed_take(run, run->pool * 4u);
    run->costs = dgann_distributed_take(run, (uint32_t)row_room(&run->table) * 4u);
    run->tallies =
        dgann_distributed_take(run, (tallies > 0 ? tallies : (uint32_t)tally_room(run)) * 4u);
}

static int32_t genotype_penalty(const dgann_distributed *run, const subproblem *problem,
                                const int8_t *genes)
{
    int32_t penalty = 0;
    for (size_t j = 0; run->price != 0 && j < problem->sources; j++)
        penalty += link_penalty(run, problem, j, genes[j]);
    return penalty;
}

/* Fills bins 0 to `last` with the first `count` chosen rows' costs. A sum of `bottom` is bin 0. */
static void fill_histogram(dgann_distributed *run, size_t count, int bottom, unsigned last)
{
    const int16_t *sums = run->sums;
    const int32_t *costs = run->costs;
    int32_t *histogram = run->tallies;
    for (unsigned bin_index = 0; bin_index <= last; bin_index++) histogram[bin_index] = 0;
    for (const uint16_t *row = run->chosen, *end = row + count; row != end; row++) {
        const unsigned bin_index = (unsigned)(sums[*row] - bottom);
        if (bin_index <= last) histogram[bin_index] += costs[*row];
    }
}

/* The genotype's loss and penalty with its best bias, over the first `count` chosen rows. */
static int32_t score(int16_t *bias, dgann_distributed *run, const subproblem *problem,
                     const int8_t *genes, size_t count)
{
    int lowest = 0, span = 0;
    for (size_t j = 0; j < problem->sources; j++) {
        lowest += genes[j] < 0 ? genes[j] : 0;
        span += genes[j] < 0 ? -genes[j] : genes[j];
    }
    dgann_bitset_sums(run->sums, &run->table, 0, genes, problem->sources, (int16_t)-lowest);

    /* Of equal thresholds take the highest or the lowest, by a coin. */
    const int32_t tie_break = (int32_t)(dgann_random(&run->random) & 1u);
    int32_t loss = 0, best = 0;
    int threshold = span + 1;
    for (int sum = span; sum >= 0;) {
        /* On a chip the histogram has room for only some of the bins at a time. */
        const int bottom = (int)max32(0, sum + 1 - (int32_t)tally_room(run));
        fill_histogram(run, count, bottom, (unsigned)(sum - bottom));
        for (; sum >= bottom; sum--) {
            loss += run->tallies[sum - bottom];
            if (loss < best + tie_break) best = loss, threshold = sum;
        }
    }
    *bias = (int16_t)(-lowest - threshold);
    return best + genotype_penalty(run, problem, genes);
}

static void mutate(dgann_distributed *run, int8_t *genes, size_t sources)
{
    uint32_t coins;
    do {
        int8_t *gene = genes + dgann_random_below(&run->random, (uint32_t)sources);
        coins = dgann_random(&run->random);
        const int32_t value = coins & 1u ? dgann_random_within(&run->random, run->weight_limit)
                                         : *gene + (int32_t)(coins & 2u) - 1;
        *gene = (int8_t)clamp32(value, run->weight_limit);
    } while (coins & 4u);
}

void dgann_improve_breed(dgann_distributed *run, const subproblem *problem)
{
    const size_t unit = problem->unit, genes = gene_count(run);
    int8_t *installed = installed_in(run, unit);
    int32_t to_beat = genotype_penalty(run, problem, installed) + 1;
    size_t count = 0;
    dgann_distributed_sums(run, unit);
    for (size_t row = 0; row < run->table.rows; row++) {
        to_beat += run->sums[row] >= 0 ? run->costs[row] : 0;
        run->chosen[count] = (uint16_t)row;
        count += run->costs[row] != 0;
    }
    copy_genes(pool_of(run, unit), installed, genes);
    for (size_t slot = 0; slot < run->pool; slot++) {
        int8_t *child = run->brood + slot * genes;
        const int8_t *mother = dgann_pool_tournament(run, unit);
        int16_t bias;
        dgann_pool_cross(run, child, child, mother, dgann_pool_tournament(run, unit));
        mutate(run, child, problem->sources);
        run->keys[slot] = score(&bias, run, problem, child, count);
        if (run->keys[slot] >= to_beat) continue;
        to_beat = run->keys[slot];
        copy_genes(installed, child, genes);
        run->biases[unit] = bias;
    }
    dgann_pool_replace(run, unit, 1);
}

void dgann_move_open(move *best, dgann_distributed *run, int sideways)
{
    best->gain = -sideways;
    best->source = -1;
    best->off_start = (uint8_t)dgann_random_below(&run->random, DELTAS);
    best->on_start = (uint8_t)dgann_random_below(&run->random, DELTAS);
}

void dgann_move_consider(move *best, const dgann_distributed *run, const subproblem *problem,
                         size_t source, const int32_t *all, const int32_t *on)
{
    const int weight = installed_in(run, problem->unit)[source], limit = run->weight_limit;
    const int32_t now = all[MAX_DELTA] + link_penalty(run, problem, source, weight) * problem->ramp;
    int32_t lowest_on = on[0];
    for (int t = 1; t < DELTAS; t++) lowest_on = min32(lowest_on, on[t]);
    for (int i = 0, off_at = best->off_start; i < DELTAS; i++, off_at++) {
        if (off_at == DELTAS) off_at = 0;
        const int32_t allowance = now - (all[off_at] - on[off_at]);
        if (allowance - lowest_on <= best->gain) continue;
        for (int k = 0, on_at = best->on_start; k < DELTAS; k++, on_at++) {
            if (on_at == DELTAS) on_at = 0;
            int32_t gain = allowance - on[on_at];
            if (gain <= best->gain) continue;
            const int moved = weight + on_at - off_at;
            gain -= link_penalty(run, problem, source, moved) * problem->ramp;
            if (gain <= best->gain || abs32(moved) > limit) continue;
            if (off_at == MAX_DELTA && on_at == MAX_DELTA) continue;
            best->gain = gain;
            best->source = (int)source;
            best->off_delta = (int8_t)(off_at - MAX_DELTA);
            best->on_delta = (int8_t)(on_at - MAX_DELTA);
        }
    }
}

int32_t dgann_move_make(dgann_distributed *run, size_t unit, const move *best)
{
    if (best->source < 0) return 0;
    int8_t *gene = installed_in(run, unit) + best->source;
    *gene = (int8_t)(*gene + best->on_delta - best->off_delta);
    const int32_t bias = run->biases[unit] + best->off_delta;
    run->biases[unit] = (int16_t)clamp32(bias, DGANN_DISTRIBUTED_MAX_MASS);
    return best->gain;
}

/* A row's loss is its cost times how far bin_index + delta passes MAX_DELTA, up to `ramp`. So each
 * further delta adds the sum of a sliding window of bins. The bins lie `stride` apart. */
static void ramp_losses(int32_t *losses, const int32_t *tallies, size_t stride, int ramp)
{
    const int32_t *oldest = tallies + (size_t)(2 * MAX_DELTA + ramp - 1) * stride, *newest = oldest;
    int32_t window = 0;
    for (int step = 1; step < ramp; step++) window += *(newest -= stride);
    losses[0] = 0;
    for (int t = 1; t < DELTAS; t++) {
        window += *(newest -= stride);
        losses[t] = losses[t - 1] + window;
        window -= *(oldest -= stride);
    }
}

/* Lists the rows whose loss a move can change, and leaves their bins in run->sums. */
static size_t choose_near_rows(dgann_distributed *run, const subproblem *problem, int bins)
{
    const size_t rows = run->table.rows;
    const int32_t *DGANN_RESTRICT costs = run->costs;
    int16_t *DGANN_RESTRICT sums = run->sums;
    uint16_t *DGANN_RESTRICT chosen = run->chosen;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        const int bin_index = sums[row] + MAX_DELTA + (costs[row] > 0 ? 0 : problem->ramp - 1);
        sums[row] =
            (int16_t)(costs[row] != 0 && (unsigned)bin_index < (unsigned)bins ? bin_index : -1);
    }
    for (size_t row = 0; row < rows; row++) {
        chosen[count] = (uint16_t)row;
        count += sums[row] >= 0;
    }
    return count;
}

/* Tallies the costs of the first `count` chosen rows by bin, for `width` columns from `first`. */
static void tally_rows(dgann_kernels kernels, dgann_distributed *run, size_t count, int first,
                       size_t width, int bins)
{
    (void)kernels;
    const bit_table *table = &run->table;
    int32_t *tallies = run->tallies;
    for (size_t i = 0; i < (size_t)bins * width; i++) tallies[i] = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t row = run->chosen[i];
        bitset_tally(tallies + (size_t)run->sums[row] * width, table, row, first, width,
                     run->costs[row]);
    }
}

static void find_move(dgann_kernels kernels, move *best, dgann_distributed *run,
                      const subproblem *problem)
{
    const int bins = 2 * MAX_DELTA + problem->ramp - 1;
    const size_t width = DGANN_TALLY_WIDTH(problem->sources);
    int32_t all[DELTAS], on[DELTAS];
    dgann_distributed_sums(run, problem->unit);
    const size_t count = choose_near_rows(run, problem, bins);
    tally_rows(kernels, run, count, ALL_ROWS, width, bins);
    ramp_losses(all, run->tallies, width, problem->ramp);
    size_t source = (size_t)dgann_random_below(&run->random, (uint32_t)problem->sources);
    for (size_t i = 0; i < problem->sources; i++, source++) {
        if (source == problem->sources) source = 0;
        if (width == 1) tally_rows(kernels, run, count, (int)source, width, bins);
        ramp_losses(on, run->tallies + (width == 1 ? 0 : source + 1u), width, problem->ramp);
        dgann_move_consider(best, run, problem, source, all, on);
    }
}

DGANN_VECTORISED(find_move, (move * best, dgann_distributed *run, const subproblem *problem),
                 (best, run, problem))

void dgann_improve_local_search(dgann_distributed *run, const subproblem *problem, int moves)
{
    for (int made = 0; made < moves; made++) {
        move best;
        dgann_move_open(&best, run, made == 0);
        find_move_dispatch(run->table.kernels, &best, run, problem);
        if (dgann_move_make(run, problem->unit, &best) == 0) return;
    }
}
