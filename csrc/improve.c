/* A threshold unit has two states, so a genotype's loss is the sum of the costs of the rows where
 * it is on. A histogram of those costs over the sums then scores every bias at once, and one by sum
 * and source scores every joint change of a weight and the bias. */
#include "improve.h"
#include "kernels.h"
#include "pool.h"

static size_t tally_room(const dgann_distributed *run)
{
    (void)run; /* on a chip */
    return (2u * REACH + WIDEST_RAMP - 1u) * DGANN_TALLY_WIDTH(run->sources);
}

void dgann_improve_lay_out(dgann_distributed *run, uint32_t tallies)
{
    run->keys = dgann_distributed_take(run, run->pool * 4u);
    run->costs = dgann_distributed_take(run, (uint32_t)row_room(&run->table) * 4u);
    run->tallies =
        dgann_distributed_take(run, (tallies > 0 ? tallies : (uint32_t)tally_room(run)) * 4u);
}

static int32_t genotype_price(const dgann_distributed *run, const subproblem *problem,
                              const int8_t *genes)
{
    int32_t price = 0;
    for (size_t j = 0; run->price != 0 && j < problem->sources; j++)
        price += link_price(run, problem, j, genes[j]);
    return price;
}

/* A histogram of the first `count` chosen rows' costs, by their sums from `bottom` to `last` more.
 */
static void tally_levels(dgann_distributed *run, size_t count, int bottom, unsigned last)
{
    const int16_t *sums = run->sums;
    const int32_t *costs = run->costs;
    int32_t *histogram = run->tallies;
    for (unsigned level = 0; level <= last; level++) histogram[level] = 0;
    for (const uint16_t *row = run->chosen, *end = row + count; row != end; row++) {
        const unsigned level = (unsigned)(sums[*row] - bottom);
        if (level <= last) histogram[level] += costs[*row];
    }
}

/* The genotype's loss and price with its best bias, over the first `count` chosen rows. */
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
    const int32_t slack = (int32_t)(dgann_random(&run->random) & 1u);
    int32_t loss = 0, best = 0;
    int threshold = span + 1;
    for (int level = span; level >= 0;) {
        /* On a chip the histogram has room for only some of the levels at a time. */
        const int bottom = (int)max32(0, level + 1 - (int32_t)tally_room(run));
        tally_levels(run, count, bottom, (unsigned)(level - bottom));
        for (; level >= bottom; level--) {
            loss += run->tallies[level - bottom];
            if (loss < best + slack) best = loss, threshold = level;
        }
    }
    *bias = (int16_t)(-lowest - threshold);
    return best + genotype_price(run, problem, genes);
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
    int32_t to_beat = genotype_price(run, problem, installed) + 1;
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
        const int8_t *mother = dgann_pool_contest(run, unit);
        int16_t bias;
        dgann_pool_cross(run, child, child, mother, dgann_pool_contest(run, unit));
        mutate(run, child, problem->sources);
        run->keys[slot] = score(&bias, run, problem, child, count);
        if (run->keys[slot] >= to_beat) continue;
        to_beat = run->keys[slot];
        copy_genes(installed, child, genes);
        run->biases[unit] = bias;
    }
    dgann_pool_succeed(run, unit, 1);
}

void dgann_move_open(move *best, dgann_distributed *run, int sideways)
{
    best->gain = -sideways;
    best->source = -1;
    best->off_start = (uint8_t)dgann_random_below(&run->random, SHIFTS);
    best->on_start = (uint8_t)dgann_random_below(&run->random, SHIFTS);
}

void dgann_move_consider(move *best, const dgann_distributed *run, const subproblem *problem,
                         size_t source, const int32_t *all, const int32_t *on)
{
    const int weight = installed_in(run, problem->unit)[source], limit = run->weight_limit;
    const int32_t now = all[REACH] + link_price(run, problem, source, weight) * problem->ramp;
    int32_t lowest_on = on[0];
    for (int t = 1; t < SHIFTS; t++) lowest_on = min32(lowest_on, on[t]);
    for (int i = 0, off_at = best->off_start; i < SHIFTS; i++, off_at++) {
        if (off_at == SHIFTS) off_at = 0;
        const int32_t allowance = now - (all[off_at] - on[off_at]);
        if (allowance - lowest_on <= best->gain) continue;
        for (int k = 0, on_at = best->on_start; k < SHIFTS; k++, on_at++) {
            if (on_at == SHIFTS) on_at = 0;
            int32_t gain = allowance - on[on_at];
            if (gain <= best->gain) continue;
            const int moved = weight + on_at - off_at;
            gain -= link_price(run, problem, source, moved) * problem->ramp;
            if (gain <= best->gain || abs32(moved) > limit) continue;
            if (off_at == REACH && on_at == REACH) continue;
            best->gain = gain;
            best->source = (int)source;
            best->off_shift = (int8_t)(off_at - REACH);
            best->on_shift = (int8_t)(on_at - REACH);
        }
    }
}

