/* The distributed GA's memory, its network and its loop: all that does not depend on the rules. */
#include "distributed.h"
#include "arena.h"

void *dgann_distributed_take(dgann_distributed *run, uint32_t bytes)
{
    const uint32_t offset = run->taken;
    run->taken += (bytes + DGANN_ALIGNMENT - 1u) / DGANN_ALIGNMENT * DGANN_ALIGNMENT;
    return run->taken <= run->room ? (uint8_t *)run + offset : NULL;
}

void dgann_distributed_lay_out(dgann_distributed *run)
{
    const uint32_t units = run->units, genes = (uint32_t)gene_count(run), pool = run->pool;
    const uint32_t rows = (uint32_t)row_room(&run->table);
    /* A tally may read a vector past the last block. */
    const uint32_t words = (uint32_t)run->table.blocks * (uint32_t)run->table.stride;
    run->taken = 0;
    dgann_distributed_take(run, sizeof *run);
    run->table.words = dgann_distributed_take(run, (words + DGANN_TALLY_WIDTH(0u)) * 4u);
    run->best.units = dgann_distributed_take(run, units * sizeof(dgann_unit));
    run->best.weights = dgann_distributed_take(run, units * run->sources * 2u);
    run->installed = dgann_distributed_take(run, units * genes);
    run->biases = dgann_distributed_take(run, units * 2u);
    run->pools = dgann_distributed_take(run, units * pool * genes);
    run->brood = dgann_distributed_take(run, pool * genes);
    run->ranking = dgann_distributed_take(run, pool);
    run->order = dgann_distributed_take(run, run->hidden);
    run->sums = dgann_distributed_take(run, rows * 2u);
    run->chosen = dgann_distributed_take(run, rows * 2u);
}

static int config_is_valid(const dgann_distributed_config *config)
{
    const uint32_t genes = (uint32_t)config->inputs + config->hidden + 1u;
    return config->table != NULL && config->rows - 1u < DGANN_DISTRIBUTED_MAX_ROWS &&
           config->inputs > 0 && config->hidden <= DGANN_DISTRIBUTED_MAX_HIDDEN &&
           config->outputs > 0 && config->outputs <= DGANN_MAX_UNITS - config->hidden &&
           config->rows * config->outputs <= DGANN_DISTRIBUTED_MAX_TARGETS && config->pool >= 2 &&
           config->weight_limit - 1u < INT8_MAX &&
           genes * config->weight_limit <= DGANN_DISTRIBUTED_MAX_MASS &&
           genes <= DGANN_DISTRIBUTED_MAX_GENES;
}

static dgann_status read_table(dgann_distributed *run, const dgann_distributed_config *config)
{
    const uint8_t *next = config->table;
    for (size_t row = 0; row < run->table.rows; row++) {
        word *block = block_of(&run->table, row / WORD_BITS);
        const word bit = row_bit(row);
        block[ALL_ROWS] |= bit;
        for (size_t j = 0; j < (size_t)run->inputs + run->outputs; j++, next++) {
            uint8_t cell;
            if (config->read != NULL)
                config->read(&cell, next, 1);
            else
                cell = *next;
            const int is_output = j >= run->inputs;
            if (cell > 1 + is_output) return DGANN_ERR_CONFIG;
            word *column = block + (is_output ? j + run->units : j);
            *column |= cell == 1 ? bit : 0;
            if (is_output && cell != DGANN_EITHER) column[run->outputs] |= bit;
        }
    }
    return DGANN_OK;
}

static dgann_status read_start(dgann_distributed *run, const dgann_network *start)
{
    if (start->inputs != run->inputs || start->outputs != run->outputs ||
        start->hidden > run->hidden)
        return DGANN_ERR_CONFIG;
    const int16_t *weight = start->weights;
    for (size_t u = 0; u < (size_t)start->hidden + start->outputs; u++) {
        const dgann_unit *from = &start->units[u];
        const size_t unit = u < start->hidden ? u : u - start->hidden + run->hidden;
        const size_t readable = column_of(run, u < start->hidden ? u : start->hidden);
        if ((uint32_t)from->first + from->count > readable || from->shift != 0 ||
            (from->activation != DGANN_STEP && run->rules != DGANN_SCORE_RULES) ||
            from->bias != clamp32(from->bias, DGANN_DISTRIBUTED_MAX_MASS))
            return DGANN_ERR_CONFIG;
        run->biases[unit] = (int16_t)from->bias;
        for (size_t j = 0; j < from->count; j++, weight++) {
            if (abs32(*weight) > run->weight_limit) return DGANN_ERR_CONFIG;
            installed_in(run, unit)[from->first + j] = (int8_t)*weight;
        }
    }
    return DGANN_OK;
}

/* Volatile, or the compiler would call memset. */
static void zero(volatile uint8_t *from, const uint8_t *to)
{
    while (from < to) *from++ = 0;
}

