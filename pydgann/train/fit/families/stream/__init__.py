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

_WITHOUT_COPIES = ", without distorted copies"


class Streaming(Family):
    name = "streaming features"

    def least_bytes(self, problem: Problem) -> int:
        return flash_bytes(Plan.smallest(problem).token(problem), problem.settings.chip)

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        plan = Plan.largest(problem, budget)
        return _readouts(problem, budget, plan) if plan else []

    def further_candidates(self, problem: Problem, budget: int, standing: Standing) -> list[Candidate]:
        """If copies clearly harmed the network, then they will have misled the features too."""
        harmed = [each for each, result in standing.results if result.description.endswith(_WITHOUT_COPIES)]
        if not harmed or not isinstance(harmed[0], _Readout):
            return []
        return _readouts(problem, budget, replace(harmed[0].plan, distortion=UNDISTORTED))


def _readouts(problem: Problem, budget: int, plan: Plan) -> list[Candidate]:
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

    def try_on(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        """Copies nearly always help. But exact sizes or times may be what tells the answers apart."""
        results = self._results(self.plan, folds, context)
        if self.plan.distortion == UNDISTORTED:
            return results
        error, rows = min(result.error for result in results), sum(len(fold.validation) for fold in folds)
        clearly_less = error - folds[0].training.task.standard_error(error, rows)
        plain = (
            self._results(replace(self.plan, distortion=UNDISTORTED), folds, context)
            if clearly_less > 0
            else []
        )
        return results + [result for result in plain if result.error < clearly_less]

    def _results(self, teaching: Plan, folds: Sequence[Fold], context: Context) -> list[Result]:
        tables = [
            Fold(
                teaching.table_with_copies(stream, fold.training, context), table_of(stream, fold.validation)
            )
            for stream, fold in zip(self.streams, folds, strict=True)
        ]
        remark, results = _WITHOUT_COPIES * (teaching.distortion == UNDISTORTED), []
        for result in self.network.try_on(tables, replace(context, stream=self.streams[0])):
            pipelines = list(map(Pipeline.fed_by, result.folds, self.streams))
            size, refit = context.flash_bytes(pipelines[0]), partial(self._refit, teaching, result.refit)
            description = f"{self.plan.room.pools} streaming features, {result.description}{remark}"
            results.append(Result(description, pipelines, size, result.error, refit, result.hinge_loss))
        return results

    def _refit(
        self, teaching: Plan, network: Refit, rows: Rows, context: Context, attempt: int
    ) -> Pipeline | None:
        """The features are evolved afresh. A second attempt would cost as much again, and fit no better."""
        if attempt:
            return None
        stream = self.plan.evolve(rows, context)
        table = teaching.table_with_copies(stream, rows, context)
        pipeline = network(table, replace(context, stream=stream), attempt)
        return pipeline and pipeline.fed_by(stream)
