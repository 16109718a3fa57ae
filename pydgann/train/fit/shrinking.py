"""Making trained layers fit: prune a little at a time, then round in stages while the free weights adapt."""

import math

from pydgann.data.schema import Numbers
from pydgann.train.fit.coach import Coach
from pydgann.train.fit.deploy import deploy
from pydgann.train.fit.layers import Layers
from pydgann.train.fit.problem import Deployed, Rows
from pydgann.train.fit.pruning import table_bytes, without_connections, without_sources
from pydgann.train.fit.recipe import Recipe
from pydgann.train.fit.rounding import STEP_SHARES, frozen, with_grids

_FINE_BITS = 5  # from here up, rounding costs little
_PRUNED_SHARE = 0.12  # of the tables, at a time
_FROZEN_SHARE = 0.45  # of the free weights, at a time
_PRUNING_SWEEPS, _HEALING_SWEEPS, _ROUNDING_SWEEPS = 2, 6, 3


def link_widths(recipe: Recipe, layers: Layers, numbers: bool) -> tuple[int, ...]:
    """The bits a weight worth trying in a sparse form, whose links share a byte between weight and gap."""
    layers = layers.without_dead_parts()
    size = table_bytes(layers, None, recipe.basis.feature_bytes)
    if 2 * size < recipe.room:
        return (8 if numbers else 6,)
    width = len(recipe.basis.offsets if recipe.basis.is_raw else layers.inputs)
    cells = len(layers.first_layer) * width + len(layers.hidden) * len(layers.outputs)
    mean_gap = cells / max(1, min(layers.connections, recipe.room))
    bits = 6 if mean_gap < 1.7 else 5 if mean_gap < 3.5 or numbers else 4
    return (bits, max(3, bits - 2)) if size > 0.8 * recipe.room else (bits,)


class Shrinker:
    def __init__(self, recipe: Recipe, bits: int, coach: Coach, rows: Rows, backend: str) -> None:
        self._recipe, self._bits, self._coach, self._rows, self._backend = recipe, bits, coach, rows, backend
        self._numbers = isinstance(rows.answer, Numbers)

    def _deployed(self, on_grids: Layers, frugal: bool = True) -> Deployed:
        return deploy(on_grids, self._recipe.basis, self._rows.answer, frugal=frugal)

    def _table_bytes(self, layers: Layers) -> float:
        dense_bits = None if self._recipe.sparse else self._bits
        return table_bytes(layers, dense_bits, self._recipe.basis.feature_bytes)

    def _excess(self, layers: Layers) -> int:
        """About how many bytes over budget the layers will be, once rounded."""
        if 2 * self._table_bytes(layers) + 64 < self._recipe.room:
            return 0
        rough = self._deployed(with_grids(layers, self._bits, exact=self._numbers))
        return rough.flash_bytes() - self._recipe.budget

    def _pruned(self, layers: Layers, excess: int, decay: float, price: float) -> Layers:
        """Less by a little under `excess` bytes."""
        feature_bytes, size = self._recipe.basis.feature_bytes, self._table_bytes(layers)
        wanted = size - min(0.9 * excess, size / 2)
        while layers.connections and size > wanted:
            to_save = min(size - wanted, size * (_PRUNED_SHARE if size < 3 * self._recipe.budget else 0.4))
            if self._recipe.sparse:
                count = math.ceil(layers.connections * to_save / size)
                layers = without_connections(layers, count, feature_bytes)
            else:
                layers = without_sources(layers, to_save, self._bits, feature_bytes)
            layers = self._coach.train(layers, _PRUNING_SWEEPS, decay, price)
            size = self._table_bytes(layers)
        return layers

    def _rounded(self, layers: Layers, decay: float) -> Layers:
        coarse = self._bits < _FINE_BITS
        shares = STEP_SHARES if coarse else STEP_SHARES[:3]
        layers = with_grids(layers, self._bits, exact=self._numbers, shares=shares)
        for stages_left in reversed(range(4 if coarse or self._numbers else 2)):
            rows = [frozen(row, _FROZEN_SHARE if stages_left else 1) for row in layers.rows]
            # A coarse grid restrains the weights by itself.
            layers = self._coach.train(
                layers.with_rows(rows), _ROUNDING_SWEEPS, decay * (0.3 if coarse else 1)
            )
        return layers

    def shrunk(self, layers: Layers, decay: float, price: float) -> tuple[Layers, Deployed]:
        """The layers on their grids, and as a model. It fits, unless there was nothing left to prune."""
        if self._recipe.sparse:
            layers = without_connections(layers, 0, 0)
        excess = self._excess(layers)
        while True:
            needs_healing = excess > 0 or self._recipe.sparse
            while excess > 0 and layers.connections:
                layers = self._pruned(layers, excess, decay, price / 2)
                excess = self._excess(layers)
            if needs_healing:
                layers = self._coach.train(layers, _HEALING_SWEEPS, decay, price / 2)
            rounded = self._rounded(layers, decay)
            frugal = self._deployed(rounded)
            excess = frugal.flash_bytes() - self._recipe.budget
            if excess <= 0 or not layers.connections:
                break
        fine = self._deployed(rounded, frugal=False)
        pays = self._rows.error(fine, self._backend) < 0.98 * self._rows.error(frugal, self._backend)
        return rounded, fine if pays and fine.flash_bytes() <= self._recipe.budget else frugal
