/* What the paper measures on a network, and the fitness that it builds from that. */
#include "kernels.h"
#include "paper.h"

#define STALL_AGE 3
#define NONE INT16_MAX /* the least of no values */

/* The links into a genotype from its legal hidden sources, on one row. */
typedef struct {
    int inverse, tau;         /* I: inverting the source would flip the unit */
    int disturbing, lightest; /* Z: from an effective source, and not inverse */
    int desired, lambda;      /* R: from a source that is not effective, and not inverse */
    int beta;                 /* the unit's own distance from the threshold */
} row_links;

/* The counts of links that do not depend on the row. */
typedef struct {
    int legal;              /* Q */
    int internal, lightest; /* S */
} unit_links;

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int distance(int sum)
{
    return sum < 0 ? -2 * sum - 1 : 2 * sum + 1;
}

static int eta(const row_links *links)
{
    return links->disturbing > 0 ? links->lightest : least(links->lambda, links->beta);
}

static int is_legal(const dgann_distributed *run, size_t source_unit)
{
    return !((const paper_state *)run->own)->units[source_unit].marked;
}

void dgann_paper_mark_illegal(dgann_distributed *run, size_t unit)
{
    unit_state *units = ((paper_state *)run->own)->units;
    for (size_t u = 0; u < run->hidden; u++) units[u].marked = u == unit;
    for (size_t position = 0; position < run->hidden; position++) {
        const size_t reader = run->order[position];
        const int8_t *weights = installed_in(run, reader) + run->inputs;
        for (size_t u = 0; u < run->hidden; u++)
            units[reader].marked |= weights[u] && units[u].marked;
    }
}

/* The sum that the unit would have on a row, were hidden source `u` inverted. */
static int inverted_sum(const dgann_distributed *run, const int8_t *genes, size_t row, size_t u,
                        int sum)
{
    const int weight = genes[column_of(run, u)];
    return sum + (bit_at(&run->table, row, column_of(run, u)) ? -2 * weight : 2 * weight);
}

static int is_effective(const dgann_distributed *run, size_t unit, size_t row)
{
    return bit_at(&run->table, row, unit_column(run, unit, EFFECTIVE));
}

static void count_unit_links(unit_links *links, const dgann_distributed *run, const int8_t *genes)
{
    links->legal = links->internal = 0;
    links->lightest = NONE;
    for (size_t u = 0; u < run->hidden; u++) {
        const int weight = genes[column_of(run, u)];
        links->legal += is_legal(run, u);
        links->internal += weight != 0;
        if (weight != 0) links->lightest = least(links->lightest, (int)abs32(weight));
    }
    if (links->internal == 0) links->lightest = 0;
}

static void count_row_links(row_links *links, const dgann_distributed *run, size_t unit,
                            const int8_t *genes, size_t row, int sum)
{
    links->inverse = links->disturbing = links->desired = 0;
    links->tau = links->lightest = links->lambda = NONE;
    links->beta = distance(sum);
    for (size_t u = 0; u < run->hidden; u++) {
        if (!is_legal(run, u)) continue;
        const int weight = genes[column_of(run, u)], other = inverted_sum(run, genes, row, u, sum);
        if ((other >= 0) != (sum >= 0)) {
            links->inverse++;
            links->tau = least(links->tau, distance(other));
        } else if (!is_effective(run, u, row)) {
            links->desired++;
            links->lambda = least(links->lambda, distance(other));
        } else if (weight != 0 && unit < run->hidden) {
            links->disturbing++;
            links->lightest = least(links->lightest, (int)abs32(weight));
        }
    }
    if (links->inverse == 0) links->tau = 0;
}

/* The paper's sum on a row is what this returns, plus twice what it leaves in run->sums. */
static int start_sums(dgann_distributed *run, const int8_t *genes)
{
    dgann_bitset_sums(run->sums, &run->table, 0, genes, run->sources, 0);
    return doubled_bias(run, genes);
}

