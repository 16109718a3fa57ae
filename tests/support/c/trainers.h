/* Runs each trainer on generated data, and prints the checksum of what it learned. The tests make
 * the same data and the same calls in Python. Define POOL_BYTES before including this.
 *
 * Every buffer is as small as the core allows, is full of rubbish, and starts where its
 * alignment wastes the most. */
#include "board.h"
#include "dgann.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, size) (void)0
#endif

#define RUBBISH 0xD7
#define GUARD (DGANN_ALIGNMENT + 3u)
#define REQUIRE(condition)                                                                         \
    if (!(condition)) board_report("failed at line", __LINE__)

static uint8_t pool[POOL_BYTES], *pool_next = pool;
static uint32_t noise;

static uint16_t draw(uint32_t bound)
{
    noise = noise * 1664525u + 1013904223u;
    return (uint16_t)((noise >> 16) % bound);
}

static void *take(uint64_t size, size_t past_alignment)
{
    uint8_t *start = pool_next + (past_alignment - (uintptr_t)pool_next) % DGANN_ALIGNMENT;
    REQUIRE(size + GUARD <= (uint64_t)(pool + sizeof pool - start));
    pool_next = start + (size_t)size + GUARD;
    ASAN_UNPOISON_MEMORY_REGION(start, (size_t)size + GUARD);
    for (volatile uint8_t *byte = start; byte != pool_next; byte++) *byte = RUBBISH;
    ASAN_POISON_MEMORY_REGION(pool_next - GUARD, GUARD);
    return start;
}

/* Chips have no sanitizer, so the bytes after the last buffer are looked at instead. */
static void check_guard(void)
{
    ASAN_UNPOISON_MEMORY_REGION(pool_next - GUARD, GUARD);
    for (size_t i = 1; i <= GUARD; i++) REQUIRE(*(pool_next - i) == RUBBISH);
}

static void start_case(uint32_t seed)
{
    ASAN_POISON_MEMORY_REGION(pool, (size_t)(pool_next - pool));
    pool_next = pool;
    noise = seed;
}

/* Examples are kept inverted, so that only a trainer which reads through its hook gets them right.
 */
static void *read_inverted(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) ((uint8_t *)to)[i] = (uint8_t) ~((const uint8_t *)from)[i];
    return to;
}

static dgann_reader hidden_if_odd(uint32_t seed, void *data, size_t bytes)
{
    if (seed % 2 == 0) return NULL;
    read_inverted(data, data, bytes);
    return read_inverted;
}

static uint32_t last_four;

static void keep_last_four(uint8_t *to, uint8_t byte)
{
    (void)to;
    last_four = last_four >> 8 | (uint32_t)byte << 24;
}

static void print_checksum(const dgann_network *network)
{
    REQUIRE(dgann_save(pool, sizeof pool, keep_last_four, network, 0) == DGANN_OK);
    board_print_number((int32_t)last_four);
}

/* ---- The distributed GA ---- */

typedef struct {
    uint32_t seed, rows;
    uint16_t inputs, hidden, outputs;
    uint8_t pool, weight_limit;
    uint16_t visits;
} table_case;

static dgann_distributed_config table_config;
static dgann_network current;
static dgann_distributed *table_run;

static void make_table(const table_case *c, uint8_t kernels, int of_classes)
{
    start_case(c->seed);
    const size_t bytes = (size_t)c->rows * (c->inputs + c->outputs);
    uint8_t *table = take(bytes, 1), *cell = table;
    for (uint32_t r = 0; r < c->rows; r++) {
        for (uint16_t i = 0; i < c->inputs; i++) *cell++ = (uint8_t)draw(2);
        const uint16_t label = draw(c->outputs + (c->outputs == 1));
        for (uint16_t m = 0; m < c->outputs; m++)
            *cell++ = (uint8_t)(of_classes ? m == label : draw(9) / 4);
    }
    const size_t units = (size_t)c->hidden + c->outputs;
    current.units = take(units * sizeof(dgann_unit), 0);
    current.weights = take(units * (c->inputs + c->hidden) * sizeof(int16_t), 0);
    table_config.table = table;
    table_config.read = hidden_if_odd(c->seed, table, bytes);
    table_config.seed = c->seed;
    table_config.rows = c->rows;
    table_config.inputs = c->inputs;
    table_config.hidden = c->hidden;
    table_config.outputs = c->outputs;
    table_config.pool = c->pool;
    table_config.weight_limit = c->weight_limit;
    table_config.kernels = kernels;
}

