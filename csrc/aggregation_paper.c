/* The aggregation GA as published: each step runs a fresh GA over increments, and adds its best.
 *
 * Increments are real numbers in units of 1 / DGANN_RANGE_ONE, and fractions have 15 bits. */
#include "aggregation.h"
#include "arena.h"
#include "integer.h"
#include "random.h"

#define FRACTION_BITS 15
#define FRACTION_ONE ((uint32_t)1 << FRACTION_BITS)

typedef struct {
    dgann_aggregation run;
    int16_t *members; /* `population` increments, and then the elite: the best one remembered */
    int64_t *losses;  /* of the same */
    uint16_t *queue;  /* the members that wait for a loss */
    uint16_t *picks;
    dgann_aggregation_paper_config config;
    uint16_t generation;
} paper_run;

typedef char paper_run_must_fit[sizeof(paper_run) <= DGANN_AGGREGATION_STATE_ ? 1 : -1];

static int16_t *member(const paper_run *paper, uint16_t slot)
{
    return paper->members + (size_t)slot * paper->run.genes;
}

static int32_t range(const paper_run *paper)
{
    const dgann_aggregation_paper_config *config = &paper->config;
    return paper->run.steps < config->early_steps ? config->range : config->late_range;
}

static uint16_t random_slot(paper_run *paper)
{
    return (uint16_t)dgann_random_below(&paper->run.random, paper->config.population);
}

static void copy_member(paper_run *paper, uint16_t to, uint16_t from)
{
    int16_t *copy = member(paper, to);
    const int16_t *original = member(paper, from);
    for (uint16_t i = 0; i < paper->run.genes; i++) copy[i] = original[i];
    paper->losses[to] = paper->losses[from];
}

static void enqueue(paper_run *paper, uint16_t slot)
{
    for (uint16_t i = 0; i < paper->run.batch; i++)
        if (paper->queue[i] == slot) return;
    paper->queue[paper->run.batch++] = slot;
}

/* Normalised geometric ranking: each rank is 1 - q times as likely as the one before it. */
static void select_members(paper_run *paper)
{
    const uint16_t size = paper->config.population;
    const uint32_t keep = 65536u - (uint32_t)paper->config.pressure;
    uint16_t *picks = paper->picks, *copies = paper->queue;

    uint32_t beyond_last = 65536u;
    for (uint16_t rank = 0; rank < size; rank++) {
        beyond_last = beyond_last * keep >> 16;
        picks[rank] = 0;
    }
    for (uint16_t i = 0; i < size; i++) {
        const uint32_t draw =
            beyond_last + dgann_random_below(&paper->run.random, 65536u - beyond_last);
        uint16_t rank = 0;
        for (uint32_t beyond = keep; draw < beyond; beyond = beyond * keep >> 16) rank++;
        picks[rank]++;
    }
    for (uint16_t slot = 0; slot < size; slot++)
        copies[slot] = picks[dgann_aggregation_rank(paper->losses, size, slot)];

    /* Operators pick slots at random, so copies may simply replace the members that got no pick. */
    uint16_t vacant = 0;
    for (uint16_t slot = 0; slot < size; slot++) {
        for (uint16_t extra = 1; extra < copies[slot]; extra++) {
            while (copies[vacant] != 0) vacant++;
            copy_member(paper, vacant++, slot);
        }
    }
}

/* Heuristic crossover: the worse parent gives way to a child beyond the better one. */
static void cross_over(paper_run *paper)
{
    const uint16_t one = random_slot(paper), other = random_slot(paper);
    if (one == other) return;
    const int one_wins = paper->losses[one] <= paper->losses[other];
    const uint16_t loser = one_wins ? other : one, genes = paper->run.genes;
    const int16_t *better = member(paper, one_wins ? one : other);
    int16_t *worse = member(paper, loser);
    int32_t *child = paper->run.trial;

    for (uint8_t attempt = 0; attempt < paper->config.retries; attempt++) {
        const int32_t fraction = (int32_t)dgann_random_below(&paper->run.random, FRACTION_ONE);
        int32_t largest = 0;
        for (uint16_t i = 0; i < genes; i++) {
            child[i] = better[i] + (((int32_t)better[i] - worse[i]) * fraction >> FRACTION_BITS);
            largest = max32(largest, abs32(child[i]));
        }
        if (largest > range(paper)) continue;
        for (uint16_t i = 0; i < genes; i++) worse[i] = (int16_t)child[i];
        enqueue(paper, loser);
        return;
    }
}

/* Multi-non-uniform mutation: every gene moves towards a bound, by less as time runs out. */
static void mutate(paper_run *paper, uint32_t time_left)
{
    const uint16_t slot = random_slot(paper);
    const int32_t bound = range(paper);
    int16_t *genes = member(paper, slot);
    for (uint16_t i = 0; i < paper->run.genes; i++) {
        const uint32_t bits = dgann_random(&paper->run.random);
        const uint32_t base = (bits >> (32 - FRACTION_BITS)) * time_left >> FRACTION_BITS;
        uint32_t share = FRACTION_ONE;
        for (uint8_t n = 0; n < paper->config.shape; n++) share = share * base >> FRACTION_BITS;
        const int32_t gap = (bits & 1u ? bound : -bound) - genes[i];
        genes[i] = (int16_t)(genes[i] + shift_rounded(gap * (int32_t)share, FRACTION_BITS));
    }
    enqueue(paper, slot);
}

