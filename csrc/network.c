/* Building, checking and running networks. */
#include "network.h"
#include "activation.h"
#include "arena.h"
#include "kernels.h"

dgann_status dgann_network_init(dgann_network *network, void *arena, size_t arena_size,
                                const uint16_t *sizes, uint8_t layers, dgann_activation hidden)
{
    if (layers < 2 || (unsigned)hidden > DGANN_LOGISTIC) return DGANN_ERR_CONFIG;
    uint32_t units = 0, weights = 0, sources = 0;
    for (uint8_t layer = 1; layer < layers; layer++) {
        if (sizes[layer - 1] == 0 || sizes[layer] == 0) return DGANN_ERR_CONFIG;
        sources += sizes[layer - 1];
        units += sizes[layer];
        weights += (uint32_t)sizes[layer] * sizes[layer - 1];
    }
    if (sources > DGANN_MAX_SOURCES || units > DGANN_MAX_UNITS) return DGANN_ERR_CONFIG;
    if (arena == NULL || arena_size < DGANN_NETWORK_SIZE(units, weights)) return DGANN_ERR_ARENA;

    uint8_t *next = arena_start(arena);
    network->inputs = sizes[0];
    network->outputs = sizes[layers - 1];
    network->hidden = (uint16_t)(units - network->outputs);
    network->units = arena_take(&next, units, sizeof(dgann_unit));
    network->weights = arena_take(&next, weights, sizeof(int16_t));
    for (uint32_t i = 0; i < weights; i++) network->weights[i] = 0;

    dgann_unit *unit = network->units;
    uint16_t first = 0;
    for (uint8_t layer = 1; layer < layers; first += sizes[layer++ - 1]) {
        for (uint16_t i = 0; i < sizes[layer]; i++, unit++) {
            unit->bias = 0;
            unit->first = first;
            unit->count = sizes[layer - 1];
            unit->shift = DGANN_WEIGHT_SHIFT;
            unit->activation = (uint8_t)(layer == layers - 1 ? DGANN_LINEAR : hidden);
        }
    }
    return DGANN_OK;
}

dgann_status dgann_network_check(const dgann_network *network)
{
    const uint32_t sources = (uint32_t)network->inputs + network->hidden;
    const uint32_t units = (uint32_t)network->hidden + network->outputs;
    if (network->outputs == 0 || sources > DGANN_MAX_SOURCES || units > DGANN_MAX_UNITS)
        return DGANN_ERR_CONFIG;
    for (uint32_t u = 0; u < units; u++) {
        const dgann_unit *unit = &network->units[u];
        const uint32_t readable = u < network->hidden ? network->inputs + u : sources;
        if ((uint32_t)unit->first + unit->count > readable || unit->shift > DGANN_MAX_SHIFT ||
            unit->activation > DGANN_LOGISTIC)
            return DGANN_ERR_CONFIG;
    }
    return DGANN_OK;
}

int32_t dgann_activate(uint8_t activation, int32_t x)
{
    return activate(activation, x);
}

/* The unit's value on one row, whose sources lie `stride` apart. */
static int32_t unit_value(const dgann_unit *unit, const int16_t *weights, const int16_t *sources,
                          size_t stride)
{
    int64_t sum = unit->bias;
    for (size_t j = 0; j < unit->count; j++)
        sum += (int32_t)weights[j] * sources[(unit->first + j) * stride];
    return dgann_activate(unit->activation, clamp64(sum >> unit->shift, INT32_MAX));
}

void dgann_predict(int32_t *outputs, const dgann_network *network, int16_t *sources)
{
    const int16_t *weights = network->weights;
    for (uint16_t u = 0; u < unit_count(network); weights += network->units[u++].count) {
        const int32_t value = unit_value(&network->units[u], weights, sources, 1);
        if (u < network->hidden)
            sources[network->inputs + u] = (int16_t)clamp32(value, HIDDEN_LIMIT);
        else
            outputs[u - network->hidden] = value;
    }
}

uint16_t dgann_class(const int32_t *outputs, uint16_t count)
{
    if (count == 1) return outputs[0] >= 0;
    uint16_t best = 0;
    for (uint16_t m = 1; m < count; m++)
        if (outputs[m] > outputs[best]) best = m;
    return best;
}

static void unit_values(int32_t *values, const dgann_unit *unit, const int16_t *weights,
                        const int16_t *sources, size_t rows)
{
    if (unit_mass(unit->bias, weights, unit->count) > NARROW_MASS) {
        for (size_t r = 0; r < rows; r++) values[r] = unit_value(unit, weights, sources + r, rows);
        return;
    }
    const int32_t bias = unit->bias;
    for (size_t r = 0; r < rows; r++) values[r] = bias;
    for (size_t j = 0; j < unit->count; j++) {
        const int16_t weight = weights[j], *column = sources + (unit->first + j) * rows;
        if (weight == 0) continue;
        for (size_t r = 0; r < rows; r++) values[r] += (int32_t)weight * column[r];
    }
    activate_all(values, values, rows, unit);
}

static void predict_rows(dgann_kernels kernels, int32_t *outputs, const dgann_network *network,
                         int16_t *sources, size_t rows)
{
    (void)kernels;
    const int16_t *weights = network->weights;
    for (size_t u = 0; u < unit_count(network); weights += network->units[u++].count) {
        /* Hidden units borrow the first output column, which is filled after them. */
        int32_t *values = u < network->hidden ? outputs : outputs + (u - network->hidden) * rows;
        unit_values(values, &network->units[u], weights, sources, rows);
        if (u >= network->hidden) continue;
        int16_t *column = sources + (network->inputs + u) * rows;
        for (size_t r = 0; r < rows; r++) column[r] = (int16_t)clamp32(values[r], HIDDEN_LIMIT);
    }
}

DGANN_VECTORISED(predict_rows,
                 (int32_t * outputs, const dgann_network *network, int16_t *sources, size_t rows),
                 (outputs, network, sources, rows))

void dgann_predict_rows(int32_t *outputs, const dgann_network *network, int16_t *sources,
                        size_t rows, dgann_kernels kernels)
{
    predict_rows_dispatch(kernels, outputs, network, sources, rows);
}

static void class_rows(dgann_kernels kernels, int16_t *classes, int32_t *top, uint16_t count,
                       size_t rows)
{
    (void)kernels;
    for (size_t r = 0; r < rows; r++) classes[r] = (int16_t)((count == 1) & (top[r] >= 0));
    for (uint16_t m = 1; m < count; m++) {
        const int32_t *scores = top + m * rows;
        for (size_t r = 0; r < rows; r++) {
            const int16_t best = classes[r];
            classes[r] = scores[r] > top[r] ? (int16_t)m : best;
            top[r] = max32(top[r], scores[r]);
        }
    }
}

DGANN_VECTORISED(class_rows, (int16_t * classes, int32_t *top, uint16_t count, size_t rows),
                 (classes, top, count, rows))

void dgann_class_rows(int16_t *classes, int32_t *outputs, uint16_t count, size_t rows,
                      dgann_kernels kernels)
{
    class_rows_dispatch(kernels, classes, outputs, count, rows);
}
