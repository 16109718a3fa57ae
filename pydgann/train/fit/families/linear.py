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
        """Dense and sparse on the first basis, and only sparse on a second."""
        first, *second = (Planner(problem, basis).linear(budget) for basis in _bases(problem))
        return list(map(NetworkCandidate, first + [recipe for each in second for recipe in each[-1:]]))


def _bases(problem: Problem) -> list[Basis]:
    bases = [problem.scaled] if problem.scaled else []
    return [*bases, problem.binary] if binary_features_differ(problem) else bases


def binary_features_differ(problem: Problem) -> bool:
    """Whether they say much that the scaled features do not. For categories, the two are the same."""
    surplus = problem.task.tuning.binary_surplus
    return problem.scaled is None or problem.binary.count > surplus * problem.scaled.count


def binary_features_promise(problem: Problem, budget: int, standing: Standing) -> bool:
    """Whether hidden units on them might win, judging by the last linear candidate. They are slow to try."""
    tuning, tried = problem.task.tuning, standing.by_family.get(Linear.name)
    error = min(result.error for result in tried[-1]) if tried else 0
    came_near = error < tuning.promising_ratio * standing.best.error
    return came_near or budget < tuning.cheap_budget or problem.scaled is None