/* Steps 5 and 6 of the paper's algorithm. */
static void breed(paper_run *paper)
{
    const dgann_aggregation_paper_config *config = &paper->config;
    const uint32_t left = (uint32_t)config->generations - ++paper->generation;
    select_members(paper);
    paper->run.batch = 0;
    for (uint8_t n = 0; n < config->crossovers; n++) cross_over(paper);
    for (uint8_t n = 0; n < config->mutations && left > 0; n++)
        mutate(paper, left * FRACTION_ONE / config->generations);
    if (paper->run.batch == 0)
        enqueue(paper, 0); /* so that there is always a candidate to ask for */
}

/* Steps 2 and 3: no change at all, the previous winner, and random increments. */
static void populate(paper_run *paper)
{
    const uint16_t size = paper->config.population;
    const int16_t *winner = member(paper, size);
    const int32_t bound = range(paper);
    for (uint16_t slot = 0; slot < size; slot++) {
        int16_t *genes = member(paper, slot);
        for (uint16_t i = 0; i < paper->run.genes; i++)
            genes[i] = (int16_t)(slot == 0   ? 0
                                 : slot == 1 ? clamp32(winner[i], bound)
                                             : dgann_random_within(&paper->run.random, bound));
        paper->queue[slot] = slot;
    }
    paper->run.batch = size;
    paper->generation = 0;
}

/* The last generation's elite replaces the worst member, and then the best becomes the elite. */
static void keep_elite(paper_run *paper)
{
    const uint16_t size = paper->config.population;
    uint16_t best = 0, worst = 0;
    for (uint16_t slot = 1; slot < size; slot++)
        if (paper->losses[slot] > paper->losses[worst]) worst = slot;
    if (paper->generation > 0) copy_member(paper, worst, size);
    for (uint16_t slot = 1; slot < size; slot++)
        if (paper->losses[slot] < paper->losses[best]) best = slot;
    copy_member(paper, size, best);
}

static void load_trial(paper_run *paper, uint16_t slot)
{
    const int16_t *genes = member(paper, slot);
    for (uint16_t i = 0; i < paper->run.genes; i++)
        paper->run.trial[i] = dgann_aggregation_scale(&paper->run, genes[i]);
}

static void propose(dgann_aggregation *run, uint16_t index)
{
    paper_run *paper = (paper_run *)run;
    load_trial(paper, paper->queue[index]);
}

static void learn(dgann_aggregation *run, uint16_t index, int64_t loss)
{
    paper_run *paper = (paper_run *)run;
    paper->losses[paper->queue[index]] = loss;
    if (run->told != 0) return;
    keep_elite(paper);
    if (paper->generation < paper->config.generations) {
        breed(paper);
        return;
    }
    load_trial(paper, paper->config.population);
    dgann_aggregation_add(run->sum, run);
    run->steps++;
    populate(paper);
}

/* `config` is NULL if the arena holds one already. */
static paper_run *lay_out(void *arena, dgann_network *network,
                          const dgann_aggregation_paper_config *config)
{
    uint8_t *next;
    paper_run *paper = (paper_run *)dgann_aggregation_lay_out(&next, arena, network);
    /* Byte by byte, as assigning a struct may call memcpy. */
    for (size_t i = 0; config != NULL && i < sizeof *config; i++)
        ((uint8_t *)&paper->config)[i] = ((const uint8_t *)config)[i];
    const size_t size = paper->config.population;
    paper->run.propose = propose;
    paper->run.learn = learn;
    paper->losses = arena_take(&next, size + 1u, sizeof(int64_t));
    paper->queue = arena_take(&next, size, sizeof(uint16_t));
    paper->picks = arena_take(&next, size, sizeof(uint16_t));
    paper->members = arena_take(&next, (size + 1u) * paper->run.genes, sizeof(int16_t));
    return paper;
}

dgann_aggregation *dgann_aggregation_resume_paper(void *arena, dgann_network *network)
{
    return &lay_out(arena, network, NULL)->run;
}

static int is_valid(const dgann_aggregation_paper_config *config)
{
    return config->population >= 2 && config->population <= DGANN_MAX_POPULATION &&
           config->generations >= 1 && config->pressure >= 1 && config->range >= 1 &&
           config->range <= INT16_MAX && config->late_range >= 1 && config->late_range <= INT16_MAX;
}

dgann_status dgann_aggregation_init_paper(dgann_aggregation **run, void *arena, size_t arena_size,
                                          dgann_network *network,
                                          const dgann_aggregation_paper_config *config)
{
    const uint16_t genes = dgann_aggregation_genes(network);
    if (genes == 0 || !is_valid(config)) return DGANN_ERR_CONFIG;
    if (arena == NULL || arena_size < DGANN_AGGREGATION_PAPER_SIZE(genes, config->population))
        return DGANN_ERR_ARENA;

    paper_run *paper = lay_out(arena, network, config);
    *run = &paper->run;
    dgann_aggregation_start(*run, config->seed, config->keep_weights);
    for (uint16_t i = 0; i < genes; i++) member(paper, config->population)[i] = 0;
    populate(paper);
    return DGANN_OK;
}

size_t dgann_aggregation_paper_size(uint16_t genes, uint16_t population)
{
    return (size_t)DGANN_AGGREGATION_PAPER_SIZE(genes, population);
}
