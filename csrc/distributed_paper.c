/* The paper's loop: each pool offers a candidate, and the best candidates are installed. */
#include "paper.h"
#include "pool.h"

#define LARGEST_STEP 6      /* of a mutation */
#define ISOLATION_PERIOD 10 /* iterations before an isolated unit is drawn anew */
#define NO_CANDIDATE UINT32_MAX

static unit_state *state_of(const dgann_distributed *run, size_t unit)
{
    return ((paper_state *)run->own)->units + unit;
}

static int may_read(const dgann_distributed *run, size_t gene)
{
    return gene < run->inputs || gene == run->sources || !state_of(run, gene - run->inputs)->marked;
}

static int8_t nonzero(dgann_distributed *run, int limit)
{
    const int value = (int)dgann_random_below(&run->random, 2u * (uint32_t)limit) - limit;
    return (int8_t)(value + (value >= 0));
}

static void draw_bias(dgann_distributed *run, int8_t *genes)
{
    genes[run->sources] = (int8_t)dgann_random_within(&run->random, run->weight_limit);
}

static void draw_genotype(dgann_distributed *run, int8_t *genes)
{
    for (size_t j = 0; j < run->sources; j++) {
        const int connects = may_read(run, j) && dgann_random_below(&run->random, 2);
        genes[j] = connects ? nonzero(run, run->weight_limit) : 0;
    }
    draw_bias(run, genes);
}

/* After a change of genes: the biases, the feed-forward order, and which units are live. */
static void update_graph(dgann_distributed *run)
{
    for (size_t unit = 0; unit < run->units; unit++) {
        run->biases[unit] = (int16_t)(doubled_bias(run, installed_in(run, unit)) >> 1);
        state_of(run, unit)->live = unit >= run->hidden;
        state_of(run, unit)->marked = 0;
    }
    for (size_t placed = 0, unit = 0; placed < run->hidden;
         unit = unit + 1u < run->hidden ? unit + 1u : 0) {
        int waits = state_of(run, unit)->marked;
        for (size_t u = 0; u < run->hidden; u++)
            waits |= installed_in(run, unit)[column_of(run, u)] != 0 && !state_of(run, u)->marked;
        if (waits) continue;
        state_of(run, unit)->marked = 1;
        run->order[placed++] = (uint8_t)unit;
    }
    for (size_t position = run->units; position-- > 0;) {
        const size_t unit = unit_at(run, position);
        for (size_t u = 0; state_of(run, unit)->live && u < run->hidden; u++)
            state_of(run, u)->live |= installed_in(run, unit)[column_of(run, u)] != 0;
    }
}

/* Linear ranking is a blend of a tournament, whose pressure is 2, and a uniform choice. */
static const int8_t *select_parent(dgann_distributed *run, size_t unit)
{
    const paper_state *state = run->own;
    if (dgann_random_below(&run->random, 100) + 100u < state->pressure)
        return dgann_pool_tournament(run, unit);
    return pool_of(run, unit) + dgann_random_below(&run->random, run->pool) * gene_count(run);
}

static void mutate(dgann_distributed *run, int8_t *genes)
{
    const paper_state *state = run->own;
    for (size_t j = 0; j < gene_count(run); j++) {
        if (!may_read(run, j))
            genes[j] = 0;
        else if (dgann_random_below(&run->random, 1000) < state->mutation)
            genes[j] = (int8_t)clamp32(genes[j] + nonzero(run, LARGEST_STEP), run->weight_limit);
    }
}

static void breed(dgann_distributed *run, size_t unit)
{
    const size_t genes = gene_count(run), size = run->pool;
    if (!state_of(run, unit)->has_pool) {
        state_of(run, unit)->has_pool = 1;
        for (size_t slot = 0; slot < size; slot++) draw_genotype(run, run->brood + slot * genes);
        return;
    }
    for (size_t slot = 0; slot < size; slot += 2) {
        int8_t *child = run->brood + slot * genes;
        const int8_t *mother = select_parent(run, unit);
        dgann_pool_cross(run, child, slot + 1u < size ? child + genes : child, mother,
                         select_parent(run, unit));
    }
    for (size_t slot = 0; slot < size; slot++) mutate(run, run->brood + slot * genes);
    copy_genes(run->brood + dgann_random_below(&run->random, run->pool) * genes,
               installed_in(run, unit), genes);
}

static int differ(const int8_t *genes, const int8_t *others, size_t count)
{
    while (count > 0 && genes[count - 1u] == others[count - 1u]) count--;
    return count > 0;
}