dgann_status dgann_distributed_open(dgann_distributed **result, void *arena, size_t arena_size,
                                    const dgann_distributed_config *config, size_t spare_columns,
                                    void (*lay_out)(dgann_distributed *run))
{
    if (!config_is_valid(config)) return DGANN_ERR_CONFIG;
    if (arena == NULL || arena_size < DGANN_ALIGNMENT + sizeof **result) return DGANN_ERR_ARENA;
    uint8_t *start = arena_start(arena);
    const size_t room = arena_size - (size_t)(start - (uint8_t *)arena);
    dgann_distributed *run = (void *)start;
    zero(start, start + sizeof *run);
    run->room = room == (uint32_t)room ? (uint32_t)room : UINT32_MAX;
    run->pool = config->pool;
    run->weight_limit = run->highest_limit = config->weight_limit;
    run->best.inputs = run->inputs = config->inputs;
    run->best.hidden = run->hidden = config->hidden;
    run->best.outputs = run->outputs = config->outputs;
    run->units = (uint16_t)(run->hidden + run->outputs);
    run->sources = (uint16_t)(run->inputs + run->hidden);
    run->random = config->seed;
    run->desired_errors = config->desired_errors;
    run->progress.best_errors = UINT32_MAX;
    run->table.rows = (size_t)config->rows;
    run->table.blocks = (size_t)((config->rows + WORD_BITS - 1u) / WORD_BITS);
    run->table.stride = 1u + spare_column(run, spare_columns);
    run->table.kernels = (dgann_kernels)config->kernels;
    lay_out(run);
    if (run->taken > run->room) return DGANN_ERR_ARENA;

    zero(start + sizeof *run, start + run->taken);
    lay_out(run); /* again, for the pointers that the rules keep in the arena */
    for (size_t u = 0; u < run->hidden; u++) run->order[u] = (uint8_t)u;
    dgann_status status = read_table(run, config);
    if (status == DGANN_OK && config->start != NULL) status = read_start(run, config->start);
    if (status == DGANN_OK) *result = run;
    return status;
}

void dgann_distributed_sums(dgann_distributed *run, size_t unit)
{
    dgann_bitset_sums(run->sums, &run->table, 0, installed_in(run, unit), run->sources,
                      run->biases[unit]);
}

void dgann_distributed_propagate(dgann_distributed *run, size_t from, size_t to)
{
    for (; from < to; from++) {
        const size_t unit = unit_at(run, from);
        dgann_bitset_fire(&run->table, column_of(run, unit), installed_in(run, unit), run->sources,
                          run->biases[unit], run->sums);
    }
}

void dgann_distributed_invert(dgann_distributed *run, size_t position, size_t to)
{
    for (size_t block = 0; block < run->table.blocks; block++) {
        word *words = block_of(&run->table, block);
        words[column_of(run, unit_at(run, position))] ^= words[ALL_ROWS];
    }
    dgann_distributed_propagate(run, position + 1u, to);
}

uint32_t dgann_distributed_errors(const dgann_distributed *run)
{
    uint32_t errors = 0;
    for (size_t block = 0; block < run->table.blocks; block++)
        for (size_t m = 0; m < run->outputs; m++)
            errors += popcount(wrong_rows(run, block_of(&run->table, block), m));
    return errors;
}

void dgann_distributed_current(dgann_network *network, const dgann_distributed *run)
{
    int16_t *weight = network->weights;
    network->inputs = run->inputs;
    network->hidden = run->hidden;
    network->outputs = run->outputs;
    for (size_t position = 0; position < run->units; position++) {
        const size_t unit = unit_at(run, position);
        const int is_output = position >= run->hidden;
        dgann_unit *to = &network->units[position];
        to->bias = run->biases[unit];
        to->first = 0;
        to->count = is_output ? run->sources : (uint16_t)column_of(run, position);
        to->shift = 0;
        to->activation = is_output && run->rules == DGANN_SCORE_RULES ? DGANN_LINEAR : DGANN_STEP;
        for (size_t j = 0; j < to->count; j++) {
            const size_t source = j < run->inputs ? j : column_of(run, run->order[j - run->inputs]);
            *weight++ = installed_in(run, unit)[source];
        }
    }
}

void dgann_distributed_record(dgann_distributed *run, uint32_t errors, uint32_t size)
{
    dgann_distributed_progress *progress = &run->progress;
    progress->errors = errors;
    if (errors > progress->best_errors) return;
    if (errors == progress->best_errors && size >= run->best_size) return;
    progress->best_errors = errors;
    run->best_size = size;
    dgann_distributed_current(&run->best, run);
}

const dgann_network *dgann_distributed_best(const dgann_distributed *run)
{
    return &run->best;
}

static int is_over(const dgann_distributed *run)
{
    return !run->shrinking && run->progress.best_errors <= run->desired_errors;
}

const dgann_distributed_progress *dgann_distributed_step(dgann_distributed *run, uint32_t visits)
{
    for (; visits > 0 && !is_over(run); visits--) {
        run->visit(run);
        if (++run->turn < run->units) continue;
        run->turn = 0;
        run->progress.iterations++;
    }
    return &run->progress;
}

uint32_t dgann_distributed_trace(uint32_t *errors, dgann_distributed *run, uint32_t count)
{
    uint32_t done = 0;
    for (; done < count && !is_over(run); done++)
        errors[done] = dgann_distributed_step(run, (uint32_t)(run->units - run->turn))->errors;
    return done;
}
