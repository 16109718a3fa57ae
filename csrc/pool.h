/* A unit's pool of genotypes: selection, crossover and ranking. */
#ifndef DGANN_POOL_H
#define DGANN_POOL_H

#include "distributed.h"

static inline void copy_genes(int8_t *to, const int8_t *from, size_t count)
{
    for (size_t j = 0; j < count; j++) to[j] = from[j];
}

/* Picks the better of two different genotypes of a pool: linear ranking at a pressure of 2. */
const int8_t *dgann_pool_tournament(dgann_distributed *run, size_t unit);

/* Uniform crossover: a fair coin gives each gene of `mother` to one child, and that of `father` to
 * the other. If the two children are the same array, it gets the first child. */
void dgann_pool_cross(dgann_distributed *run, int8_t *first, int8_t *second, const int8_t *mother,
                      const int8_t *father);

/* Compares two keys of `terms` terms, first term first. */
static inline int key_is_lower(const int32_t *key, const int32_t *other, size_t terms)
{
    for (; terms > 1 && *key == *other; terms--) key++, other++;
    return *key < *other;
}

/* The brood replaces a unit's pool, in the order of run->keys, with ties by slot. */
void dgann_pool_replace(dgann_distributed *run, size_t unit, size_t terms);

#endif
