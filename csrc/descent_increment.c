/* Building one unit's increment.
 *
 * A probe leaves each row with a parabola: moving the unit's sum by t * reach changes the row's
 * loss by about slope * t / 2 + curve * t^2 / 4. So a change to one weight is scored by dot
 * products, without running the network. The increment is the aggregate of the best change to each
 * weight in turn. It is only a proposal, so 16-bit slopes may wrap without harm. */
#include "descent.h"
#include "kernels.h"
#include "random.h"
#include "vector.h"

#define SLOPE_BITS 12
#define CURVE_BITS 15
#define DAMPING_BITS 20 /* a bias is damped like a weight on a source of 2^10 */
#define BIAS_ROOM 1024  /* of the mass, kept free of weights */
#define CHARGE_BITS 16  /* fractional bits of the loss, where it meets decay and price */

/* The 16-bit columns, with what turns their units back into the loss. */
typedef struct {
    dgann_kernels kernels;
    size_t count;
    int16_t *slopes, *pulls, *centred;
    const int16_t *curves;
    int64_t slope_total, curve_total;
    int slope_shift, curve_shift; /* from a sum over rows to the loss, for a sum moved by one */
} parabolas;

static int16_t fraction_of(int16_t value, int16_t fraction)
{
    return (int16_t)((((int32_t)value * fraction >> 14) + 1) >> 1);
}

/* value * 2^shift, held within +-2^bits. */
static int64_t rescale(int64_t value, int shift, int bits)
{
    const int64_t limit = (int64_t)1 << bits;
    if (shift < 0) value >>= min32(-shift, 62);
    for (; shift > 0 && value < limit && value > -limit; shift--) value *= 2;
    return value > limit ? limit : value < -limit ? -limit : value;
}

static int64_t divide_to_nearest(int64_t numerator, int64_t denominator)
{
    const uint64_t size = (uint64_t)(numerator < 0 ? -numerator : numerator);
    const int64_t quotient =
        (int64_t)dgann_divide(size + (uint64_t)denominator / 2, (uint64_t)denominator);
    return numerator < 0 ? -quotient : quotient;
}

/* Scales a column to at most 2^bits, and returns how far it was shifted down. */
static int narrow(int16_t *to, const int32_t *from, size_t rows, int bits)
{
    uint32_t sizes = 0;
    for (size_t r = 0; r < rows; r++) sizes |= (uint32_t)abs32(from[r]);
    const int shift = bit_length(sizes) - bits;
    const int32_t up = (int32_t)1 << max32(-shift, 0), down = max32(shift, 0);
    const int32_t half = bits < CURVE_BITS ? ((int32_t)1 << down) >> 1 : 0;
    for (size_t r = 0; r < rows; r++) to[r] = (int16_t)((from[r] * up + half) >> down);
    return shift;
}

static int64_t total_of(const int16_t *column, size_t rows)
{
    int64_t total = 0;
    for (size_t start = 0; start < rows; start += 16384u) {
        const size_t end = rows - start < 16384u ? rows : start + 16384u;
        int32_t part = 0;
        for (size_t r = start; r < end; r++) part += column[r];
        total += part;
    }
    return total;
}

/* Moves every row along its parabola. A pull is the row's curve, times how far one `step` moves
 * its sum, over 2^shift. */
static void slide(parabolas *rows, const int16_t *pulls, int32_t step, int shift)
{
    const int32_t factor =
        (int32_t)rescale(step, 16 + shift + rows->curve_shift - rows->slope_shift, 29);
    const int16_t whole = (int16_t)(factor >> 15), part = (int16_t)(factor & 0x7FFF);
    int16_t *slopes = rows->slopes;
    for (size_t r = 0, count = rows->count; r < count; r++)
        slopes[r] = (int16_t)(slopes[r] + (int32_t)pulls[r] * whole + fraction_of(pulls[r], part));
}

/* The weight at the bottom of its parabola once its charges are added, and on its stride. */
static int32_t best_weight(const dgann_fit_limits *limits, int32_t weight, int32_t stride,
                           int64_t slope, int64_t curve)
{
    const int64_t price = (int64_t)limits->price << 8;
    const int64_t pull = 2 * curve * weight - slope;
    const int64_t net = pull > price ? pull - price : pull < -price ? pull + price : 0;
    return clamp64(divide_to_nearest(net, 2 * (curve + limits->decay) * stride) * stride,
                   INT16_MAX);
}

/* Moves the bias to the bottom of its parabola, and returns how far that is. A bias pays no decay,
 * but is held back as if it did: a weak unit's would otherwise leap beyond every row. */
static int32_t best_bias_step(parabolas *rows, uint32_t decay, int reach_bits)
{
    const int64_t curve = rows->curve_total + rescale(decay, -DAMPING_BITS - rows->curve_shift, 60);
    const int64_t ratio = divide_to_nearest(total_of(rows->slopes, rows->count) * 65536, curve);
    const int32_t step = (int32_t)rescale(-ratio, rows->slope_shift - rows->curve_shift - 17,
                                          min32(reach_bits + 3, 29));
    slide(rows, rows->curves, step, 0);
    return step;
}