static void fire_trial(dgann_distributed *run, const int8_t *genes)
{
    dgann_bitset_fire(&run->table, spare_column(run, TRIAL), genes, run->sources,
                      (int16_t)(doubled_bias(run, genes) >> 1), run->sums);
}

/* Where the trial flips the unit, the outputs are those of the inversion. */
static int32_t trial_errors(const dgann_distributed *run, size_t unit)
{
    uint32_t errors = 0;
    for (size_t block = 0; block < run->table.blocks; block++) {
        const word *words = block_of(&run->table, block);
        const word flips = words[spare_column(run, TRIAL)] ^ words[column_of(run, unit)];
        const word *missed = words + unit_column(run, unit, MISSED);
        for (size_t m = 0; m < run->outputs; m++)
            errors += popcount((missed[m] & flips) | (wrong_rows(run, words, m) & ~flips));
    }
    return (int32_t)errors;
}

static void score(dgann_kernels kernels, int32_t *key, int32_t *disturbing, dgann_distributed *run,
                  size_t unit, const int8_t *genes)
{
    (void)kernels;
    const paper_state *state = run->own;
    const int stalled = !state->restricted && state->units[unit].age >= STALL_AGE;
    int32_t count = 0, distances = 0;
    unit_links fixed;
    count_unit_links(&fixed, run, genes);
    fire_trial(run, genes);
    key[ERROR_TERM] = trial_errors(run, unit);
    *disturbing = 0;
    const int bias = start_sums(run, genes);
    for (size_t i = 0; i < state->wrong_count; i++) {
        const size_t row = run->chosen[i];
        const int sum = bias + 2 * run->sums[row];
        const int flips = (sum >= 0) != bit_at(&run->table, row, column_of(run, unit));
        const int relaxed = stalled && bit_at(&run->table, row, unit_column(run, unit, NEUTRAL));
        row_links links;
        if (is_effective(run, unit, row)) { /* equations 14 and 11 */
            count_row_links(&links, run, unit, genes, row, sum);
            *disturbing += links.disturbing;
            if (flips)
                count += fixed.legal - links.inverse;
            else
                count += links.disturbing > 0 ? links.disturbing : links.desired;
            distances += flips ? links.beta : eta(&links);
        } else if (flips) { /* equation 13 */
            count += relaxed ? 0 : run->hidden;
        } else if (relaxed) { /* equation 12, in its three cases */
            count_row_links(&links, run, unit, genes, row, sum);
            distances += eta(&links);
        } else if (unit < run->hidden) {
            count += fixed.internal;
            distances += fixed.lightest;
        } else {
            count_row_links(&links, run, unit, genes, row, sum);
            count += links.inverse;
            distances += links.tau;
        }
    }
    key[COUNT_TERM] = count;
    key[DISTANCE_TERM] = distances;
}

DGANN_VECTORISED(score,
                 (int32_t * key, int32_t *disturbing, dgann_distributed *run, size_t unit,
                  const int8_t *genes),
                 (key, disturbing, run, unit, genes))

int32_t dgann_paper_score(int32_t *key, dgann_distributed *run, size_t unit, const int8_t *genes)
{
    int32_t disturbing;
    score_dispatch(run->table.kernels, key, &disturbing, run, unit, genes);
    return disturbing;
}

static int is_inverse(const dgann_distributed *run, const int8_t *genes, size_t row, size_t u)
{
    int sum = genes[run->sources];
    for (size_t j = 0; j < run->sources; j++)
        sum += bit_at(&run->table, row, j) ? genes[j] : -genes[j];
    return (inverted_sum(run, genes, row, u, sum) >= 0) != (sum >= 0);
}

