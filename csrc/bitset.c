/* Sums and signs. Vector kernels give each row a 16-bit lane, and add a weight under the mask of a
 * word. Portable signs come from an adder that works on whole words. */
#include "bitset.h"
#include "kernels.h"

#ifdef DGANN_X86
#include <immintrin.h>

DGANN_AVX512 static inline void add_avx512(int16_t *sums, word bits, int16_t weight)
{
    const __m512i old = _mm512_loadu_si512(sums);
    _mm512_storeu_si512(sums, _mm512_mask_add_epi16(old, bits, old, _mm512_set1_epi16(weight)));
}

DGANN_AVX512 static inline word negatives_avx512(const int16_t *sums)
{
    return _mm512_movepi16_mask(_mm512_loadu_si512(sums));
}

DGANN_AVX2 static inline word negatives_avx2(const int16_t *sums)
{
    const __m256i *halves = (const __m256i *)sums;
    const __m256i bytes = _mm256_packs_epi16(halves[0], halves[1]);
    return (word)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xD8));
}
#endif

#if defined(DGANN_X86) || defined(DGANN_NEON)
typedef int16_t signed_lanes __attribute__((vector_size(32), may_alias));
typedef uint16_t unsigned_lanes __attribute__((vector_size(32)));

/* Each lane moves its own bit to the top, and spreads it into a mask. */
static inline void add_lanes(int16_t *sums, word bits, int16_t weight)
{
    const unsigned_lanes to_top = {32768, 16384, 8192, 4096, 2048, 1024, 512, 256,
                                   128,   64,    32,   16,   8,    4,    2,   1};
    signed_lanes *halves = (signed_lanes *)sums;
    halves[0] += (signed_lanes)(to_top * (uint16_t)bits) >> 15 & weight;
    halves[1] += (signed_lanes)(to_top * (uint16_t)(bits >> 16)) >> 15 & weight;
}
#endif

static inline void add_weight(dgann_kernels kernels, int16_t *sums, word bits, int16_t weight)
{
    switch (kernels) {
#ifdef DGANN_X86
    case DGANN_KERNELS_AVX512: add_avx512(sums, bits, weight); break;
    case DGANN_KERNELS_AVX2: add_lanes(sums, bits, weight); break;
#elif defined(DGANN_NEON)
    case DGANN_KERNELS_BEST:
    case DGANN_KERNELS_NEON: add_lanes(sums, bits, weight); break;
#endif
    default:
        for (; bits != 0; bits >>= 1, sums++)
            if (bits & 1u) *sums = (int16_t)(*sums + weight);
    }
}

static void bitset_sums(dgann_kernels kernels, int16_t *sums, const bit_table *table, size_t first,
                        const int8_t *weights, size_t count, int16_t bias)
{
    const size_t room = row_room(table), stride = table->stride, blocks = table->blocks;
    const word *column = block_of(table, 0) + first;
    for (size_t row = 0; row < room; row++) sums[row] = bias;
    for (size_t j = 0; j < count; j++) {
        const int16_t weight = weights[j];
        if (weight == 0) continue;
        for (size_t block = 0; block < blocks; block++)
            add_weight(kernels, sums + block * WORD_BITS, column[block * stride + j], weight);
    }
}

DGANN_VECTORISED(bitset_sums,
                 (int16_t * sums, const bit_table *table, size_t first, const int8_t *weights,
                  size_t count, int16_t bias),
                 (sums, table, first, weights, count, bias))

void dgann_bitset_sums(int16_t *sums, const bit_table *table, size_t first, const int8_t *weights,
                       size_t count, int16_t bias)
{
    bitset_sums_dispatch(table->kernels, sums, table, first, weights, count, bias);
}

/* The rows of a block whose sum is at least 0. planes[k] holds bit k of all 32 sums. A negative
 * weight counts as a positive one on the source's complement, so that the sums only grow. */
static word fire_word(const word *sources, const int8_t *weights, size_t count, int threshold)
{
    enum { PLANES = 14 }; /* enough for DGANN_DISTRIBUTED_MAX_MASS */
    word planes[PLANES];
    int used = 0;
    for (size_t j = 0; j < count; j++) {
        int weight = weights[j];
        word addend = sources[j], carry = 0;
        if (weight < 0) {
            weight = -weight;
            addend = ~addend;
            threshold += weight;
        }
        for (int k = 0; weight != 0 || carry != 0; k++, weight >>= 1) {
            if (k == used) planes[used++] = 0;
            const word bits = weight & 1 ? addend : 0, half = planes[k] ^ bits;
            const word next = (planes[k] & bits) | (half & carry);
            planes[k] = half ^ carry;
            carry = next;
        }
    }
    word at_least = ~(word)0;
    if (threshold <= 0) return at_least;
    for (int k = 0; k < used; k++, threshold >>= 1)
        at_least = threshold & 1 ? at_least & planes[k] : at_least | planes[k];
    return threshold == 0 ? at_least : 0;
}

static void bitset_fire(dgann_kernels kernels, const bit_table *table, size_t to,
                        const int8_t *weights, size_t count, int16_t bias, int16_t *scratch)
{
#ifdef DGANN_X86
    if (kernels != DGANN_KERNELS_PORTABLE) {
        bitset_sums(kernels, scratch, table, 0, weights, count, bias);
        for (size_t block = 0; block < table->blocks; block++, scratch += WORD_BITS) {
            const word off = kernels == DGANN_KERNELS_AVX512 ? negatives_avx512(scratch)
                                                             : negatives_avx2(scratch);
            block_of(table, block)[to] = block_of(table, block)[ALL_ROWS] & ~off;
        }
        return;
    }
#endif
    (void)kernels, (void)scratch;
    for (size_t block = 0; block < table->blocks; block++) {
        word *words = block_of(table, block);
        words[to] = words[ALL_ROWS] & fire_word(words, weights, count, -bias);
    }
}

DGANN_VECTORISED(bitset_fire,
                 (const bit_table *table, size_t to, const int8_t *weights, size_t count,
                  int16_t bias, int16_t *scratch),
                 (table, to, weights, count, bias, scratch))

void dgann_bitset_fire(const bit_table *table, size_t to, const int8_t *weights, size_t count,
                       int16_t bias, int16_t *scratch)
{
    bitset_fire_dispatch(table->kernels, table, to, weights, count, bias, scratch);
}
