"""The settings of AggregationGA's two sets of rules."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pydgann.checks import real_number, whole_number
from pydgann.core.aggregation import MAX_POPULATION, MAX_RANGE, RANGE_ONE, FastConfig, PaperConfig
from pydgann.core.network import WEIGHT_SHIFT


def _fixed_range(name: str, value: Any) -> int:
    return min(round(real_number(name, value, 0.001, 32) * RANGE_ONE), MAX_RANGE)


@dataclass(frozen=True)
class FastRules:
    """For the evolution strategy. Its ranges adapt, so these rarely need setting.

    Weights move in steps of 1/1024 and saturate at +-32.
    """

    range: float = 2.0  # of the first increments that `ask` tries on a new network
    refining_range: float = 1 / 32  # the same, on a network that is trained already

    weight_shift: ClassVar[int] = WEIGHT_SHIFT

    def config(self, keep_weights: bool) -> FastConfig:
        fresh = _fixed_range("range", self.range)
        refining = _fixed_range("refining_range", self.refining_range)
        return FastConfig(refining if keep_weights else fresh)


@dataclass(frozen=True)
class PaperRules:
    """The paper's values, or the usual ones. Weights move in steps of 1/256 and saturate at +-128."""

    steps: int = 150  # K: `fit` stops after adding up this many increments
    generations: int = 20  # I, in each step
    population: int = 80  # M
    pressure: float = 0.08  # q: the chance of picking the best member
    crossovers: int = 2  # in each generation
    retries: int = 3  # draws for a child that lies within the range
    mutations: int = 6  # in each generation
    shape: int = 3  # b: how quickly mutations shrink
    range: float = 10.0  # increments lie within +-range
    early_steps: int = 50
    late_range: float = 5.0  # the range after `early_steps`

    weight_shift: ClassVar[int] = 8

    def config(self, keep_weights: bool) -> PaperConfig:
        whole_number("steps", self.steps, 1, 2**32 - 1)
        return PaperConfig(
            population=whole_number("population", self.population, 2, MAX_POPULATION),
            generations=whole_number("generations", self.generations, 1, 2**16 - 1),
            pressure=round(real_number("pressure", self.pressure, 0.001, 0.999) * 2**16),
            range=_fixed_range("range", self.range),
            late_range=_fixed_range("late_range", self.late_range),
            early_steps=whole_number("early_steps", self.early_steps, 0, 2**16 - 1),
            crossovers=whole_number("crossovers", self.crossovers, 0, 255),
            retries=whole_number("retries", self.retries, 0, 255),
            mutations=whole_number("mutations", self.mutations, 0, 255),
            shape=whole_number("shape", self.shape, 0, 255),
        )


Rules = FastRules | PaperRules
