"""Networks with one hidden layer of ReLU units."""

from pydgann.train.fit.families.linear import binary_features_differ, binary_features_promise, linear_error
from pydgann.train.fit.families.network.candidate import NetworkCandidate
from pydgann.train.fit.families.network.planning import Planner
from pydgann.train.fit.family import Candidate, Family, Problem, Standing


class Relu(Family):
    name = "ReLU"

    def first_candidates(self, problem: Problem, budget: int) -> list[Candidate]:
        """Dense and sparse, on the scaled features."""
        recipes = Planner(problem, problem.scaled).relu(budget) if problem.scaled else []
        return list(map(NetworkCandidate, recipes * problem.settings.restarts))

    def further_candidates(self, problem: Problem, budget: int, standing: Standing) -> list[Candidate]:
        """On other features, where a linear model did well on those, and one at twice the budget."""
        tuning, settings = problem.task.tuning, problem.settings
        found: list[Candidate] = []
        logarithmic, plain = (
            linear_error(standing, basis) for basis in (problem.logarithmic, problem.scaled)
        )
        if problem.logarithmic and (logarithmic or 0) <= tuning.logarithm_ratio * (plain or 0):
            found += map(NetworkCandidate, Planner(problem, problem.logarithmic).relu(budget))
        if (
            problem.scaled
            and binary_features_differ(problem)
            and problem.binary.count <= tuning.most_binary_for_relu
            and binary_features_promise(problem, budget, standing)
        ):
            found += map(NetworkCandidate, Planner(problem, problem.binary).relu(budget)[-1:])
        binds = budget == settings.max_bytes and standing.best.flash_bytes > tuning.binding_share * budget
        if binds and settings.effort > 1 and budget < tuning.outlook_budget:
            found += self.first_candidates(problem, 2 * budget)[:1]  # to report what that would buy
        return found
