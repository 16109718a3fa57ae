/* Times the intrinsic kernels on data in the first-level cache, and the processor's peak rate of
 * vector instructions. Built and run by speed.py. Prints: kernel, set, nanoseconds a value. */
#define _POSIX_C_SOURCE 199309L
#include "kernels.h"
#include "bitset.h"
#include "vector.h"
#include <stdio.h>
#include <time.h>

enum { ROWS = 2048, COLUMNS = 32, REPEATS = 20000, CHAINS = 12 };
static int16_t a[ROWS] __attribute__((aligned(64))), b[ROWS] __attribute__((aligned(64)));
static int32_t sums[ROWS] __attribute__((aligned(64)));
static word words[ROWS / WORD_BITS * (COLUMNS + 1)];
static int8_t weights[COLUMNS];

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

#define TIME(name, set, values, statement)                                                         \
    do {                                                                                           \
        const double start = nanoseconds();                                                        \
        for (int repeat = 0; repeat < REPEATS; repeat++) statement;                                \
        printf("%s %d %g\n", name, set, (nanoseconds() - start) / REPEATS / (values));             \
    } while (0)

#ifdef DGANN_X86
/* Independent additions in registers: nothing that a kernel does can be issued faster. */
#define PEAK(name, target, bytes)                                                                  \
    target static void name(void)                                                                  \
    {                                                                                              \
        typedef int32_t lanes __attribute__((vector_size(bytes)));                                 \
        lanes chains[CHAINS] = {{0}};                                                              \
        for (int i = 0; i < 100; i++)                                                              \
            _Pragma("GCC unroll 12") for (int k = 0; k < CHAINS; k++) __asm__ volatile(            \
                "vpaddd %0, %0, %0" : "+v"(chains[k]));                                            \
    }
PEAK(peak_avx2, DGANN_AVX2, 32)
PEAK(peak_avx512, DGANN_AVX512, 64)
#endif

int main(void)
{
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) words[i] = (word)(i * 2654435761u);
    for (int j = 0; j < COLUMNS; j++) weights[j] = (int8_t)(j % 7 + 1);
    for (dgann_kernels set = DGANN_KERNELS_PORTABLE; set <= DGANN_KERNELS_NEON; set++) {
        if (!dgann_kernels_available(set)) continue;
        const bit_table table = {words, ROWS, ROWS / WORD_BITS, COLUMNS + 1, set};
        TIME("dgann_dot", set, ROWS, dgann_dot(set, a, b, ROWS));
        TIME("dgann_add_pair", set, ROWS, dgann_add_pair(set, sums, 3, a, 5, b, ROWS));
        TIME("dgann_bitset_sums", set, ROWS * COLUMNS,
             dgann_bitset_sums(a, &table, 0, weights, COLUMNS, 0));
        for (int r = 0; r < ROWS; r++) a[r] = 0;
#ifdef DGANN_X86
        if (set == DGANN_KERNELS_AVX2) TIME("instruction", set, 100 * CHAINS, peak_avx2());
        if (set == DGANN_KERNELS_AVX512) TIME("instruction", set, 100 * CHAINS, peak_avx512());
#endif
    }
    return 0;
}
