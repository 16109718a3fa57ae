"""Putting weights on a grid of a few bits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from operator import mul

from pydgann.core.network import ONE
from pydgann.train.fit.layers import HEAVIEST, LARGEST_WEIGHT, Layers, Row

# Of the step that would hold the largest weight. Clipping a few large weights often pays.
STEP_SHARES = (1.0, 0.86, 0.74, 0.63, 0.54, 0.46, 0.39, 0.33)


def _best_step(rows: Sequence[Row], top: int, shares: Sequence[float]) -> float:
    genes = [(w, c) for row in rows for w, c in zip(row.weights, row.curvatures, strict=True) if w]
    whole = max((w / (top - 1) if w > 0 else -w / top for w, _ in genes), default=1.0)

    def cost(step: float) -> float:
        low, high = -top * step, (top - 1) * step
        misses = [w - high if w > high else w - low if w < low else math.remainder(w, step) for w, _ in genes]
        return math.fsum([miss * miss * c for miss, (_, c) in zip(misses, genes, strict=True)])

    return min((whole * share for share in shares), key=cost) if len(shares) > 1 else whole


def _whole_step(step: float, top: int, power_of_two: bool) -> int:
    """At least 2, since a stride of 1 marks a free weight."""
    whole = max(round(step), 2)
    return min(1 << (whole * 7 // 8).bit_length() if power_of_two else whole, (LARGEST_WEIGHT + 1) // top)


def _on_one_grid(layers: Layers, top: int, output_top: int, exact: bool, shares: Sequence[float]) -> Layers:
    """A ReLU unit can be scaled up if its readers are scaled down, so each is made to fill the grid."""
    # One that is mostly bias is not scaled up far, or its bias would dwarf the others'.
    own = [max(_best_step([row], top, shares), abs(row.bias) / (top * ONE)) for row in layers.hidden]
    read = [list(map(abs, map(mul, row.weights, own))) for row in layers.outputs]
    balanced = math.sqrt(max(map(max, read)) / output_top)  # makes the two layers' steps alike
    finest = max(map(math.fsum, read)) / HEAVIEST
    masses = (sum(map(abs, row.weights)) + 1 for row in layers.hidden)
    coarsest = HEAVIEST * min(step / mass for step, mass in zip(own, masses, strict=True))
    step = _whole_step(min(max(balanced, finest), coarsest / 2 if exact else coarsest), top, exact)
    factors = [step / own_step for own_step in own]
    hidden = [replace(r.scaled(f), step=step, top=top) for r, f in zip(layers.hidden, factors, strict=True)]
    return Layers(layers.inputs, hidden, [row.reading_scaled(factors) for row in layers.outputs])


def with_grids(layers: Layers, bits: int, *, exact: bool, shares: Sequence[float] = (1.0,)) -> Layers:
    """Give each layer one grid. For an `exact` scale, which numbers need, both steps are powers of two."""
    top = output_top = 1 << bits - 1
    if layers.hidden:
        if len(layers.outputs) == 1:  # a lone output's weights are stored as whole bytes anyway
            output_top = 128
        layers = _on_one_grid(layers, top, output_top, exact, shares)
    step = _whole_step(_best_step(layers.outputs, output_top, shares), output_top, exact)
    return replace(layers, outputs=[replace(row, step=step, top=output_top) for row in layers.outputs])


def frozen(row: Row, share: float) -> Row:
    """Put on the grid that share of the row's free weights that matter most."""
    row = row.trainable()
    levels, weights, strides = row.levels(), row.weights.copy(), row.strides.copy()
    genes = enumerate(zip(weights, row.curvatures, strides, strict=True))
    free = sorted((-w * w * curvature, j) for j, (w, curvature, stride) in genes if stride == 1)
    for _, j in free[: math.ceil(share * len(free))]:
        weights[j], strides[j] = levels[j] * row.step, row.step
    return replace(row.moved_to(weights), strides=strides)
