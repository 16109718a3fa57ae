"""Which candidates are worth trying at a budget."""

from dataclasses import dataclass, replace

from pydgann.data.schema import Classes, Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.candidates import Candidate, Layered, Thresholds
from pydgann.train.fit.deploy import deploy
from pydgann.train.fit.layers import Layers, Row
from pydgann.train.fit.problem import output_count
from pydgann.train.fit.pruning import table_bytes
from pydgann.train.fit.recipe import Recipe
from pydgann.train.fit.rounding import with_grids

_MOST_HIDDEN = 128
_TOKEN_UNIT_BYTES = 3  # the tables of a unit with two weights
_MOST_TESTS_FOR_RELU = 1024  # with more, it takes longer than all other candidates together


def _token_bytes(basis: Basis, answer: Classes | Numbers, hidden: int) -> int:
    """The size of a network that reads two inputs, which is nearly all code."""

    def rows(count: int, width: int) -> list[Row]:
        signs = ([100 if (n + j) % 2 else -100 for j in range(width)] for n in range(count))
        return [replace(Row.blank(width), weights=weights, bias=n << 18) for n, weights in enumerate(signs)]

    inputs = list(range(len(basis.offsets)))[:2]
    layers = Layers(inputs, rows(hidden, len(inputs)), rows(output_count(answer), hidden or len(inputs)))
    layers = with_grids(layers, 4, exact=isinstance(answer, Numbers))
    return deploy(layers, basis, answer, frugal=True).flash_bytes()


@dataclass(frozen=True)
class Planner:
    levels: Basis | None  # None where nothing may multiply
    bits: Basis
    answer: Classes | Numbers
    restarts: int

    def least_bytes(self) -> int:
        """The least budget at which there is a candidate."""
        bases = [self.levels, self.bits if self._has_own_tests else None]
        return min(_token_bytes(basis, self.answer, 0) for basis in bases if basis)

    def _dense_bytes(self, basis: Basis, hidden: int, bits: int) -> float:
        layers = Layers.blank(len(basis.offsets), hidden, output_count(self.answer))
        return table_bytes(layers, bits, basis.feature_bytes)

    def _widths(self, basis: Basis, hidden: int, room: int) -> tuple[int, ...]:
        """The widest weights at which all fits. If they are coarse, wider ones with pruning may win."""
        offered = [8, 6, 5, 4] if isinstance(self.answer, Numbers) else [6, 5, 4, 3] + [2] * (hidden == 0)
        at = sum(self._dense_bytes(basis, hidden, bits) > room for bits in offered[:-1])
        return tuple(offered[at - 1 if at >= len(offered) - 2 else at : at + 1])

    def _linear(self, basis: Basis, budget: int) -> list[Layered]:
        """Dense, if most of it would fit, and sparse."""
        spare = budget - _token_bytes(basis, self.answer, 0)
        if spare < 0:
            return []
        room = spare + _TOKEN_UNIT_BYTES * output_count(self.answer)
        sparse = Recipe(basis, budget, room, 0)
        dense = replace(sparse, widths=self._widths(basis, 0, room))
        if self._dense_bytes(basis, 0, dense.widths[-1]) > 2 * room:
            return [Layered(sparse)]
        return [Layered(dense), Layered(sparse)]

    def _relu(self, basis: Basis, budget: int) -> list[Layered]:
        """Dense, if a unit would fit, and sparse. Both start with more units than they can keep."""
        outputs = output_count(self.answer)
        spare = budget - _token_bytes(basis, self.answer, 2) if basis.offsets else -1
        if spare < 0:
            return []
        room = spare + _TOKEN_UNIT_BYTES * (outputs + 2) + 2
        bytes_per_unit = (
            20 if isinstance(self.answer, Numbers) else 28
        )  # more units seldom pay for their time
        most = min(_MOST_HIDDEN, max(16, budget // bytes_per_unit, 3 * outputs))
        widths = self._widths(basis, most, room)
        fitting = sum(self._dense_bytes(basis, hidden, widths[-1]) <= room for hidden in range(1, most + 1))
        dense = Recipe(basis, budget, room, min(most, fitting * 6 // 5 + 1), widths)
        sparse = Recipe(basis, budget, room, max(4, min(most, room // 10 + 2)))
        return [Layered(dense), Layered(sparse)] if fitting else [Layered(sparse)]

    @property
    def _has_own_tests(self) -> bool:
        """Whether thresholds say much that the levels do not."""
        return self.levels is None or len(self.bits.offsets) > 1.5 * len(self.levels.offsets)

    def linear(self, budget: int) -> list[Candidate]:
        if self.levels is None:
            return [*self._linear(self.bits, budget)]
        on_tests = self._linear(self.bits, budget)[-1:] if self._has_own_tests else []
        return [*self._linear(self.levels, budget), *on_tests]

    def on_levels(self, budget: int) -> list[Candidate]:
        """Hidden units on the numbers themselves."""
        return [*self._relu(self.levels, budget)] * self.restarts if self.levels else []

    def on_tests(self, budget: int) -> list[Candidate]:
        """Hidden units on tests, which are many, so that these are slow."""
        found: list[Candidate] = []
        if isinstance(self.answer, Classes) and self.bits.offsets:
            found += [Thresholds(self.bits, budget)] * self.restarts
        if self.levels and self._has_own_tests and len(self.bits.offsets) <= _MOST_TESTS_FOR_RELU:
            found += self._relu(self.bits, budget)[-1:]
        return found
