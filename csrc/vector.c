#include "vector.h"
#include "kernels.h"

static int64_t dot_portable(const int16_t *a, const int16_t *b, size_t count)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) total += (int32_t)a[i] * b[i];
    return total;
}

static void add_pair_portable(int32_t *sums, int16_t a_weight, const int16_t *a, int16_t b_weight,
                              const int16_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += (int32_t)a_weight * a[i] + (int32_t)b_weight * b[i];
}

#ifdef DGANN_X86
#include <immintrin.h>

/* Products are added in pairs into 32-bit lanes, twice: whole, wrapping, and less their low 16
 * bits. Within a span the two sums fix the exact one, and no lane has to widen. */
#define SPAN 32768u
#define DOT_KERNEL(name, target, lanes, vector, load, multiply_pairs)                              \
    target static int64_t name(const int16_t *a, const int16_t *b, size_t count)                   \
    {                                                                                              \
        typedef int32_t words __attribute__((vector_size(2 * lanes)));                             \
        typedef uint32_t wrapping __attribute__((vector_size(2 * lanes)));                         \
        int64_t total = 0;                                                                         \
        size_t i = 0;                                                                              \
        while (count - i >= lanes) {                                                               \
            const size_t end = i + (count - i < SPAN ? count - i : SPAN);                          \
            wrapping whole = {0};                                                                  \
            words high = {0};                                                                      \
            for (; i + lanes <= end; i += lanes) {                                                 \
                const words pairs = (words)multiply_pairs(load((const vector *)(a + i)),           \
                                                          load((const vector *)(b + i)));          \
                whole += (wrapping)pairs;                                                          \
                high += pairs >> 16;                                                               \
            }                                                                                      \
            uint32_t whole_sum = 0;                                                                \
            int32_t high_sum = 0;                                                                  \
            for (int lane = 0; lane < lanes / 2; lane++)                                           \
                whole_sum += whole[lane], high_sum += high[lane];                                  \
            total += (int64_t)high_sum * 65536 + (whole_sum - ((uint32_t)high_sum << 16));         \
        }                                                                                          \
        return total + dot_portable(a + i, b + i, count - i);                                      \
    }

DOT_KERNEL(dot_avx2, DGANN_AVX2, 16, __m256i, _mm256_loadu_si256, _mm256_madd_epi16)
DOT_KERNEL(dot_avx512, DGANN_AVX512, 32, __m512i, _mm512_loadu_si512, _mm512_madd_epi16)

/* Each lane takes a value of `a` in its low half and one of `b` in its high half. */
#define ADD_PAIR_KERNEL(name, target, lanes, vector, widen, multiply_pairs)                        \
    target static void name(int32_t *sums, int16_t a_weight, const int16_t *a, int16_t b_weight,   \
                            const int16_t *b, size_t count)                                        \
    {                                                                                              \
        typedef uint32_t words __attribute__((vector_size(4 * lanes), aligned(4), may_alias));     \
        const words weights = (words){0} + ((uint32_t)b_weight << 16 | (uint16_t)a_weight);        \
        size_t i = 0;                                                                              \
        for (; i + lanes <= count; i += lanes) {                                                   \
            const words pairs = (words)widen(b + i) << 16 | (words)widen(a + i);                   \
            *(words *)(sums + i) += (words)multiply_pairs((vector)pairs, (vector)weights);         \
        }                                                                                          \
        add_pair_portable(sums + i, a_weight, a + i, b_weight, b + i, count - i);                  \
    }

#define WIDEN_8(values) _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(values)))
#define WIDEN_16(values) _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)(values)))
ADD_PAIR_KERNEL(add_pair_avx2, DGANN_AVX2, 8, __m256i, WIDEN_8, _mm256_madd_epi16)
ADD_PAIR_KERNEL(add_pair_avx512, DGANN_AVX512, 16, __m512i, WIDEN_16, _mm512_madd_epi16)
#endif

#ifdef DGANN_NEON
#include <arm_neon.h>

static int64_t dot_neon(const int16_t *a, const int16_t *b, size_t count)
{
    int64x2_t low = vdupq_n_s64(0), high = low;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        const int16x8_t left = vld1q_s16(a + i), right = vld1q_s16(b + i);
        low = vpadalq_s32(low, vmull_s16(vget_low_s16(left), vget_low_s16(right)));
        high = vpadalq_s32(high, vmull_high_s16(left, right));
    }
    return vaddvq_s64(vaddq_s64(low, high)) + dot_portable(a + i, b + i, count - i);
}
#endif

int64_t dgann_dot(dgann_kernels resolved, const int16_t *a, const int16_t *b, size_t count)
{
    switch (resolved) {
#ifdef DGANN_X86
    case DGANN_KERNELS_AVX2: return dot_avx2(a, b, count);
    case DGANN_KERNELS_AVX512: return dot_avx512(a, b, count);
#endif
#ifdef DGANN_NEON
    case DGANN_KERNELS_NEON: return dot_neon(a, b, count);
#endif
    default: return dot_portable(a, b, count);
    }
}

void dgann_add_pair(dgann_kernels resolved, int32_t *sums, int16_t a_weight, const int16_t *a,
                    int16_t b_weight, const int16_t *b, size_t count)
{
    switch (resolved) {
#ifdef DGANN_X86
    case DGANN_KERNELS_AVX2: add_pair_avx2(sums, a_weight, a, b_weight, b, count); break;
    case DGANN_KERNELS_AVX512: add_pair_avx512(sums, a_weight, a, b_weight, b, count); break;
#endif
    default: add_pair_portable(sums, a_weight, a, b_weight, b, count);
    }
}
