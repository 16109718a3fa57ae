"""Evolves a stream's features, with a population of genotypes for each.

Features are first added one at a time, as in forward selection. Then each is visited in turn, as the units
are in the distributed GA: its population is judged with the other features held fixed, breeds by mutation,
and puts its fittest member in the feature's place. Fitness is what a ridge regression gains by it.
"""

import math
from array import array
from collections import deque
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from pydgann.core.stream import Batch, Filter, Pool, Signal, Stream, signals_of
from pydgann.train.fit.families.stream.breeding import Breeder, Genotype
from pydgann.train.fit.families.stream.ridge import Ridge
from pydgann.train.fit.family import Context
from pydgann.train.fit.tuning import Tuning


class Room(NamedTuple):
    """How many of each part a stream may have."""

    pools: int
    filters: int
    channels: int


class _Individual(NamedTuple):
    genotype: Genotype
    pool: Pool
    totals: "array[int]"  # centred
    squares: int


_Ranked = list[tuple[float, _Individual]]


class Evolution:
    def __init__(
        self, stream: Stream, batch: Batch, ridge: Ridge, room: Room, tuning: Tuning, context: Context
    ) -> None:
        self._batch, self._ridge, self._room = batch, ridge, room
        self._tuning, self._context = tuning, context
        self._breeder = Breeder(stream, batch, context.seed)
        self._populations: deque[list[_Individual]] = deque()  # each starts with the feature itself
        self._migrants: list[_Individual] = []  # that lost one visit, and may suit the next
        self._filters: set[Filter] = set()  # that the fixed features read
        self._channels: set[int] = set()
        self._spare_filters = 0
        # With many features each matters less, and they share the same work.
        share = min(1, tuning.feature_visits * context.pace / room.pools)
        self._draws, self._mutants = (math.ceil(share * count) for count in (tuning.draws, tuning.mutants))

    def run(self) -> list[Pool]:
        channels, most = self._breeder.channels, 2 * self._room.channels
        if len(channels) > most:  # then chance alone would seldom draw the ones that matter
            self._breeder.channels = sorted(sorted(channels, key=self._promise)[-most:])
        visits = min(round(self._tuning.feature_visits * self._context.pace), 5 * self._room.pools)
        for _ in range(self._room.pools):
            self._visit([])
            self._take(self._populations[-1][0])
        for _ in range(visits - self._room.pools):
            own = self._populations.popleft()
            self._ridge.clear()
            for population in self._populations:
                self._take(population[0])
            self._visit(own)
        return [population[0].pool for population in self._populations]

    def _promise(self, channel: int) -> float:
        """The gain of the best of a few random features of this channel alone."""
        self._context.checkpoint()
        self._batch.keep_only(())
        breeder, tuning = self._breeder, self._tuning
        breeder.channels, self._spare_filters = [channel], 2
        breeder.on_trial = [breeder.new_filter() for _ in range(2 * tuning.trial_filters)]
        return max(
            gain for gain, _ in self._ranked(self._born(breeder.genotype() for _ in range(tuning.draws)))
        )

    def _take(self, feature: _Individual) -> None:
        self._ridge.take(feature.totals, feature.squares)

    def _visit(self, own: list[_Individual]) -> None:
        self._context.checkpoint()
        tuning, breeder = self._tuning, self._breeder
        fixed = [population[0].pool for population in self._populations]
        signals = signals_of(fixed)
        self._filters = {signal.filter for signal in signals if signal.frequency}
        self._channels = {signal.channel for signal in signals}
        self._batch.keep_only(self._filters)
        width = 1 if fixed or own else tuning.first_draws
        # Early features may not take every filter, since later ones will want others.
        share = math.ceil(math.sqrt((len(fixed) + 1) / self._room.pools) * self._room.filters)
        self._spare_filters = min(self._room.filters, share + tuning.spare_filters) - len(self._filters)
        trials = tuning.trial_filters * width if self._spare_filters else 0
        breeder.in_use = sorted(self._filters)
        breeder.on_trial = [breeder.new_filter() for _ in range(trials)]

        ranked = self._ranked([each for each in (*own, *self._migrants) if self._has_room(each.genotype)])
        while True:  # if there is little room, every draw may be turned away
            ranked += self._ranked(self._born(breeder.genotype() for _ in range(self._draws * width)))
            if ranked:
                break
        for _ in range(tuning.generations):
            ranked.sort(key=itemgetter(0), reverse=True)
            parents = [each.genotype for _, each in ranked[: tuning.parents]]
            ranked += self._ranked(
                self._born(breeder.mutant(breeder.pick(parents)) for _ in range(self._mutants))
            )
        ranked.sort(key=itemgetter(0), reverse=True)
        distinct = list({each.pool: each for _, each in ranked}.values())
        self._populations.append(distinct[: tuning.parents])
        # The next best are mostly the winner's twins, and so half come from further down.
        half = tuning.migrants // 2
        self._migrants = distinct[1:half] + distinct[half :: max(1, len(distinct) // half - 1)]

    def _has_room(self, genotype: Genotype) -> bool:
        first, second = genotype[:2]
        if self._spare_filters < 2 and self._new_filters(first, second) > self._spare_filters:
            return False
        channels, most = self._channels, self._room.channels
        return len(self._breeder.channels) <= most or len(channels | {first.channel, second.channel}) <= most

    def _new_filters(self, first: Signal, second: Signal) -> int:
        own, other = first[:3], second[:3]
        is_new = first.frequency > 0 and own not in self._filters
        return is_new + (second.frequency > 0 and other != own and other not in self._filters)

    def _born(self, genotypes: Iterable[Genotype]) -> list[_Individual]:
        viable = list(filter(self._has_room, genotypes))
        pools = list(map(self._breeder.pool, viable))
        totals, rows = self._batch.totals(pools), self._batch.rows
        squares = self._ridge.columns.centre(totals)
        return [
            _Individual(genotype, pool, totals[n * rows : (n + 1) * rows], squares[n])
            for n, (genotype, pool) in enumerate(zip(viable, pools, strict=True))
        ]

    def _ranked(self, individuals: Sequence[_Individual]) -> _Ranked:
        columns = array("h", b"".join([each.totals for each in individuals]))
        gains = self._ridge.gains(columns, [each.squares for each in individuals])
        price = self._tuning.filter_price
        return [
            (gain / (1 + price * self._new_filters(*each.pool[:2])), each)
            for gain, each in zip(gains, individuals, strict=True)
        ]
