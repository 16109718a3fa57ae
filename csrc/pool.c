#include "pool.h"

const int8_t *dgann_pool_tournament(dgann_distributed *run, size_t unit)
{
    const uint32_t one = dgann_random_below(&run->random, run->pool);
    const uint32_t other = dgann_random_below(&run->random, run->pool - 1u);
    return pool_of(run, unit) + (size_t)(other < one ? other : one) * gene_count(run);
}

void dgann_pool_cross(dgann_distributed *run, int8_t *first, int8_t *second, const int8_t *mother,
                      const int8_t *father)
{
    const size_t genes = gene_count(run);
    uint32_t coins = 0;
    for (size_t j = 0; j < genes; j++, coins >>= 1) {
        if (j % 32u == 0) coins = dgann_random(&run->random);
        const int swap = (mother[j] ^ father[j]) & -(int)(coins & 1u);
        second[j] = (int8_t)(father[j] ^ swap);
        first[j] = (int8_t)(mother[j] ^ swap);
    }
}

void dgann_pool_replace(dgann_distributed *run, size_t unit, size_t terms)
{
    const size_t genes = gene_count(run), size = run->pool;
    const int32_t *keys = run->keys;
    uint8_t *ranking = run->ranking;
    for (size_t slot = 0; slot < size; slot++) {
        size_t rank = slot;
        for (; rank > 0; rank--) {
            if (!key_is_lower(keys + slot * terms, keys + ranking[rank - 1u] * terms, terms)) break;
            ranking[rank] = ranking[rank - 1u];
        }
        ranking[rank] = (uint8_t)slot;
    }
    for (size_t rank = 0; rank < size; rank++)
        copy_genes(pool_of(run, unit) + rank * genes, run->brood + ranking[rank] * genes, genes);
}
