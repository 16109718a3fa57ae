"""Estimating curves from rows: penalised linear splines, and backfitting for a sum of them.

The penalty is on changes of slope, and generalised cross-validation (GCV) sets its strength.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby, pairwise
from operator import add, mul, sub

from pydgann.train.fit.tuning import Tuning

Band = list[list[float]]  # a symmetric matrix, as its diagonal and the two above it


def _knots(places: Sequence[int], values: Sequence[float], most: int) -> list[int]:
    """Half are spread by rank. The others follow the root of the curvature, which evens out the error."""
    distinct, means = [], []
    for place, rows in groupby(range(len(places)), places.__getitem__):
        own = list(map(values.__getitem__, rows))
        distinct.append(place)
        means.append(math.fsum(own) / len(own))
    if len(distinct) <= most:
        return distinct
    points = list(zip(distinct, means, strict=True))
    bends = [
        math.sqrt(abs(b - a - (c - a) * (v - u) / (w - u)))
        for (u, a), (v, b), (w, c) in zip(points, points[1:], points[2:], strict=False)
    ]
    even = math.fsum(bends) / len(bends) or 1
    mass = list(accumulate(bend + even for bend in bends))
    inner = (distinct[1 + bisect_left(mass, mass[-1] * k / (most - 1))] for k in range(1, most - 1))
    return sorted({distinct[0], *inner, distinct[-1]})


def _penalty(knots: Sequence[int]) -> Band:
    """Each change of slope counts times the spacing of the knots around it, squared."""
    count = len(knots)
    band = [[0.0] * count for _ in range(3)]
    for k in range(1, count - 1):
        low, high = max(k - 3, 0), min(k + 3, count - 1)
        spacing = (knots[high] - knots[low]) / (high - low)
        # A cap keeps the equations well conditioned where two knots nearly coincide.
        before, after = knots[k] - knots[k - 1], knots[k + 1] - knots[k]
        spacing = min(spacing, 8 * before, 8 * after)
        row = (spacing / before, -spacing / before - spacing / after, spacing / after)
        for i in range(3):
            for j in range(i, 3):
                band[j - i][k - 1 + i] += row[i] * row[j]
    return band


class _Equations:
    """The normal equations at one strength of penalty, factored as L D L'."""

    def __init__(self, gram: Band, penalty: Band, strength: float) -> None:
        self._factors: list[tuple[float, float, float]] = []  # a pivot, and the two multipliers below it
        d1 = d2 = near1 = far1 = far2 = 0.0
        for g0, g1, p0, p1, p2 in zip(*gram, *penalty, strict=True):
            pivot = g0 + strength * p0 - near1 * near1 * d1 - far2 * far2 * d2
            near, far = (g1 + strength * p1 - near1 * far1 * d1) / pivot, strength * p2 / pivot
            self._factors.append((pivot, near, far))
            d1, d2, near1, far1, far2 = pivot, d1, near, far, far1
        # The degrees of freedom are a trace, which needs only the band of the inverse (Takahashi's method).
        self.freedom = z11 = z12 = z22 = 0.0
        for (pivot, near, far), g0, g1 in zip(self._factors[::-1], gram[0][::-1], gram[1][::-1], strict=True):
            z01, z02 = -near * z11 - far * z12, -near * z12 - far * z22
            z11, z12, z22 = 1 / pivot - near * z01 - far * z02, z01, z11
            self.freedom += g0 * z11 + 2 * g1 * z01

    def solve(self, right: Sequence[float]) -> list[float]:
        forward, next1, next2 = [], 0.0, 0.0
        for (pivot, near, far), value in zip(self._factors, right, strict=True):
            value -= next1
            next1, next2 = next2 + near * value, far * value
            forward.append(value / pivot)
        heights, h1, h2 = [], 0.0, 0.0
        for (_, near, far), value in zip(self._factors[::-1], forward[::-1], strict=True):
            h1, h2 = value - near * h1 - far * h2, h1
            heights.append(h1)
        return heights[::-1]