static void finish_table(const table_case *c)
{
    board_print_number((int32_t)dgann_distributed_step(table_run, c->visits)->best_errors);
    print_checksum(dgann_distributed_best(table_run));
    dgann_distributed_current(&current, table_run);
    print_checksum(&current);
    check_guard();
}

/* Finds the smallest arena that `init` accepts, which the macro must cover, and starts in that. */
#define START(init, run, by_macro, ...)                                                            \
    size_t refused = 0, accepted = (size_t)(by_macro);                                             \
    uint8_t *arena = take(accepted, 1);                                                            \
    while (accepted - refused > 1) {                                                               \
        const size_t size = refused + (accepted - refused) / 2;                                    \
        *(init(run, arena, size, __VA_ARGS__) == DGANN_ERR_ARENA ? &refused : &accepted) = size;   \
    }                                                                                              \
    ASAN_POISON_MEMORY_REGION(arena, (size_t)(pool_next - arena));                                 \
    pool_next = arena;                                                                             \
    REQUIRE(init(run, take(accepted, 1), accepted, __VA_ARGS__) == DGANN_OK)

void run_fast(const table_case *c, uint8_t kernels)
{
    make_table(c, kernels, 0);
    START(dgann_distributed_init, &table_run,
          DGANN_DISTRIBUTED_SIZE(c->rows, c->inputs, c->hidden, c->outputs, c->pool),
          &table_config);
    finish_table(c);
}

void run_scores(const table_case *c, uint8_t kernels)
{
    make_table(c, kernels, 1);
    START(dgann_distributed_init_scores, &table_run,
          DGANN_SCORES_SIZE(c->rows, c->inputs, c->hidden, c->outputs, c->pool), &table_config);
    dgann_distributed_set_price(table_run, 3);
    finish_table(c);
}

static void run_as_published(const table_case *c, uint8_t kernels, uint8_t restricted)
{
    const dgann_paper_config paper = {100, 0, 160, restricted};
    make_table(c, kernels, 0);
    START(dgann_distributed_init_paper, &table_run,
          DGANN_PAPER_SIZE(c->rows, c->inputs, c->hidden, c->outputs, c->pool), &table_config,
          &paper);
    finish_table(c);
}

void run_paper(const table_case *c, uint8_t kernels)
{
    run_as_published(c, kernels, 0);
}

void run_restricted(const table_case *c, uint8_t kernels)
{
    run_as_published(c, kernels, 1);
}

/* ---- Coordinate descent, and ask and tell ---- */

typedef struct {
    uint32_t seed, rows;
    uint16_t inputs, hidden, outputs;
    uint8_t activation;
    uint16_t reach; /* of the inputs and the targets */
    uint16_t population, steps;
} layers_case;

static dgann_network network;
static dgann_examples examples;
static int16_t *sources;
static int32_t *outputs;

static uint32_t weights_of(const layers_case *c)
{
    return (uint32_t)c->hidden * (c->inputs + c->outputs);
}

static int16_t *draw_values(size_t count, size_t room, uint32_t bound, uint16_t below_zero)
{
    int16_t *values = take(room * sizeof *values, 2);
    for (size_t i = 0; i < count; i++) values[i] = (int16_t)((int32_t)draw(bound) - below_zero);
    return values;
}

