"""Polyline simplification by cone intersection (Sklansky and Gonzalez), with whole slopes and gaps.

Each segment starts where the last ended, and runs as far as any slope can within a tolerance of the polyline.
Rounding is thus part of the fit, and its errors do not add up along the curve.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from pydgann.bodies.curves import Curve
from pydgann.core.network import MAX_UNITS


class Traced(NamedTuple):
    """A curve, if it is not flat, and what must be added to it."""

    curve: Curve | None
    bias: int
    strays: int = 0  # segments that no whole slope and gap could keep within the tolerance


@dataclass(frozen=True)
class Polyline:
    input: int
    places: Sequence[int]
    heights: Sequence[float]

    def simplified(self, tolerance: float, exponent: int, step: int = 1) -> Traced:
        """A curve whose values are 2**exponent times these, and whose gaps are multiples of `step`."""
        heights = [math.ldexp(height, exponent) for height in self.heights]
        tube = _Tube(self.places, heights, math.ldexp(tolerance, exponent), step)
        low, high = min(heights), max(heights)
        if high - low <= 2 * tube.tolerance:
            return Traced(None, round((low + high) / 2))
        place = self.places[0]
        starts = (round(heights[0] + side * tube.tolerance) for side in (0, -0.9, 0.9))
        height = max(starts, key=lambda start: tube.segment(place, start)[1])
        lines: list[tuple[int, int, int]] = []
        strays = 0
        while place < self.places[-1] and len(lines) <= MAX_UNITS:  # no model holds more
            slope, gap = tube.segment(place, height)
            if gap < step:
                slope, gap, strays = round((tube.at(place + step) - height) / step), step, strays + 1
            lines.append((place, height, slope))
            place, height = place + gap, height + slope * gap
        knots = tuple((at, new - old) for (_, _, old), (at, _, new) in pairwise(lines) if new != old)
        place, height, slope = next((line for line in reversed(lines) if line[0] < 0), lines[0])
        curve = Curve(self.input, slope, knots) if slope or knots else None
        return Traced(curve, height - slope * place, strays)


class _Tube(NamedTuple):
    places: Sequence[int]
    heights: Sequence[float]
    tolerance: float
    step: int

    def at(self, place: int) -> float:
        places, heights = self.places, self.heights
        k = bisect_right(places, place, 1, len(places) - 1)
        return heights[k] + (heights[k] - heights[k - 1]) * (place - places[k]) / (places[k] - places[k - 1])

    def segment(self, place: int, height: int) -> tuple[int, int]:
        """The slope that stays inside for longest from this point, and for how long."""
        places, heights, tolerance, step = self
        low, high = -(2**62), 2**62
        for k in range(bisect_right(places, place), len(places)):
            gap, rise = places[k] - place, heights[k] - height
            lowest, highest = math.ceil((rise - tolerance) / gap), math.floor((rise + tolerance) / gap)
            if lowest > high or highest < low or lowest > highest:
                break
            low, high = lowest if lowest > low else low, highest if highest < high else high
        else:  # the last segment keeps the polyline's own direction, since it also serves beyond the end
            return max(low, min(round((heights[-1] - self.at(place)) / gap), high)), max(gap, step)
        slope, inside = max(low, min(round(rise / gap), high)), max(places[k - 1] - place, 0)
        before, after = height + slope * inside - self.at(place + inside), slope * gap - rise
        share = (math.copysign(tolerance, after) - before) / (after - before) if after != before else 0
        return slope, int(inside + (gap - inside) * max(0, min(share, 1))) // step * step
