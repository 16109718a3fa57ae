"""Twin of csrc/aggregation_fast.c, the evolution strategy. Unlike C, it keeps the draws in memory."""

from operator import mul

from pydgann.core.aggregation import BATCH, WORST_LOSS, FastConfig
from pydgann.core.arithmetic import clamp, clamp_all
from pydgann.core.network import Network
from pydgann.core.pure.aggregation import Run, ranked, shift_rounded
from pydgann.core.pure.random import Random

PAIRS = BATCH // 2
RATE_BITS = (2, 3, 4, 5, 6)  # of each path
DRAW_BITS = 14
STRETCH_LIMIT = 2**20
RATIO_ONE = 2**16
MIN_RANGE = 2**11
MAX_RANGE = 2**25
INCREMENT_LIMIT = 2**28
PATIENCE = 24


class FastRun(Run):
    def __init__(self, network: Network, config: FastConfig, seed: int, keep_weights: bool) -> None:
        super().__init__(network, seed, keep_weights)
        self._batch = BATCH
        self._first_range = self._range = max(*self.scale([config.range]), 2 * MIN_RANGE)
        self._keep_weights = keep_weights
        self._widening = 0
        self._losses = [0] * BATCH
        self.begin_attempt()
        self.begin_step()

    def relative_to_random(self, dot: int, rate_bits: int) -> int:
        return (dot >> 12) * (2**24 // self._genes) * 9 * ((2 << rate_bits) - 1) >> 24

    def stretch(self, trial: list[int]) -> list[int]:
        for path, rate_bits in zip(self._paths, RATE_BITS, strict=True):
            coefficient = self.relative_to_random(sum(map(mul, path, trial)), rate_bits) >> 2
            trial = clamp_all(
                [t + (coefficient * p >> 16) for t, p in zip(trial, path, strict=True)], STRETCH_LIMIT
            )
        return clamp_all([t * self._range >> DRAW_BITS for t in trial], INCREMENT_LIMIT)

    def propose(self, index: int) -> list[int]:
        return self.stretch(self._draws[index])

    def recombine(self) -> list[int]:
        winners = [min(first, first + 1, key=self._losses.__getitem__) for first in range(0, BATCH, 2)]
        mean = [0] * self._genes
        for halvings, pair in enumerate(ranked([self._losses[winner] for winner in winners]), 1):
            mean = [b + (draw >> halvings) for b, draw in zip(mean, self._draws[winners[pair]], strict=True)]
        return mean

    def update_paths(self, mean: list[int]) -> None:
        for path, rate_bits in zip(self._paths, RATE_BITS, strict=True):
            path[:] = [p + shift_rounded(b - p, rate_bits) for p, b in zip(path, mean, strict=True)]

    def adapt_range(self) -> None:
        length = sum(p * p for p in self._paths[0])
        excess = clamp(self.relative_to_random(length, RATE_BITS[0]) - RATIO_ONE, 2 * RATIO_ONE)
        self._range = clamp(self._range + (self._range * excess >> 19), MAX_RANGE)

    def begin_attempt(self) -> None:
        self._paths: list[list[int]] = [[0] * self._genes for _ in RATE_BITS]
        self._range = min(self._first_range << self._widening, MAX_RANGE)
        self._record = WORST_LOSS
        self._age = self._stalled = 0

    def restart_if_stuck(self) -> None:
        self._age += 1
        self._stalled += 1
        if self._stalled > PATIENCE + self._genes // 2 + self._age // 4 or self._range < MIN_RANGE:
            if self._keep_weights:
                self._sum, self._widening = self._best, (self._widening + 2) % 8
            else:
                self._sum = self.scatter()
            self.begin_attempt()

    def begin_step(self) -> None:
        self._draws: list[list[int]] = []
        for pair in range(PAIRS):
            random = Random(self._random.bits())
            is_start = self._keep_weights and self._steps == 0 and pair == 0
            draws = [0 if is_start else random.within(1 << DRAW_BITS) for _ in range(self._genes)]
            self._draws += [draws, [-draw for draw in draws]]

    def finish_step(self) -> None:
        mean = self.recombine()
        self._sum = self.add(self.stretch(mean))
        self.update_paths(mean)
        self.adapt_range()
        self.restart_if_stuck()
        self._steps += 1

    def learn(self, index: int, loss: int) -> None:
        self._losses[index] = loss
        if loss < self._record:
            self._record, self._stalled = loss, 0
        if self._told == 0:
            self.finish_step()
            self.begin_step()
