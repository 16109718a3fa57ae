/* What the trainers need to know about a network. */
#ifndef DGANN_NETWORK_H
#define DGANN_NETWORK_H

#include "dgann.h"
#include "integer.h"

static inline uint16_t unit_count(const dgann_network *network)
{
    return (uint16_t)(network->hidden + network->outputs);
}

static inline uint32_t weight_count(const dgann_network *network)
{
    uint32_t count = 0;
    for (uint16_t u = 0; u < unit_count(network); u++) count += network->units[u].count;
    return count;
}

/* A unit's mass is the L1 norm of its weights, plus its bias as a weight on a source of 2^15. Its
 * sum stays within 32 bits, whatever its sources hold, if its mass is at most this. */
#define NARROW_MASS 65535

static inline int32_t unit_mass(int32_t bias, const int16_t *weights, uint16_t count)
{
    int32_t mass = abs32(bias >> 15) + 1;
    for (uint16_t j = 0; j < count; j++) mass += abs32(weights[j]);
    return mass;
}

#endif