static void make_layers(const layers_case *c, uint8_t loss, uint16_t spare_columns)
{
    start_case(c->seed);
    const uint16_t layers[] = {c->inputs, c->hidden, c->outputs};
    const size_t rows = (size_t)c->rows, inputs = rows * c->inputs, targets = rows * c->outputs;
    const uint32_t span = 2u * (uint32_t)c->reach + 1u;
    examples.inputs = sources = draw_values(inputs, inputs + rows * spare_columns, span, c->reach);
    examples.targets = loss == DGANN_HINGE
                           ? draw_values(rows, rows, c->outputs + (c->outputs == 1), 0)
                           : draw_values(targets, targets, span, c->reach);
    examples.rows = c->rows;
    examples.loss = loss;
    START(dgann_network_init, &network, DGANN_NETWORK_SIZE(c->hidden + c->outputs, weights_of(c)),
          layers, 3, (dgann_activation)c->activation);
}

static void run_fit(const layers_case *c, uint8_t kernels, uint8_t loss)
{
    const dgann_fit_config config = {c->seed, 0, 0, kernels};
    const size_t column = (size_t)c->rows * sizeof(int16_t);
    dgann_fit *run;
    make_layers(c, loss, 0);
    examples.read = hidden_if_odd(c->seed, sources, column * c->inputs);
    hidden_if_odd(c->seed, (int16_t *)examples.targets,
                  column * (loss == DGANN_HINGE ? 1 : c->outputs));
    START(dgann_fit_init, &run, DGANN_FIT_SIZE(c->rows, c->hidden, c->outputs, weights_of(c)),
          &network, &examples, &config);
    dgann_fit_step(run, c->steps);
    board_print_number((int32_t)(dgann_fit_loss(run) & INT32_MAX));
    print_checksum(&network);
    check_guard();
}

void run_fit_numbers(const layers_case *c, uint8_t kernels)
{
    run_fit(c, kernels, DGANN_SQUARED_ERROR);
}

void run_fit_classes(const layers_case *c, uint8_t kernels)
{
    run_fit(c, kernels, DGANN_HINGE);
}

static dgann_aggregation *search;

static uint32_t make_search(const layers_case *c)
{
    make_layers(c, DGANN_SQUARED_ERROR, c->hidden);
    outputs = take((size_t)c->rows * c->outputs * sizeof *outputs, 4);
    return weights_of(c) + c->hidden + c->outputs;
}

static void finish_search(const layers_case *c, uint8_t kernels)
{
    for (uint32_t done = 0; done < c->steps; done = dgann_aggregation_evaluations(search))
        REQUIRE(dgann_aggregation_fit(search, c->steps - done, outputs, sources, examples.targets,
                                      (size_t)c->rows, (dgann_kernels)kernels) == DGANN_OK);
    REQUIRE(dgann_aggregation_best(search) == DGANN_OK);
    board_print_number((int32_t)(dgann_aggregation_loss(search) & INT32_MAX));
    print_checksum(&network);
    check_guard();
}

void run_aggregation_fast(const layers_case *c, uint8_t kernels)
{
    const dgann_aggregation_fast_config config = {c->seed, 0, 0};
    const uint32_t genes = make_search(c);
    START(dgann_aggregation_init_fast, &search, DGANN_AGGREGATION_FAST_SIZE(genes), &network,
          &config);
    finish_search(c, kernels);
}

void run_aggregation_paper(const layers_case *c, uint8_t kernels)
{
    /* Short steps and an early change of range, so that a short run passes through all of it. */
    static dgann_aggregation_paper_config config = {0, 0, 3, 5243, 10240, 5120, 2, 2, 3, 6, 3, 0};
    config.seed = c->seed;
    config.population = c->population;
    const uint32_t genes = make_search(c);
    START(dgann_aggregation_init_paper, &search, DGANN_AGGREGATION_PAPER_SIZE(genes, c->population),
          &network, &config);
    finish_search(c, kernels);
}
