"""Models of recordings: a stream of evolved features, and a network that reads their totals.

Each fold evolves features of its own, so a held-out recording has had no say in them. Distorted copies are
made within a fold, of its training recordings alone.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from statistics import median_low

from pydgann.core import MAX_SEED
from pydgann.core.columns import MAX_ROWS
from pydgann.core.encoding import Encoding, Feature, InputType, Missing
from pydgann.core.network import HIDDEN_LIMIT, ONE
from pydgann.core.stream import Batch, Distortion, Pool, Recordings, Signal, Stream
from pydgann.data.sampling import spread
from pydgann.export.c.forms import flash_bytes, ram_bytes, stream_bytes
from pydgann.pipeline import Pipeline
from pydgann.train.fit.basis import Basis
from pydgann.train.fit.families.network.candidate import NetworkCandidate
from pydgann.train.fit.families.network.planning import Planner
from pydgann.train.fit.families.stream.channels import blank_stream
from pydgann.train.fit.families.stream.evolution import Evolution, Room
from pydgann.train.fit.families.stream.ridge import Ridge
from pydgann.train.fit.family import Candidate, Context, Family, Problem, Refit, Result
from pydgann.train.fit.rows import Fold, Rows

_LANES = 16  # recordings in a vector
_FEWEST_ROWS = 64
_PROFILED_ROWS = 100
_STACK_SPREAD = 8  # the trained network's loop may need this much more than the token's


class Streaming(Family):
    name = "streaming features"

    def least_bytes(self, problem: Problem) -> int:
        return flash_bytes(_Plan.of(problem, 1).token(problem), problem.settings.chip)

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        """As many features as a linear network leaves room for. Hidden units would add nothing to their ramps."""
        if (plan := _largest_plan(problem, budget)) is None:
            return []
        folds = problem.experiment.folds
        streams, tables = zip(*problem.run([partial(plan.fold, fold) for fold in folds]), strict=True)
        left = budget - stream_bytes(streams[0], problem.settings.chip)
        planner = Planner(problem, _basis_for(tables[0].training))
        networks = (NetworkCandidate(replace(recipe, budget=budget)) for recipe in planner.linear(left)[:1])
        return [_Readout(plan, network, streams, tables) for network in networks]


@dataclass(frozen=True)
class _Plan:
    blank: Stream
    room: Room

    @classmethod
    def of(cls, problem: Problem, pools: int, blank: Stream | None = None) -> "_Plan":
        recordings = problem.experiment.all_rows.recordings
        assert recordings is not None
        blank = blank or blank_stream(problem.experiment.dataset, recordings)
        filters = min(pools, round(problem.task.tuning.filter_share * math.sqrt(pools)))
        channels = min(len(blank.channels.features), pools + 1, math.isqrt(4 * pools) + 1)
        return cls(blank, Room(pools, filters, channels))

    def token(self, problem: Problem) -> Pipeline:
        """A made-up model that takes all of the room, to be sized."""
        pools, filters, channels = self.room
        last = len(self.blank.channels.features) - 1
        used = cycle(range(last, last - channels, -1))
        signals = cycle([Signal(next(used), n + 1) for n in range(filters)])
        made_up = [Pool(next(signals), Signal(next(used)), False, False, 1, 0, 1) for _ in range(pools)]
        network = Planner(problem, _basis(pools, 0, 0)).token(pools, 0, problem.task.tuning.bits_on_streams)
        return replace(network, stream=self.blank.with_pools(made_up))

    def fold(self, fold: Fold, context: Context) -> tuple[Stream, Fold]:
        stream, training = self.evolved(fold.training, context)
        return stream, Fold(training, _table(stream, fold.validation))

    def evolved(self, rows: Rows, context: Context) -> tuple[Stream, Rows]:
        """Features for these recordings, and a table of their totals that includes distorted copies."""
        tuning, blank, task = rows.task.tuning, self.blank, rows.task
        distortion = Distortion(*tuning.distortion)

        # A copy of each at least, and more if they are few and short.
        most = tuning.feature_rows
        wanted = max(2 * min(len(rows), most), min(most, tuning.feature_cells // blank.length))
        wanted = min(wanted, max(_FEWEST_ROWS, tuning.most_feature_cells // blank.length))
        count = min(_LANES * math.ceil(context.pace * wanted / _LANES), MAX_ROWS)
        some, seeds = _with_copies(rows, count, context.seed)
        recordings = _recordings(some)
        inputs = blank.inputs(recordings.samples, rows.backend)
        batch = Batch(blank, inputs, recordings, rows.backend, seeds, distortion)
        spread_of_total = median_low(batch.lengths) * blank.ceiling / 4
        penalty = tuning.feature_penalty * self.room.pools * spread_of_total * spread_of_total
        ridge = Ridge(task.least_squares_targets(some.truth), penalty, rows.backend)
        stream = blank.with_pools(Evolution(blank, batch, ridge, self.room, tuning, context).run())

        some, seeds = _with_copies(rows, max(len(rows), len(some)), ~context.seed)  # the features have met none
        return stream, _table(stream, some, seeds, distortion)


def _basis(count: int, scale: int, centre: int) -> Basis:
    """The network reads the totals as they are, so all share one scale."""
    raw = Encoding(InputType.INT16, tuple(map(Feature, range(count))), missing=Missing.NEVER)
    scaled = replace(raw, features=tuple(Feature(column, scale, centre) for column in range(count)))
    return Basis(scaled, raw, math.ldexp(1, scale), (centre,) * count)


def _basis_for(table: Rows) -> Basis:
    totals = table.thinned(_PROFILED_ROWS).readings
    columns = [sorted(totals.column(index)) for index in range(totals.columns)]
    width = median_low(column[-1] - column[0] for column in columns)
    scale = min(
        math.frexp(ONE / (width or 1) * math.sqrt(0.5))[1],
        (HIDDEN_LIMIT // (max(totals.words) or 1)).bit_length() - 1,
    )
    middle = median_low(column[len(column) // 2] for column in columns)
    return _basis(totals.columns, scale, round(math.ldexp(middle, scale)))


def _largest_plan(problem: Problem, budget: int) -> _Plan | None:
    settings, blank = problem.settings, _Plan.of(problem, 1).blank

    def is_too_large(pools: int) -> bool:
        token = _Plan.of(problem, pools, blank).token(problem)
        return flash_bytes(token, settings.chip) > budget or (
            settings.max_ram is not None
            and ram_bytes(problem.experiment.dataset.schema, token, settings.chip) + _STACK_SPREAD
            > settings.max_ram
        )

    pools = bisect(range(1, problem.task.tuning.most_features + 1), False, key=is_too_large)
    return _Plan.of(problem, pools, blank) if pools else None


def _recordings(rows: Rows) -> Recordings:
    assert rows.recordings is not None
    return rows.recordings


def _with_copies(rows: Rows, count: int, seed: int) -> tuple[Rows, list[int]]:
    """That many, each with the seed of its distortion. At most half are left as they are."""
    picks = spread(count, len(rows))
    has_copies = count >= 2 * len(rows)
    is_plain = (
        at == 0 or picks[at - 1] != row if has_copies else at % 2 == 0 for at, row in enumerate(picks)
    )
    seeds = [0 if plain else (seed + at * 0x632BE5AB & MAX_SEED) | 1 for at, plain in enumerate(is_plain)]
    lengths = _recordings(rows).lengths  # the core skips the recordings at the end that have finished
    drawn = sorted(zip(picks, seeds, strict=True), key=lambda each: -lengths[each[0]])
    return rows.select([row for row, _ in drawn]), [own for _, own in drawn]


def _table(stream: Stream, rows: Rows, *distorted: "Sequence[int] | Distortion") -> Rows:
    totals = stream.totals(_recordings(rows), rows.backend, *distorted)  # type: ignore[arg-type]
    return replace(rows, readings=totals, recordings=None)


@dataclass(frozen=True)
class _Readout:
    """A network on each fold's own features."""

    plan: _Plan
    network: NetworkCandidate
    streams: Sequence[Stream]
    tables: Sequence[Fold]

    def try_on(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        results = []
        for result in self.network.try_on(self.tables, replace(context, stream=self.streams[0])):
            pipelines = list(map(Pipeline.fed_by, result.folds, self.streams))
            results.append(
                replace(
                    result,
                    description=f"{self.plan.room.pools} streaming features, {result.description}",
                    folds=pipelines,
                    flash_bytes=context.flash_bytes(pipelines[0]),
                    refit=partial(_refit, self.plan, result.refit),
                )
            )
        return results


def _refit(plan: _Plan, network: Refit, rows: Rows, context: Context, attempt: int) -> Pipeline | None:
    """The features are evolved afresh. A second attempt would cost as much again, and fit no better."""
    if attempt:
        return None
    stream, table = plan.evolved(rows, context)
    pipeline = network(table, replace(context, stream=stream), attempt)
    return pipeline and pipeline.fed_by(stream)
