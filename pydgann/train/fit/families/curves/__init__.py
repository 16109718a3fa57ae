"""Piecewise-linear curves, alone or as a sum over the columns: an additive model.

Splines first estimate each curve, with no thought of size. Polyline simplification then places the knots. Its
tolerance falls step by step, and each step is a result, until the budget is full or noise hides the gain.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from pydgann.bodies.curves import Curves
from pydgann.core.encoding import Encoding
from pydgann.pipeline import Pipeline
from pydgann.train.fit.families.curves.estimate import Estimate
from pydgann.train.fit.families.curves.inputs import encodings
from pydgann.train.fit.family import Candidate, Context, Family, Problem, Result, Standing
from pydgann.train.fit.rows import Fold, Rows, validation_error
from pydgann.train.fit.tasks import Regression


class PiecewiseLinear(Family):
    name = "piecewise linear"

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        return list(_candidates(problem, budget)) if _is_sure_to_try(problem) else []

    def further_candidates(self, problem: Problem, budget: int, standing: Standing) -> list[Candidate]:
        """A sum over many columns is slow, so it must first show that it might win."""
        if _is_sure_to_try(problem):
            return []
        return [replace(each, to_beat=standing.best.error) for each in _candidates(problem, budget)]


def _is_sure_to_try(problem: Problem) -> bool:
    is_quick = problem.features.columns <= problem.task.tuning.few_columns
    return is_quick or problem.settings.max_error is not None  # where the smallest wins, not the closest


def _candidates(problem: Problem, budget: int) -> "list[CurvesCandidate]":
    task, settings, tuning = problem.task, problem.settings, problem.task.tuning
    if not isinstance(task, Regression) or problem.scaled is None:
        return []
    if not 0 < problem.scaled.count * task.outputs <= tuning.most_curves:
        return []
    if budget < min(settings.limit, tuning.first_budget):  # a larger one has given all smaller models
        return []
    # With a largest error to meet, the user's unit is the measure of every target.
    units = task.spreads if settings.max_error is None else (1.0,) * task.outputs
    fills = settings.max_bytes is not None and settings.max_error is None
    return [
        CurvesCandidate(each, budget, units, settings.max_error, fills)
        for each in encodings(problem.features)
    ]


@dataclass(frozen=True)
class CurvesCandidate:
    encoding: Encoding
    budget: int
    units: tuple[float, ...]  # of the tolerance, for each target
    max_error: float | None
    fills: bool  # whether bytes that are left over are worth nothing
    to_beat: float | None = None  # a validation error

    def try_on(self, folds: Sequence[Fold], context: Context) -> list[Result]:
        """Splines of few knots, and then of many if that is quick or the rows are clean."""
        if not self._promises(folds, context):
            return []
        estimates = [self._estimate(fold.training, False, context) for fold in folds]
        results = list(self._results(estimates, False, folds, context))
        if estimates[0].is_quiet or len(self.encoding.features) <= estimates[0].tuning.few_columns:
            estimates = [self._estimate(fold.training, True, context) for fold in folds]
            results += self._results(estimates, True, folds, context)
        return results

    def _promises(self, folds: Sequence[Fold], context: Context) -> bool:
        """Whether curves come near the error to beat on a few rows of their own, which flatters them."""
        if self.to_beat is None:
            return True
        rows = folds[0].training
        estimate = self._estimate(rows.thinned(rows.task.tuning.screening_rows), False, context)
        pairs = zip(estimate.targets, self.units, strict=True)
        misses = [math.ldexp(target.noise, -target.quantity.shift) / unit for target, unit in pairs]
        error = math.fsum(miss * miss for miss in misses) * sum(len(fold.validation) for fold in folds)
        return estimate.is_quiet or error < estimate.tuning.screening_ratio * self.to_beat

    def _estimate(self, rows: Rows, detailed: bool, context: Context) -> Estimate:
        tuning, knots = rows.task.tuning, rows.task.tuning.spline_knots
        if detailed:
            knots = max(knots, min(tuning.detailed_knots, len(rows)) // len(self.encoding.features))
        rows = rows.thinned(tuning.spline_cells // len(self.encoding.features))
        caution = 1 if detailed else tuning.spline_caution
        if detailed and len(rows) < 2 * tuning.spline_knots:  # too few for GCV to tell, so interpolate
            caution = 0
        return Estimate.of(rows, self.encoding, knots, caution, context.checkpoint)

    def _results(
        self, estimates: Sequence[Estimate], detailed: bool, folds: Sequence[Fold], context: Context
    ) -> Iterator[Result]:
        def result(tolerance: float, first: Pipeline, size: int, aims: bool = False) -> Result:
            pipelines = [first, *(self._model(each, tolerance) or first for each in estimates[1:])]
            return Result(
                f"{first.body.shape}{' on logarithms' * self.encoding.logarithmic}",
                pipelines,
                size,
                validation_error(pipelines, folds),
                partial(self._refit, detailed, tolerance, aims),
                0,
                nonlinear=self.encoding.logarithmic
                or (isinstance(first.body, Curves) and first.body.knots > 0),
            )

        estimate, rows = estimates[0], folds[0].training
        if aimed := self._aimed(estimate, rows):
            yield result(*aimed, context.flash_bytes(aimed[1]), aims=True)
        for (tolerance, model, size), finer in pairwise(self._ladder(estimate, context)):
            if model and model.encoding.features and size < finer[2]:
                yield result(tolerance, model, int(size))

    def _ladder(self, estimate: Estimate, context: Context) -> Iterator[tuple[float, Pipeline | None, float]]:
        """Tolerances that halve, each with its model and that one's size. The last rung is empty."""
        tolerance, least = self._tolerances(estimate)
        while tolerance > least:
            context.checkpoint()
            tolerance /= 2
            model, size = self._sized(estimate, tolerance, context)
            if size > self.budget:
                if filled := self._filled(estimate, tolerance, 2 * tolerance, context):
                    yield *filled, context.flash_bytes(filled[1])
                break
            yield tolerance, model, size
        yield 0, None, math.inf

    def _tolerances(self, estimate: Estimate) -> tuple[float, float]:
        """One within which a curve may be flat, and one that noise or the answer's last bit would hide."""
        tuning, widest, finest = estimate.tuning, 0.0, math.inf
        for target, unit in zip(estimate.targets, self.units, strict=True):
            step = math.ldexp(1, -target.quantity.shift) / unit
            height = max((max(line.heights) - min(line.heights) for line in target.polylines), default=0)
            widest = max(widest, height * step / 2)
            finest = min(finest, max(tuning.noise_share * target.noise, tuning.least_tolerance) * step)
        return widest, finest

    def _model(self, estimate: Estimate, tolerance: float) -> Pipeline | None:
        return estimate.pipeline([tolerance * unit for unit in self.units])

    def _sized(self, estimate: Estimate, tolerance: float, context: Context) -> tuple[Pipeline | None, float]:
        model = self._model(estimate, tolerance)
        return model, context.flash_bytes(model) if model else math.inf

    def _bisect(
        self, estimate: Estimate, good: float, bad: float, passes: Callable[[Pipeline], bool]
    ) -> tuple[float, Pipeline] | None:
        """The tolerance nearest to `bad` whose model passes, and that model, if one is found."""
        found = None
        while max(good / bad, bad / good) > estimate.tuning.tolerance_precision:
            middle = math.sqrt(good) * math.sqrt(bad)
            if (model := self._model(estimate, middle)) and passes(model):
                good, found = middle, (middle, model)
            else:
                bad = middle
        return found

    def _filled(
        self, estimate: Estimate, low: float, high: float, context: Context
    ) -> tuple[float, Pipeline] | None:
        """The closest model that the budget holds."""
        return self._bisect(estimate, high, low, lambda model: context.flash_bytes(model) <= self.budget)

    def _aimed(self, estimate: Estimate, rows: Rows) -> tuple[float, Pipeline] | None:
        """The loosest model that keeps these rows within the largest error, if that was asked for."""
        allowed, (widest, finest) = self.max_error, self._tolerances(estimate)
        if allowed is None or not widest:
            return None
        loosest = 2 * max(finest, min(allowed, widest))
        return self._bisect(estimate, finest, loosest, lambda model: rows.largest_error(model) <= allowed)

    def _refit(
        self, detailed: bool, tolerance: float, aims: bool, rows: Rows, context: Context, attempt: int
    ) -> Pipeline | None:
        if attempt:  # nothing is random, so another would give the same
            return None
        estimate = self._estimate(rows, detailed, context)
        if aims:
            found = self._aimed(estimate, rows)
            return found[1] if found else None
        # Held-out rows lie in gaps that all rows close, so they hide what a closer model would gain.
        widest, finest = self._tolerances(estimate)
        if detailed and self.fills:
            tolerance = min(tolerance, finest)
        model, size = self._sized(estimate, tolerance, context)
        if size <= self.budget:
            return model
        found = self._filled(estimate, tolerance, max(widest, tolerance), context)
        return found[1] if found else None
