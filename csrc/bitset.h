/* Tables of bits, and the sums and signs of threshold units over them.
 *
 * A block holds 32 rows, as one word for each column. With the words of a block side by side, a
 * vector can span a column's rows (for sums), or a row's columns (for histograms). */
#ifndef DGANN_BITSET_H
#define DGANN_BITSET_H

#include "kernels.h"

typedef uint32_t word;
#define WORD_BITS 32u

/* Before column 0 comes one that marks the rows that exist. Other bits are always 0. */
#define ALL_ROWS (-1)

/* GCC would unroll a short loop first, and then fail to vectorise it. */
#if defined(__GNUC__) && __GNUC__ >= 8 && SIZE_MAX > 0xFFFFFFFFu
#define DGANN_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define DGANN_KEEP_LOOP
#endif

typedef struct {
    word *words;
    size_t rows;
    size_t blocks;
    size_t stride; /* words in a block */
    dgann_kernels kernels;
} bit_table;

static inline word *block_of(const bit_table *table, size_t block)
{
    return table->words + block * table->stride + 1;
}

static inline word row_bit(size_t row)
{
    return (word)1 << row % WORD_BITS;
}

static inline int bit_at(const bit_table *table, size_t row, size_t column)
{
    return (int)(block_of(table, row / WORD_BITS)[column] >> row % WORD_BITS & 1u);
}

/* The length of an array with an item for each row. Vectors need it to fill the last block. */
static inline size_t row_room(const bit_table *table)
{
    return SIZE_MAX > 0xFFFFFFFFu ? table->blocks * WORD_BITS : table->rows;
}

/* Compilers turn this into one instruction where there is one. */
static inline uint32_t popcount(word bits)
{
    uint32_t count = 0;
    for (; bits != 0; bits &= bits - 1u) count++;
    return count;
}

/* Adds `amount` to a tally for each of `width` columns, from `first`, that is set in `row`. */
static inline void bitset_tally(int32_t *DGANN_RESTRICT tallies, const bit_table *table, size_t row,
                                int first, size_t width, int32_t amount)
{
    enum { LANES = DGANN_TALLY_WIDTH(0u) };
    const word *DGANN_RESTRICT words = block_of(table, row / WORD_BITS) + first;
    const word bit = row_bit(row);
    for (; width > 0; width -= LANES, words += LANES, tallies += LANES) {
        DGANN_KEEP_LOOP
        for (size_t j = 0; j < LANES; j++) tallies[j] += words[j] & bit ? amount : 0;
    }
}

/* For each row: bias + the sum of weights[j] * column (first + j), for j below `count`. */
void dgann_bitset_sums(int16_t *sums, const bit_table *table, size_t first, const int8_t *weights,
                       size_t count, int16_t bias);

/* Sets column `to` where the sums from column 0 on are at least 0. `scratch` is a row array. */
void dgann_bitset_fire(const bit_table *table, size_t to, const int8_t *weights, size_t count,
                       int16_t bias, int16_t *scratch);

#endif
