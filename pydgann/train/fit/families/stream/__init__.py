"""Models of recordings: a stream of evolved features, and a linear network that reads their totals.

Each fold evolves features of its own, so a held-out recording has had no say in them. Distorted copies are
made within a fold, of its training recordings alone. Hidden units would add nothing to the features' ramps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydgann.core.stream import UNDISTORTED, Stream
from pydgann.export.c.forms import flash_bytes, stream_bytes
from pydgann.pipeline import Pipeline
from pydgann.train.fit.families.network.candidate import NetworkCandidate
from pydgann.train.fit.families.network.planning import Planner
from pydgann.train.fit.families.stream.plan import Plan, basis_for, table_of
from pydgann.train.fit.family import Candidate, Context, Family, Problem, Refit, Result, Standing
from pydgann.train.fit.rows import Fold, Rows


class Streaming(Family):
    name = "streaming features"

    def least_bytes(self, problem: Problem) -> int:
        return flash_bytes(Plan.smallest(problem).token(problem), problem.settings.chip)

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        """Features that were evolved with copies, and a network that learns with and without them."""
        plan = Plan.largest(problem, budget)
        found = _readouts(problem, budget, plan) if plan else []
        return [*(replace(each, has_copies=False) for each in found), *found]

    def further_candidates(self, problem: Problem, budget: int, standing: Standing) -> list[Candidate]:
        """If copies clearly did harm, then exact sizes or times are what tell the answers apart."""
        readouts = [(each, result.error) for each, result in standing.results if isinstance(each, _Readout)]
        plain, copied = (
            [error for each, error in readouts if each.has_copies == has] for has in (False, True)
        )
        if not plain or not copied:
            return []
        if min(plain) >= min(copied) - problem.task.standard_error(
            min(copied), problem.experiment.validation_rows
        ):
            return []
        plan = replace(readouts[0][0].plan, distortion=UNDISTORTED)
        return [replace(each, has_copies=False) for each in _readouts(problem, budget, plan)]


def _readouts(problem: Problem, budget: int, plan: Plan) -> list["_Readout"]:
    folds = problem.experiment.folds
    streams = problem.run([partial(plan.evolve, fold.training) for fold in folds])
    left = budget - stream_bytes(streams[0], problem.settings.chip)
    dense = Planner(problem, basis_for(streams[0], folds[0].training)).linear(left)[:1]
    return [_Readout(plan, NetworkCandidate(replace(recipe, budget=budget)), streams) for recipe in dense]


@dataclass(frozen=True)
class _Readout:
    """A network on each fold's own features."""

    plan: Plan
    network: NetworkCandidate
    streams: Sequence[Stream]
    has_copies: bool = True

    def try_on(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        tables = [
            Fold(self._table(stream, fold.training, context), table_of(stream, fold.validation))
            for stream, fold in zip(self.streams, folds, strict=True)
        ]
        features = f"{self.plan.room.pools} streaming features{' and distorted copies' * self.has_copies}"
        results = []
        for result in self.network.try_on(tables, replace(context, stream=self.streams[0])):
            pipelines = list(map(Pipeline.fed_by, result.folds, self.streams))
            size, refit = context.flash_bytes(pipelines[0]), partial(self._refit, result.refit)
            description = f"{features}, {result.description}"
            results.append(Result(description, pipelines, size, result.error, refit, result.hinge_loss))
        return results

    def _table(self, stream: Stream, rows: Rows, context: Context) -> Rows:
        return (
            self.plan.table_with_copies(stream, rows, context) if self.has_copies else table_of(stream, rows)
        )

    def _refit(self, network: Refit, rows: Rows, context: Context, attempt: int) -> Pipeline | None:
        """The features are evolved afresh. A second attempt would cost as much again, and fit no better."""
        if attempt:
            return None
        stream = self.plan.evolve(rows, context)
        pipeline = network(self._table(stream, rows, context), replace(context, stream=stream), attempt)
        return pipeline and pipeline.fed_by(stream)