/* The parabola of one weight, when the bias moves with it to keep the rows' mean sum in place. */
typedef struct {
    int64_t slope, curve;
    int16_t mean; /* of the source, weighted by the rows' curves */
} weight_parabola;

static void measure(weight_parabola *found, const parabolas *rows, const int16_t *source,
                    int64_t along)
{
    const size_t count = rows->count;
    const int16_t *curves = rows->curves;
    int16_t *pulls = rows->pulls, *centred = rows->centred;
    const int16_t mean = (int16_t)divide_to_nearest(dgann_dot(rows->kernels, curves, source, count),
                                                    rows->curve_total);
    for (size_t r = 0; r < count; r++) {
        centred[r] = (int16_t)(source[r] - mean);
        pulls[r] = fraction_of(curves[r], centred[r]);
    }
    const int64_t spread = dgann_dot(rows->kernels, centred, pulls, count);
    /* A little is added, or a source that barely varies would be given a huge weight. */
    const int64_t damped = spread + (rows->curve_total >> 5);
    found->mean = mean;
    found->slope = rescale(along - mean * rows->slope_total, rows->slope_shift, 60);
    found->curve = rescale(damped, rows->curve_shift + 15, 44) + 1;
}

static void increment(dgann_kernels kernels, dgann_fit *run, uint16_t u, int reach_bits,
                      increment_outcome *outcome)
{
    const dgann_fit_limits *limits = &run->limits;
    dgann_unit *unit = &run->network->units[u];
    const int shift = square_shift(run->network) + CHARGE_BITS - reach_bits - 1;
    parabolas rows;
    rows.kernels = kernels;
    rows.count = (size_t)run->examples.rows;
    rows.slopes = run->slopes;
    rows.curves = run->curves;
    rows.pulls = run->pulls;
    rows.centred = run->scratch;
    rows.slope_shift = shift + narrow(run->slopes, run->wide_slopes, rows.count, SLOPE_BITS);
    rows.curve_shift =
        shift - reach_bits - 1 + narrow(run->curves, run->wide_curves, rows.count, CURVE_BITS);
    rows.curve_total = total_of(rows.curves, rows.count);
    *outcome = rows.curve_total ? COMPLETE : NO_RESPONSE;
    if (*outcome == NO_RESPONSE) return;

    int64_t bias = (int64_t)unit->bias + best_bias_step(&rows, limits->decay, reach_bits);
    rows.slope_total = total_of(rows.slopes, rows.count);
    int16_t *weights = weights_of(run, u);
    int32_t room = DGANN_FIT_MASS - BIAS_ROOM - unit_mass(unit->bias, weights, unit->count);
    const int32_t reach = (int32_t)rescale(1, reach_bits - 8, 14) + 1;
    uint16_t j = (uint16_t)dgann_random_below(&run->random, unit->count);
    for (uint16_t left = unit->count; left; left--, j = j + 1 < unit->count ? j + 1 : 0) {
        const int32_t weight = weights[j], stride = stride_of(run, u, j);
        if (stride == 0) continue;
        const int16_t *source = source_column(run, unit->first + j, 0, rows.count);
        const int64_t along = dgann_dot(kernels, rows.slopes, source, rows.count);
        run->evaluations++;
        /* Most absent connections cannot pay their price, which one dot product shows. */
        if (weight == 0 &&
            rescale(along < 0 ? -along : along, rows.slope_shift, 60) < (int64_t)limits->price << 8)
            continue;

        weight_parabola parabola;
        measure(&parabola, &rows, source, along);
        if (limits->means) {
            limits->means[run->states[u].offset + j] = parabola.mean;
            limits->curvatures[run->states[u].offset + j] = parabola.curve;
        }
        const int32_t best = best_weight(limits, weight, stride, parabola.slope, parabola.curve);
        const int32_t near = stride == 1 && best ? weight + clamp32(best - weight, reach) : best;
        const int32_t moved = within_bounds(run, u, near), growth = abs32(moved) - abs32(weight);
        if (moved == weight || growth > max32(room, 0)) continue;
        if (near != best) *outcome = CUT_SHORT;
        room -= growth;
        weights[j] = (int16_t)moved;
        bias -= (moved - weight) * parabola.mean;
        slide(&rows, rows.pulls, moved - weight, 15);
    }
    unit->bias = clamp64(bias, INT32_MAX);
}

DGANN_VECTORISED(increment,
                 (dgann_fit * run, uint16_t u, int reach_bits, increment_outcome *outcome),
                 (run, u, reach_bits, outcome))

increment_outcome dgann_fit_increment(dgann_fit *run, uint16_t unit, int reach_bits)
{
    increment_outcome outcome;
    increment_dispatch((dgann_kernels)run->kernels, run, unit, reach_bits, &outcome);
    return outcome;
}
