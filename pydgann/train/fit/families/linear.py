"""Linear models. On binary features, such a model is a sum of step functions, one for each column."""

from pydgann.train.fit.basis import Basis
from pydgann.train.fit.families.network.candidate import NetworkCandidate
from pydgann.train.fit.families.network.planning import Planner
from pydgann.train.fit.family import Candidate, Family, Problem, Standing


class Linear(Family):
    name = "linear"

    def least_bytes(self, problem: Problem) -> int:
        return min(Planner(problem, basis).least_bytes(hidden=0) for basis in _bases(problem))

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        """Dense and sparse on the first basis, and only sparse on the others."""
        first, *others = (Planner(problem, basis).linear(budget) for basis in _bases(problem))
        return list(map(NetworkCandidate, first + [recipe for each in others for recipe in each[-1:]]))


def _bases(problem: Problem) -> list[Basis]:
    binary = problem.binary if binary_features_differ(problem) else None
    return [basis for basis in (problem.scaled, problem.logarithmic, binary) if basis]


def linear_error(standing: Standing, basis: Basis | None) -> float | None:
    """The least error of a linear model on this basis, if one was tried."""
    errors = (
        result.error
        for candidate, result in standing.results
        if isinstance(candidate, NetworkCandidate)
        and candidate.recipe.basis is basis
        and not candidate.recipe.hidden
    )
    return min(errors, default=None)


def binary_features_differ(problem: Problem) -> bool:
    """Whether they say much that the scaled features do not. For categories, the two are the same."""
    surplus = problem.task.tuning.binary_surplus
    return problem.scaled is None or problem.binary.count > surplus * problem.scaled.count


def binary_features_promise(problem: Problem, budget: int, standing: Standing) -> bool:
    """Whether hidden units on them might win, judging by a linear model. They are slow to try."""
    tuning = problem.task.tuning
    error = linear_error(standing, problem.binary) or linear_error(standing, problem.scaled) or 0
    came_near = error < tuning.promising_ratio * standing.best.error
    return came_near or budget < tuning.cheap_budget or problem.scaled is None