class Spline:
    """A curve over one input. `places` holds that for each row, and the curve learns from `rows` alone."""

    def __init__(
        self, places: Sequence[int], rows: Sequence[int], values: Sequence[float], most_knots: int
    ) -> None:
        self._order = sorted(rows, key=places.__getitem__)
        ranked = list(map(places.__getitem__, self._order))
        self.knots = _knots(ranked, list(map(values.__getitem__, self._order)), most_knots)
        self.heights = [0.0] * len(self.knots)
        self._located = list(map(self._locate, places))
        starts = [*(bisect_left(ranked, knot) for knot in self.knots[:-1]), len(ranked)]
        self._spans = [slice(*ends) for ends in pairwise(starts)]
        self._shares = [self._located[row][1] for row in self._order]
        self._gram = [[0.0] * len(self.knots) for _ in range(2)]
        for k, span in enumerate(self._spans):
            shares = self._shares[span]
            first, second = math.fsum(shares), math.fsum(map(mul, shares, shares))
            self._gram[0][k] += len(shares) - 2 * first + second
            self._gram[0][k + 1] += second
            self._gram[1][k] = first - second
        # A penalty of w^4 times the rows of a knot smooths over about w knots.
        penalty, density = _penalty(self.knots), len(ranked) / len(self.knots)
        strengths = [math.ldexp(density, 3 * n) for n in range(-4, 7) if 8**n <= len(self.knots) ** 4]
        self._path = [_Equations(self._gram, penalty, strength) for strength in strengths]

    def at(self, place: int) -> float:
        k, share = self._locate(place)
        chord = self.heights[k] + (self.heights[k + 1] - self.heights[k]) * share
        return chord - 4 * share * (1 - share) * self.sag(k)

    def sag(self, k: int) -> float:
        """How far below its middle the curve is taken to run, across a segment that holds no row.

        That is a parabola with the harmonic mean of the curvature at both ends, so a corner stays a corner.
        """
        if any(0 < share < 1 for share in self._shares[self._spans[k]]):
            return 0
        knots, heights, width = self.knots, self.heights, self.knots[k + 1] - self.knots[k]

        def slope(i: int, j: int) -> float:
            return (heights[j] - heights[i]) / (knots[j] - knots[i])

        def curvature(i: int, j: int, m: int) -> float:
            return (slope(j, m) - slope(i, j)) / (knots[m] - knots[i])

        # A slope from a much nearer knot would be mostly noise.
        before = bisect_left(knots, knots[k] - width // 3) - 1
        after = bisect_right(knots, knots[k + 1] + width // 3)
        ends = [curvature(before, k, k + 1)] if before >= 0 else []
        ends += [curvature(k, k + 1, after)] if after < len(knots) else []
        if not ends or ends[0] * ends[-1] <= 0:
            return 0
        return ends[0] * ends[-1] / (ends[0] + ends[-1]) / 2 * width * width

    def values(self) -> list[float]:
        """At each row."""
        heights, rises = self.heights, list(map(sub, self.heights[1:], self.heights))
        return [heights[k] + rises[k] * share for k, share in self._located]

    def fit(self, values: Sequence[float], caution: float) -> None:
        """GCV counts each degree of freedom `caution` times. The curve is flat unless more pays."""
        ranked = list(map(values.__getitem__, self._order))
        weighted, right = list(map(mul, ranked, self._shares)), [0.0] * len(self.knots)
        for k, span in enumerate(self._spans):
            upper = math.fsum(weighted[span])
            right[k] += math.fsum(ranked[span]) - upper
            right[k + 1] += upper
        count, squares = len(ranked), math.fsum(map(mul, ranked, ranked))

        def score(fitted: tuple[list[float], float]) -> float:
            heights, freedom = fitted
            own = map(mul, self._gram[0], map(mul, heights, heights))
            shared = map(mul, self._gram[1], map(mul, heights, heights[1:]))
            error = squares + math.fsum(own) + 2 * (math.fsum(shared) - math.fsum(map(mul, heights, right)))
            left = max(count - caution * freedom, 1e-3)  # a curve with none left must fit exactly
            return max(error, 0) / (left * left)

        fits = [(equations.solve(right), equations.freedom) for equations in reversed(self._path)]
        flat = [math.fsum(ranked) / count] * len(self.knots)
        self.heights = min([*fits, (flat, 1.0)], key=score)[0]

    def _locate(self, place: int) -> tuple[int, float]:
        """The segment that holds the place, and how far along it that is."""
        knots = self.knots
        k = bisect_right(knots, place, 1, len(knots) - 1) - 1
        return k, (place - knots[k]) / (knots[k + 1] - knots[k])


def backfit(
    splines: Sequence[Spline],
    values: Sequence[float],
    caution: float,
    tuning: Tuning,
    checkpoint: Callable[[], None],
) -> list[float]:
    """Fits each spline in turn to what the others leave, until that stops paying. Returns what all leave."""
    residuals, error = list(values), math.inf
    parts = [[0.0] * len(values)] * len(splines)
    for _ in range(tuning.backfitting_sweeps if len(splines) > 1 else 1):
        for n, spline in enumerate(splines):
            checkpoint()
            partial = list(map(add, residuals, parts[n]))
            spline.fit(partial, caution)
            parts[n] = spline.values()
            residuals = list(map(sub, partial, parts[n]))
        before, error = error, math.fsum(map(mul, residuals, residuals))
        if error >= (1 - tuning.backfitting_gain) * before:
            break
    return residuals