/* Breeds and ranks a unit's pool, and finds the best genotype that may replace the installed. */
static void find_candidate(dgann_distributed *run, size_t unit)
{
    const paper_state *state = run->own;
    const size_t genes = gene_count(run);
    int32_t own_key[KEY_TERMS], *disturbing = run->keys + run->pool * KEY_TERMS;
    dgann_paper_mark_illegal(run, unit);
    breed(run, unit);
    for (size_t slot = 0; slot < run->pool; slot++)
        disturbing[slot] =
            dgann_paper_score(run->keys + slot * KEY_TERMS, run, unit, run->brood + slot * genes);
    dgann_pool_replace(run, unit, KEY_TERMS);

    const int32_t own_disturbing = dgann_paper_score(own_key, run, unit, installed_in(run, unit));
    for (size_t rank = 0; rank < run->pool; rank++) {
        const int32_t *key = run->keys + run->ranking[rank] * KEY_TERMS;
        const int8_t *genotype = pool_of(run, unit) + rank * genes;
        if (state->restricted ? !key_is_lower(key, own_key, KEY_TERMS)
                              : key_is_lower(own_key, key, KEY_TERMS))
            return;
        if (key[ERROR_TERM] == own_key[ERROR_TERM]) {
            if (disturbing[run->ranking[rank]] > own_disturbing) continue;
            if (!differ(genotype, installed_in(run, unit), genes)) continue;
            if (state->restricted && !dgann_paper_is_harmless(run, unit, genotype)) continue;
        }
        state_of(run, unit)->candidate = (uint8_t)rank;
        state_of(run, unit)->candidate_errors = (uint32_t)key[ERROR_TERM];
        return;
    }
}

/* A unit, at random, whose candidate has this many errors; run->units if there is none. */
static size_t pick_unit(dgann_distributed *run, uint32_t errors)
{
    size_t picked = run->units;
    for (size_t unit = 0, seen = 0; unit < run->units; unit++)
        if (state_of(run, unit)->candidate_errors == errors &&
            dgann_random_below(&run->random, (uint32_t)++seen) == 0)
            picked = unit;
    return picked;
}

/* Swaps a unit's candidate with its installed genotype, which is left in the brood. Returns
 * whether a connection came or went. */
static int install(dgann_distributed *run, size_t unit)
{
    int8_t *genes = installed_in(run, unit);
    int rewired = 0;
    copy_genes(run->brood, genes, gene_count(run));
    copy_genes(genes, pool_of(run, unit) + state_of(run, unit)->candidate * gene_count(run),
               gene_count(run));
    for (size_t j = 0; j < run->sources; j++) rewired |= !genes[j] != !run->brood[j];
    state_of(run, unit)->candidate_errors = NO_CANDIDATE;
    update_graph(run);
    return rewired;
}

/* Theorem 1 says that the energy cannot rise. It can, so a change must lower it or be undone. */
static void install_restricted(dgann_distributed *run, size_t unit)
{
    paper_state *state = run->own;
    int64_t energy[ENERGY_TERMS];
    install(run, unit);
    dgann_paper_analyse(run);
    dgann_paper_energy(energy, run);
    size_t term = 0;
    while (term < ENERGY_TERMS - 1 && energy[term] == state->energy[term]) term++;
    if (energy[term] < state->energy[term]) {
        dgann_paper_energy(state->energy, run);
        return;
    }
    copy_genes(installed_in(run, unit), run->brood, gene_count(run));
    update_graph(run);
}

static void install_candidates(dgann_distributed *run)
{
    uint32_t errors = NO_CANDIDATE;
    for (size_t unit = 0; unit < run->units; unit++)
        if (state_of(run, unit)->candidate_errors < errors)
            errors = state_of(run, unit)->candidate_errors;
    if (errors == NO_CANDIDATE) return;
    size_t unit = pick_unit(run, errors);
    if (((paper_state *)run->own)->restricted) {
        install_restricted(run, unit);
        return;
    }
    /* Two new connections could close a cycle, and a second change could spoil a solution. */
    while (unit < run->units && !install(run, unit) && errors > run->desired_errors)
        unit = pick_unit(run, errors);
}

/* One of the unit's legal sources, at random, that is connected or not; run->sources if none is. */
static size_t pick_source(dgann_distributed *run, const int8_t *genes, int connected)
{
    size_t picked = run->sources;
    for (size_t j = 0, seen = 0; j < run->sources; j++)
        if (may_read(run, j) && (genes[j] != 0) == connected &&
            dgann_random_below(&run->random, (uint32_t)++seen) == 0)
            picked = j;
    return picked;
}

static void rewire(dgann_distributed *run, size_t unit)
{
    int8_t *genes = installed_in(run, unit);
    dgann_paper_mark_illegal(run, unit);
    for (size_t j = 0; j < run->sources; j++)
        if (genes[j] != 0) genes[j] = nonzero(run, run->weight_limit);
    if (dgann_random_below(&run->random, 10) == 0) {
        const size_t added = pick_source(run, genes, 0), dropped = pick_source(run, genes, 1);
        if (added < run->sources) {
            genes[added] = nonzero(run, run->weight_limit);
            genes[dropped] = 0; /* if there is none, this is the bias, which is drawn next */
        }
    }
    draw_bias(run, genes);
    update_graph(run);
}