int dgann_paper_is_harmless(dgann_distributed *run, size_t unit, const int8_t *genes)
{
    const paper_state *state = run->own;
    fire_trial(run, genes);
    for (size_t block = 0; block < run->table.blocks; block++) {
        const word *words = block_of(&run->table, block);
        if (words[spare_column(run, TRIAL)] != words[column_of(run, unit)]) return 0;
    }
    for (size_t i = 0; i < state->wrong_count; i++) {
        const size_t row = run->chosen[i];
        for (size_t u = 0; u < run->hidden; u++) {
            const int gained =
                is_inverse(run, genes, row, u) - is_inverse(run, installed_in(run, unit), row, u);
            if (is_effective(run, unit, row) ? gained < 0 : gained > 0 && is_effective(run, u, row))
                return 0;
        }
    }
    return 1;
}

void dgann_paper_energy(int64_t *energy, dgann_distributed *run)
{
    enum { ERRORS, IDLE_UNITS, DISTURBING, OTHER_LINKS, DISTANCES };
    const paper_state *state = run->own;
    energy[ERRORS] = dgann_distributed_errors(run);
    energy[IDLE_UNITS] = energy[DISTURBING] = energy[OTHER_LINKS] = energy[DISTANCES] = 0;
    for (size_t unit = 0; unit < run->units; unit++) {
        const int8_t *genes = installed_in(run, unit);
        const int bias = start_sums(run, genes);
        unit_links fixed;
        dgann_paper_mark_illegal(run, unit);
        count_unit_links(&fixed, run, genes);
        for (size_t i = 0; i < state->wrong_count; i++) {
            const size_t row = run->chosen[i];
            row_links links;
            count_row_links(&links, run, unit, genes, row, bias + 2 * run->sums[row]);
            if (is_effective(run, unit, row)) {
                energy[DISTURBING] += links.disturbing;
                energy[OTHER_LINKS] += links.disturbing > 0 ? 0 : links.desired;
                energy[DISTANCES] += eta(&links);
            } else if (unit < run->hidden) {
                energy[IDLE_UNITS]++;
                energy[OTHER_LINKS] += fixed.internal;
                energy[DISTANCES] += fixed.lightest;
            } else {
                energy[OTHER_LINKS] += links.inverse;
                energy[DISTANCES] += links.tau;
            }
        }
    }
}

/* Compares the error with the unit inverted against the error as it is, on each wrong row. */
static void classify(const dgann_distributed *run, word *words, size_t unit)
{
    word *own = words + unit_column(run, unit, 0);
    own[EFFECTIVE] = own[NEUTRAL] = 0;
    for (word rows = words[spare_column(run, WRONG)]; rows != 0; rows &= rows - 1u) {
        const word bit = rows & (0u - rows);
        int change = 0;
        for (size_t m = 0; m < run->outputs; m++)
            change += !!(own[MISSED + m] & bit) - !!(wrong_rows(run, words, m) & bit);
        own[EFFECTIVE] |= change < 0 ? bit : 0;
        own[NEUTRAL] |= change == 0 ? bit : 0;
    }
}

void dgann_paper_analyse(dgann_distributed *run)
{
    const bit_table *table = &run->table;
    paper_state *state = run->own;
    dgann_distributed_propagate(run, 0, run->units);
    for (size_t position = 0; position < run->units; position++) {
        const size_t missed = unit_column(run, unit_at(run, position), MISSED);
        dgann_distributed_invert(run, position, run->units);
        for (size_t block = 0; block < table->blocks; block++)
            for (size_t m = 0; m < run->outputs; m++)
                block_of(table, block)[missed + m] = wrong_rows(run, block_of(table, block), m);
        dgann_distributed_invert(run, position, run->units);
    }
    for (size_t block = 0; block < table->blocks; block++) {
        word *words = block_of(table, block), wrong = 0;
        for (size_t m = 0; m < run->outputs; m++) wrong |= wrong_rows(run, words, m);
        words[spare_column(run, WRONG)] = wrong;
        for (size_t unit = 0; unit < run->units; unit++) classify(run, words, unit);
    }
    state->wrong_count = 0;
    for (size_t row = 0; row < table->rows; row++)
        if (bit_at(table, row, spare_column(run, WRONG)))
            run->chosen[state->wrong_count++] = (uint16_t)row;
}
