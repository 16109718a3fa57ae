"""Twin of csrc/fit_increment.c. Rows that did not respond to the probe add nothing, so it drops them."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import compress
from operator import or_

from pydgann.core.arithmetic import clamp, dot
from pydgann.core.descent import MAX_MASS, Limits
from pydgann.core.network import HIDDEN_LIMIT, OUTPUT_LIMIT, unit_mass
from pydgann.core.pure.descent_rows import Rows
from pydgann.core.pure.random import Random

SLOPE_BITS = 12
CURVE_BITS = 15
DAMPING_BITS = 20
BIAS_ROOM = 1024
CHARGE_BITS = 16
NO_BOUNDS = (-HIDDEN_LIMIT, HIDDEN_LIMIT)


class Outcome(Enum):
    NO_RESPONSE = auto()
    COMPLETE = auto()
    CUT_SHORT = auto()


@dataclass
class UnitLimits:
    strides: list[int]
    means: list[int]
    curvatures: list[int]
    lowest: int
    highest: int

    @classmethod
    def free(cls, count: int) -> "UnitLimits":
        return cls([1] * count, [0] * count, [0] * count, *NO_BOUNDS)

    def within_bounds(self, weight: int) -> int:
        return max(self.lowest, min(weight, self.highest))


def wrap(values: list[int]) -> list[int]:
    """As stored in 16 bits."""
    if min(values) >= -0x8000 and max(values) < 0x8000:
        return values
    return [(value + 0x8000 & 0xFFFF) - 0x8000 for value in values]


def rescale(value: int, shift: int, bits: int) -> int:
    return clamp(value >> -shift if shift < 0 else value << shift, 1 << bits)


def divide_to_nearest(numerator: int, denominator: int) -> int:
    quotient = (abs(numerator) + denominator // 2) // denominator
    return -quotient if numerator < 0 else quotient


def narrow(column: list[int], bits: int) -> tuple[list[int], int]:
    shift = max(map(abs, column), default=0).bit_length() - bits
    if shift <= 0:
        return [value << -shift for value in column], shift
    half = 1 << shift >> 1 if bits < CURVE_BITS else 0
    return [value + half >> shift for value in column], shift


def best_weight(limits: Limits, weight: int, stride: int, slope: int, curve: int) -> int:
    pull = 2 * curve * weight - slope
    net = pull - clamp(pull, limits.price << 8)
    return clamp(divide_to_nearest(net, 2 * (curve + limits.decay) * stride) * stride, HIDDEN_LIMIT)


class Parabolas:
    def __init__(self, slopes: list[int], curves: list[int], square_shift: int, reach_bits: int) -> None:
        self.responded = list(map(or_, slopes, curves))
        self.slopes, self.slope_shift = narrow(list(compress(slopes, self.responded)), SLOPE_BITS)
        self.curves, self.curve_shift = narrow(list(compress(curves, self.responded)), CURVE_BITS)
        self.slope_shift += square_shift + CHARGE_BITS - reach_bits - 1
        self.curve_shift += square_shift + CHARGE_BITS - 2 * (reach_bits + 1)
        self.curve_total = sum(self.curves)
        self.slope_total = 0
        self.pulls: list[int] = []

    def slide(self, pulls: list[int], step: int, shift: int) -> None:
        factor = rescale(step, 16 + shift + self.curve_shift - self.slope_shift, 29)
        pairs = zip(self.slopes, pulls, strict=True)
        self.slopes = wrap([slope + (pull * factor + 0x4000 >> 15) for slope, pull in pairs])

    def best_bias_step(self, decay: int, reach_bits: int) -> int:
        curve = self.curve_total + rescale(decay, -DAMPING_BITS - self.curve_shift, 60)
        ratio = divide_to_nearest(sum(self.slopes) << 16, curve)
        step = rescale(-ratio, self.slope_shift - self.curve_shift - 17, min(reach_bits + 3, 29))
        self.slide(self.curves, step, 0)
        return step

    def measure(self, source: list[int], along: int) -> tuple[int, int, int]:
        mean = divide_to_nearest(dot(self.curves, source), self.curve_total)
        centred = wrap([value - mean for value in source])
        self.pulls = [curve * value + 0x4000 >> 15 for curve, value in zip(self.curves, centred, strict=True)]
        damped = dot(self.pulls, centred) + (self.curve_total >> 5)
        slope = rescale(along - mean * self.slope_total, self.slope_shift, 60)
        return slope, rescale(damped, self.curve_shift + 15, 44) + 1, mean


def increment(
    table: Rows, u: int, reach_bits: int, limits: Limits, own: UnitLimits, random: Random
) -> Outcome:
    unit = table.units[u]
    rows = Parabolas(*table.probe(u, 1 << reach_bits), table.square_shift, reach_bits)
    if not rows.curve_total:
        return Outcome.NO_RESPONSE
    outcome = Outcome.COMPLETE
    bias = unit.bias + rows.best_bias_step(limits.decay, reach_bits)
    rows.slope_total = sum(rows.slopes)
    room = MAX_MASS - BIAS_ROOM - unit_mass(unit.bias, unit.weights)
    reach = rescale(1, reach_bits - 8, 14) + 1
    start = random.below(len(unit.weights))
    for j in (*range(start, len(unit.weights)), *range(start)):
        weight, stride = unit.weights[j], own.strides[j]
        if stride == 0:
            continue
        source = list(compress(table.sources[unit.first + j], rows.responded))
        along = dot(rows.slopes, source)
        table.evaluations += 1
        if weight == 0 and rescale(abs(along), rows.slope_shift, 60) < limits.price << 8:
            continue
        slope, own.curvatures[j], own.means[j] = rows.measure(source, along)
        best = best_weight(limits, weight, stride, slope, own.curvatures[j])
        near = weight + clamp(best - weight, reach) if stride == 1 and best else best
        moved = own.within_bounds(near)
        growth = abs(moved) - abs(weight)
        if moved == weight or growth > max(room, 0):
            continue
        if near != best:
            outcome = Outcome.CUT_SHORT
        room -= growth
        unit.weights[j] = moved
        bias -= (moved - weight) * own.means[j]
        rows.slide(rows.pulls, moved - weight, 15)
    unit.bias = clamp(bias, OUTPUT_LIMIT)
    return outcome