int32_t dgann_move_make(dgann_distributed *run, size_t unit, const move *best)
{
    if (best->source < 0) return 0;
    int8_t *gene = installed_in(run, unit) + best->source;
    *gene = (int8_t)(*gene + best->on_shift - best->off_shift);
    const int32_t bias = run->biases[unit] + best->off_shift;
    run->biases[unit] = (int16_t)clamp32(bias, DGANN_DISTRIBUTED_MAX_MASS);
    return best->gain;
}

/* A row at `level` pays its cost once for each step that level + shift is past REACH, up to `ramp`
 * steps, so each further shift adds a sliding window of the tallies. They lie `stride` apart. */
static void ramp_losses(int32_t *losses, const int32_t *tallies, size_t stride, int ramp)
{
    const int32_t *oldest = tallies + (size_t)(2 * REACH + ramp - 1) * stride, *newest = oldest;
    int32_t window = 0;
    for (int step = 1; step < ramp; step++) window += *(newest -= stride);
    losses[0] = 0;
    for (int t = 1; t < SHIFTS; t++) {
        window += *(newest -= stride);
        losses[t] = losses[t - 1] + window;
        window -= *(oldest -= stride);
    }
}

/* Lists the rows whose loss a move can change, and leaves their levels in run->sums. */
static size_t choose_near_rows(dgann_distributed *run, const subproblem *problem, int levels)
{
    const size_t rows = run->table.rows;
    const int32_t *DGANN_RESTRICT costs = run->costs;
    int16_t *DGANN_RESTRICT sums = run->sums;
    uint16_t *DGANN_RESTRICT chosen = run->chosen;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        const int level = sums[row] + REACH + (costs[row] > 0 ? 0 : problem->ramp - 1);
        sums[row] = (int16_t)(costs[row] != 0 && (unsigned)level < (unsigned)levels ? level : -1);
    }
    for (size_t row = 0; row < rows; row++) {
        chosen[count] = (uint16_t)row;
        count += sums[row] >= 0;
    }
    return count;
}

/* Tallies the costs of the first `count` chosen rows by level, for `width` columns from `first`. */
static void tally_rows(dgann_kernels kernels, dgann_distributed *run, size_t count, int first,
                       size_t width, int levels)
{
    (void)kernels;
    const bit_table *table = &run->table;
    int32_t *tallies = run->tallies;
    for (size_t i = 0; i < (size_t)levels * width; i++) tallies[i] = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t row = run->chosen[i];
        bitset_tally(tallies + (size_t)run->sums[row] * width, table, row, first, width,
                     run->costs[row]);
    }
}

static void refine(dgann_kernels kernels, move *best, dgann_distributed *run,
                   const subproblem *problem)
{
    const int levels = 2 * REACH + problem->ramp - 1;
    const size_t width = DGANN_TALLY_WIDTH(problem->sources);
    int32_t all[SHIFTS], on[SHIFTS];
    dgann_distributed_sums(run, problem->unit);
    const size_t count = choose_near_rows(run, problem, levels);
    tally_rows(kernels, run, count, ALL_ROWS, width, levels);
    ramp_losses(all, run->tallies, width, problem->ramp);
    size_t source = (size_t)dgann_random_below(&run->random, (uint32_t)problem->sources);
    for (size_t i = 0; i < problem->sources; i++, source++) {
        if (source == problem->sources) source = 0;
        if (width == 1) tally_rows(kernels, run, count, (int)source, width, levels);
        ramp_losses(on, run->tallies + (width == 1 ? 0 : source + 1u), width, problem->ramp);
        dgann_move_consider(best, run, problem, source, all, on);
    }
}

DGANN_VECTORISED(refine, (move * best, dgann_distributed *run, const subproblem *problem),
                 (best, run, problem))

void dgann_improve_refine(dgann_distributed *run, const subproblem *problem, int moves)
{
    for (int made = 0; made < moves; made++) {
        move best;
        dgann_move_open(&best, run, made == 0);
        refine_dispatch(run->table.kernels, &best, run, problem);
        if (dgann_move_make(run, problem->unit, &best) == 0) return;
    }
}