/* Analyses the changed network, and ages the units for which nothing changed where it is wrong. */
static void analyse_and_age(dgann_distributed *run)
{
    const bit_table *table = &run->table;
    const size_t wrong = spare_column(run, WRONG), was_wrong = spare_column(run, TRIAL);
    for (size_t block = 0; block < table->blocks; block++)
        block_of(table, block)[was_wrong] = block_of(table, block)[wrong];
    dgann_paper_analyse(run);
    for (size_t unit = 0; unit < run->units; unit++) {
        word changes = 0;
        for (size_t block = 0; block < table->blocks; block++) {
            word *words = block_of(table, block), *before = words + unit_column(run, unit, BEFORE);
            changes |= (words[wrong] ^ words[was_wrong]) |
                       (words[wrong] & (*before ^ words[column_of(run, unit)]));
            *before = words[column_of(run, unit)];
        }
        unit_state *own = state_of(run, unit);
        own->age = (uint8_t)(changes != 0 ? 0 : min32(own->age + 1, UINT8_MAX));
    }
    dgann_distributed_record(run, dgann_distributed_errors(run), 0);
}

static void begin(dgann_distributed *run, int keep_network)
{
    paper_state *state = run->own;
    for (size_t unit = 0; unit < run->units && !keep_network; unit++) {
        for (size_t u = 0; u < run->hidden; u++) state_of(run, u)->marked = u >= unit;
        draw_genotype(run, installed_in(run, unit));
    }
    update_graph(run);
    analyse_and_age(run);
    dgann_paper_energy(state->energy, run);
    for (size_t unit = 0; unit < run->units; unit++)
        state_of(run, unit)->has_pool = state_of(run, unit)->age = state_of(run, unit)->isolated =
            0;
    state->lowest_errors = run->progress.errors;
    run->age = 0;
}

static void close_iteration(dgann_distributed *run)
{
    paper_state *state = run->own;
    install_candidates(run);
    for (size_t unit = 0; unit < run->hidden && !state->restricted; unit++) {
        unit_state *own = state_of(run, unit);
        own->isolated = (uint8_t)(own->live ? 0 : own->isolated + 1);
        if (own->isolated < ISOLATION_PERIOD) continue;
        own->isolated = 0;
        rewire(run, unit);
    }
    analyse_and_age(run);
    if (run->progress.errors < state->lowest_errors) {
        state->lowest_errors = run->progress.errors;
        run->age = 0;
    } else if (++run->age == state->patience && state->patience != 0) {
        begin(run, 0);
    }
}

static void visit(dgann_distributed *run)
{
    state_of(run, run->turn)->candidate_errors = NO_CANDIDATE;
    if (state_of(run, run->turn)->live) find_candidate(run, run->turn);
    if (run->turn + 1u == run->units) close_iteration(run);
}

void dgann_paper_lay_out(dgann_distributed *run)
{
    run->rules = DGANN_PAPER_RULES;
    run->visit = visit;
    dgann_distributed_lay_out(run);
    run->keys = dgann_distributed_take(run, run->pool * (KEY_TERMS + 1u) * 4u);
    paper_state *state = run->own = dgann_distributed_take(run, sizeof *state);
    if (state != NULL) state->units = dgann_distributed_take(run, run->units * sizeof(unit_state));
}

dgann_status dgann_distributed_init_paper(dgann_distributed **result, void *arena,
                                          size_t arena_size, const dgann_distributed_config *config,
                                          const dgann_paper_config *paper)
{
    const uint32_t columns =
        ((uint32_t)config->hidden + config->outputs) * (MISSED + (uint32_t)config->outputs);
    const uint32_t genes = (uint32_t)config->inputs + config->hidden + 1u;
    if (paper->pressure < 100 || paper->pressure > 200 || paper->mutation > 1000 ||
        config->outputs > DGANN_PAPER_MAX_OUTPUTS ||
        2u * genes * config->weight_limit > DGANN_DISTRIBUTED_MAX_MASS)
        return DGANN_ERR_CONFIG;
    dgann_distributed *run;
    const dgann_status status = dgann_distributed_open(
        &run, arena, arena_size, config, SHARED_COLUMNS + (size_t)columns, dgann_paper_lay_out);
    if (status != DGANN_OK) return status;
    paper_state *state = run->own;
    state->mutation = paper->mutation;
    state->patience = paper->patience;
    state->pressure = paper->pressure;
    state->restricted = paper->restricted != 0;
    for (size_t unit = 0; unit < run->units; unit++) {
        /* Two of the paper's biases round to each starting one. Take that nearer to 0. */
        const int32_t bias =
            2 * (int32_t)run->biases[unit] - doubled_bias(run, installed_in(run, unit));
        if (abs32(bias + (bias < 0)) > run->weight_limit) return DGANN_ERR_CONFIG;
        installed_in(run, unit)[run->sources] = (int8_t)(bias + (bias < 0));
    }
    begin(run, config->start != NULL);
    *result = run;
    return DGANN_OK;
}

void dgann_distributed_energy(int64_t *energy, dgann_distributed *run)
{
    if (run->rules == DGANN_PAPER_RULES) dgann_paper_energy(energy, run);
}
