"""The curves that some rows suggest, and the models that follow them to within a tolerance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import mul

from pydgann.bodies.curves import Curve, Curves, Sum
from pydgann.core.descent import HIGHEST_SHIFT, MAX_MASS
from pydgann.core.encoding import FIXED_LIMIT, LEVEL, Encoding, encoder
from pydgann.core.network import HIDDEN_LIMIT, unit_mass
from pydgann.data.schema import Numbers, Quantity
from pydgann.export.c.curves import KNOT_BITS, knot_bytes
from pydgann.pipeline import Pipeline
from pydgann.train.features import quantity
from pydgann.train.fit.families.curves.inputs import present_rows, smooth_logarithm
from pydgann.train.fit.families.curves.simplify import Polyline, Traced
from pydgann.train.fit.families.curves.smoothing import Spline, backfit
from pydgann.train.fit.rows import Rows
from pydgann.train.fit.tasks import Regression
from pydgann.train.fit.tuning import Tuning
from pydgann.train.workers import Checkpoint

_FINER_ANSWER = 2  # bits more than training's. An answer then still fits the 16 that refining on a chip needs
_LOGARITHM_STEP = 32  # levels, over which a logarithm is as good as straight
_LEAST_SAG, _MOST_PIECES = 0.05, 16  # a parabola is cut into chords that sag by this many steps
_NARROW = KNOT_BITS[0]


@dataclass(frozen=True)
class Target:
    """A number as a constant plus polylines, in steps of its quantity."""

    quantity: Quantity
    constant: float
    polylines: list[Polyline]
    noise: float  # the root mean square of what they leave, on their own rows

    def sums(self, tolerance: float, tuning: Tuning) -> tuple[tuple[Sum, Quantity], ...] | None:
        """It for narrow knots and for wide ones. None if it is too steep for 16-bit slopes."""
        tolerance = math.ldexp(tolerance, self.quantity.shift)
        exponent = HIGHEST_SHIFT + self._finer
        while True:
            wide = [polyline.simplified(tolerance, exponent) for polyline in self.polylines]
            excess = self._excess(self._deployed(wide, exponent)[0])
            if not excess:
                break
            if (exponent := exponent - excess) < 1:
                return None
        bends = [abs(bend) for each in wide if each.curve for _, bend in each.curve.knots]
        coarsest = exponent - _shift_to_fit(bends, (1 << _NARROW - 1) - 1, tuning)
        options = [self._deployed(wide, exponent)]
        for lower in range(max(1, coarsest), min(coarsest + 1, exponent) + 1) if bends else ():
            narrow = [
                _with_narrow_gaps(polyline, tolerance, lower, each, tuning)
                for polyline, each in zip(self.polylines, wide, strict=True)
            ]
            option = self._deployed(narrow, lower)
            if _strays(narrow) <= _strays(wide) and not self._excess(option[0]):
                options.append(option)
        return min(options, key=lambda option: knot_bytes(option[0].curves, _NARROW)), options[0]

    @property
    def _finer(self) -> int:
        room = FIXED_LIMIT.bit_length() - 1 - abs(self.quantity.offset).bit_length()
        return max(0, min(_FINER_ANSWER, room))

    def _deployed(self, traced: Sequence[Traced], exponent: int) -> tuple[Sum, Quantity]:
        finer, trained = min(self._finer, exponent - 1), self.quantity
        shift = exponent - finer
        bias = round(math.ldexp(self.constant, exponent)) + sum(each.bias for each in traced)
        curves = tuple(each.curve for each in traced if each.curve)
        scale = replace(trained, shift=trained.shift + finer, offset=trained.offset << finer)
        return Sum(curves, bias + (1 << shift - 1), shift), scale  # the shift rounds down

    @staticmethod
    def _excess(output: Sum) -> int:
        """How often its weights must be halved for the core to refine it. Then no sum overflows either."""
        mass = sum(curve.mass for curve in output.curves)
        return max(mass // HIDDEN_LIMIT, unit_mass(output.bias, [mass]) // MAX_MASS).bit_length()


def _strays(traced: Sequence[Traced]) -> int:
    return sum(each.strays for each in traced)


def _shift_to_fit(sizes: Sequence[int], most: int, tuning: Tuning) -> int:
    """The least shift after which few sizes need more than one row, if a row holds `most`."""
    shift = 0
    while sum((size >> shift) // most for size in sizes) > tuning.spare_rows * len(sizes):
        shift += 1
    return shift


def _with_narrow_gaps(
    line: Polyline, tolerance: float, exponent: int, wide: Traced, tuning: Tuning
) -> Traced:
    """With gaps in steps that a byte can count, or in finer ones where those miss a sharp turn."""
    gaps = [b - a for (a, _), (b, _) in pairwise(wide.curve.knots if wide.curve else ())]
    for shift in range(_shift_to_fit(gaps, (1 << _NARROW) - 1, tuning), -1, -1):
        traced = line.simplified(tolerance, exponent, 1 << shift)
        if traced.strays <= wide.strays:
            break
    return traced


def _polyline(input_: int, spline: Spline, seen: list[int], warp: Callable[[int], int]) -> Polyline:
    """The spline over the levels of its input, which `warp` turned into its places."""
    at_knots = set(spline.knots)
    knots = [level for level in seen if warp(level) in at_knots]
    corners = set(knots)
    for k, (low, high) in enumerate(pairwise(knots)):
        pieces = min(int(math.sqrt(abs(spline.sag(k)) / _LEAST_SAG)), _MOST_PIECES)
        corners.update(low + (high - low) * piece // pieces for piece in range(1, pieces))
    if warp is smooth_logarithm:
        corners.update(range(seen[0] + -seen[0] % _LOGARITHM_STEP, seen[-1], _LOGARITHM_STEP))
    places = sorted(corners)
    return Polyline(input_, places, [spline.at(warp(level)) for level in places])


@dataclass(frozen=True)
class Estimate:
    encoding: Encoding
    targets: list[Target]
    tuning: Tuning

    @classmethod
    def of(cls, rows: Rows, encoding: Encoding, knots: int, caution: float, stop: Checkpoint) -> "Estimate":
        """From splines of up to `knots` knots. A missing reading says nothing about its column's curve."""
        task, count = rows.task, len(rows)
        assert isinstance(task, Regression)
        inputs = encoder(encoding, rows.backend).encode(rows.readings)
        columns = []
        for n, feature in enumerate(encoding.features):
            levels, is_level = inputs[n * count : (n + 1) * count], feature.test == LEVEL
            own = present_rows(encoding, rows.readings.column(feature.column)) if is_level else range(count)
            if len(seen := sorted(set(map(levels.__getitem__, own)))) > 1:
                warp = smooth_logarithm if encoding.logarithmic and is_level else int
                columns.append((n, list(map(warp, levels)), own, seen, warp))

        targets = []
        for name, truth in zip(task.answer.targets, task.columns(rows.truth), strict=True):
            scale = quantity(name, min(truth), max(truth))
            steps = [math.ldexp(value, scale.shift) - scale.offset for value in truth]
            mean = math.fsum(steps) / count
            values = [value - mean for value in steps]
            splines = [Spline(places, own, values, knots) for _, places, own, _, _ in columns]
            left = backfit(splines, values, caution, task.tuning, stop)
            polylines = [
                _polyline(n, spline, seen, warp)
                for (n, _, _, seen, warp), spline in zip(columns, splines, strict=True)
            ]
            noise = math.sqrt(math.fsum(map(mul, left, left)) / count)
            targets.append(Target(scale, mean + math.fsum(left) / count, polylines, noise))
        return cls(encoding, targets, task.tuning)

    @property
    def is_quiet(self) -> bool:
        return min(target.noise for target in self.targets) < self.tuning.quiet_noise

    def pipeline(self, tolerances: Sequence[float]) -> Pipeline | None:
        """Each target's curves stay within its tolerance, in its own unit. None if no model holds them."""
        both = [each.sums(own, self.tuning) for each, own in zip(self.targets, tolerances, strict=True)]
        if not all(both):
            return None

        def table_bytes(choice: tuple[int, Sequence[tuple[Sum, Quantity]]]) -> int:
            return sum(knot_bytes(output.curves, choice[0]) for output, _ in choice[1])

        # All knots of a model have one width.
        _, chosen = min(zip(KNOT_BITS, zip(*filter(None, both), strict=True), strict=True), key=table_bytes)
        used = sorted({curve.input for output, _ in chosen for curve in output.curves})

        def renumbered(curve: Curve) -> Curve:
            return replace(curve, input=used.index(curve.input))

        sums = (replace(output, curves=tuple(map(renumbered, output.curves))) for output, _ in chosen)
        body = Curves(len(used), tuple(sums))
        if body.knots > self.tuning.most_knots:
            return None
        encoding = replace(self.encoding, features=tuple(map(self.encoding.features.__getitem__, used)))
        return Pipeline(encoding, body, Numbers(tuple(scale for _, scale in chosen)))
