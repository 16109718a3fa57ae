"""Which candidates are worth trying at a budget."""

from collections.abc import Iterator
from dataclasses import replace

from pydgann.data.schema import Answer, Numbers
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.candidates import Layered, Thresholds
from pydgann.train.fit.deploy import deploy
from pydgann.train.fit.growing import Recipe
from pydgann.train.fit.knobs import K
from pydgann.train.fit.layers import Layers, Row
from pydgann.train.fit.problem import output_count
from pydgann.train.fit.pruning import table_bytes
from pydgann.train.fit.rounding import with_grids

Candidate = Layered | Thresholds


def least_bytes(basis: Basis, answer: Answer, hidden: int) -> int:
    """The size of a network that reads two inputs."""
    inputs = list(range(len(basis.offsets)))[:2]

    def rows(count: int, width: int) -> list[Row]:
        return [replace(Row.blank(width), weights=[(n + j) % 2 * 200 - 100 for j in range(width)], bias=n << 18) for n in range(count)]

    layers = Layers(inputs, rows(hidden, len(inputs)), rows(output_count(answer), hidden or len(inputs)))
    layers = with_grids(layers, 4, exact=isinstance(answer, Numbers))
    return deploy(layers, basis, answer, frugal=True).flash_bytes()


def _layered(basis: Basis, answer: Answer, budget: int, with_hidden: bool) -> Iterator[Layered]:
    inputs, outputs, numbers = len(basis.offsets), output_count(answer), isinstance(answer, Numbers)
    code = least_bytes(basis, answer, 2 * with_hidden) - 3 * outputs - 8 * with_hidden
    room = budget - code
    if room < 3 * outputs + 8 * with_hidden:
        return
    most = min(128, max(int(K['hc']), budget // int(K['hr'] if numbers else K['hb']), 3 * outputs)) if with_hidden else 0

    def dense_bytes(hidden: int, bits: int) -> float:
        return table_bytes(Layers.blank(inputs, hidden, outputs), False, bits, basis.feature_bytes)

    offered = (8, 6, 5, 4) if numbers else (6, 5, 4, 3) if with_hidden else (6, 5, 4, 3, 2)
    whole = next((i for i, bits in enumerate(offered) if dense_bytes(most, bits) <= room), len(offered) - 1)
    widths = offered[max(0, whole - 1) : whole + 1] if whole > (len(offered) - 3) else offered[whole : whole + 1]
    if with_hidden:
        units = max((h for h in range(1, most + 1) if dense_bytes(h, widths[-1]) <= room), default=0)
        if units:
            yield Layered(Recipe(basis, budget, code, min(most, int(units * K['over']) + 1), False, widths))
        yield Layered(Recipe(basis, budget, code, max(4, min(most, int(room // K['sh']) + 2)), True))
    else:
        if dense_bytes(0, widths[-1]) <= 2 * room:
            yield Layered(Recipe(basis, budget, code, 0, False, widths))
        yield Layered(Recipe(basis, budget, code, 0, True))


def candidates(levels: Basis | None, bits: Basis, answer: Answer, budget: int, restarts: int) -> list[Candidate]:
    """Cheapest first. Without `levels`, only those that need no multiplication."""
    found: list[Candidate] = []
    if levels:
        found += _layered(levels, answer, budget, False)
    if not levels or (K['bit'] and len(bits.offsets) > 1.5 * len(levels.offsets)):
        found += [c for c in _layered(bits, answer, budget, False) if c.recipe.sparse or not levels]
    if bits.offsets and not isinstance(answer, Numbers) and (K['thr'] or not levels):
        found.append(Thresholds(bits, budget, min(32, budget // 16)))
    if levels and levels.offsets:
        found += restarts * list(_layered(levels, answer, budget, True))
    if levels and K['hbit'] and len(bits.offsets) > 1.5 * len(levels.offsets):
        found += [c for c in _layered(bits, answer, budget, True) if c.recipe.sparse]
    return found
