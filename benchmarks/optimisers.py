"""General-purpose optimisers, set to train the same tanh networks as pydgann does."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import cma
import numpy as np
import pygad
from scipy.optimize import differential_evolution, least_squares

Cost = tuple[float, float]  # evaluations and CPU seconds
MISS = (math.inf, math.inf)


class Finished(Exception):
    """Every goal is reached, or the time is up."""


class Scorer:
    """Scores 1-hidden-1 networks on a table, and notes the cost of reaching each of the falling goals."""

    def __init__(
        self,
        inputs: Sequence[float],
        targets: Sequence[float],
        hidden: int,
        goals: Sequence[float],
        seconds: float,
    ) -> None:
        self.x, self.y, self.hidden, self.genes = np.array(inputs), np.array(targets), hidden, 3 * hidden + 1
        self._goals, self._seconds = goals, seconds
        self._reached: list[Cost] = []
        self._start, self._evaluations = time.process_time(), 0

    def note(self, evaluations: int, lowest: float) -> None:
        """Raises Finished once every goal is reached, or the time is up."""
        self._evaluations += evaluations
        spent = time.process_time() - self._start
        while len(self._reached) < len(self._goals) and lowest <= self._goals[len(self._reached)]:
            self._reached.append((self._evaluations, spent))
        if len(self._reached) == len(self._goals) or spent > self._seconds:
            raise Finished

    def losses(self, genes: Any) -> Any:
        """The mean squared error of each row of genes. A whole population is scored in one pass."""
        weights, biases, outward = (genes[:, i * self.hidden : (i + 1) * self.hidden] for i in range(3))
        values = np.tanh(weights[:, :, None] * self.x + biases[:, :, None])
        errors = (((outward[:, None, :] @ values)[:, 0] + genes[:, -1:] - self.y) ** 2).mean(axis=1)
        self.note(len(genes), errors.min())
        return errors

    def residuals(self, genes: Any) -> Any:
        """One network's error on each row."""
        weights, biases, outward = genes[:-1].reshape(3, -1)
        residuals = outward @ np.tanh(weights[:, None] * self.x + biases[:, None]) + genes[-1] - self.y
        self.note(1, residuals @ residuals / len(residuals))
        return residuals

    def costs(self, search: Callable[["Scorer", int], None], seed: int) -> list[Cost]:
        """Runs the search until it is stopped, and returns a cost for each goal."""
        with contextlib.suppress(Finished):
            search(self, seed)
        return self._reached + [MISS] * (len(self._goals) - len(self._reached))


def levenberg_marquardt(scorer: Scorer, seed: int) -> None:
    """MINPACK's, with finite differences. It starts again whenever it has converged.

    Its first weights lie within +-4, which suited it better than 0.5, 2 or 8 on both tables.
    """
    random = np.random.default_rng(seed)
    while True:
        least_squares(scorer.residuals, random.uniform(-4, 4, scorer.genes), method="lm")


def _cma(genes: int, seed: int) -> Any:
    """It starts as ours does: within +-0.5, with steps of about the same size."""
    start = np.random.default_rng(seed).uniform(-0.5, 0.5, genes)
    return cma.CMAEvolutionStrategy(start, 1.0, {"seed": seed, "verbose": -9})


def _run_cma(scorer: Scorer, seed: int) -> None:
    strategy = _cma(scorer.genes, seed)
    while True:
        population = strategy.ask()
        strategy.tell(population, scorer.losses(np.array(population)).tolist())


def _run_differential_evolution(scorer: Scorer, seed: int) -> None:
    differential_evolution(
        lambda columns: scorer.losses(columns.T),
        [(-10, 10)] * scorer.genes,
        popsize=2,
        recombination=0.9,
        maxiter=10**9,
        tol=0,
        rng=seed,
        polish=False,
        updating="deferred",
        vectorized=True,
    )


def _run_pygad(scorer: Scorer, seed: int) -> None:
    pygad.GA(
        num_generations=10**9,
        sol_per_pop=50,
        num_parents_mating=10,
        num_genes=scorer.genes,
        fitness_func=lambda ga, population, indices: -scorer.losses(population),
        fitness_batch_size=50,
        random_seed=seed,
        logger=logging.Logger("silent", logging.CRITICAL),
    ).run()


# These see only each candidate's loss.
BLACK_BOX = {
    "pycma": _run_cma,
    "SciPy's differential evolution": _run_differential_evolution,
    "PyGAD": _run_pygad,
}


class CmaController:
    """pycma by ask and tell, with a NumPy network. It starts again whenever it has converged."""

    def __init__(self, layers: tuple[int, int, int], seed: int) -> None:
        self._inputs, self._hidden, _ = layers
        self._seed = seed
        self._restart()

    def _restart(self) -> None:
        self._strategy = _cma(self._hidden * (self._inputs + 2) + 1, self._seed)
        self._seed += 10**6

    def _policy(self, genes: Any) -> Callable[[list[float]], float]:
        hidden, bias = self._hidden, float(genes[-1])
        biases, outward = genes[:hidden].copy(), genes[hidden : 2 * hidden].copy()
        weights = genes[2 * hidden : -1].reshape(hidden, -1).copy()
        return lambda state: float(outward.dot(np.tanh(weights.dot(state) + biases))) + bias

    def ask(self) -> list[Callable[[list[float]], float]]:
        self._population = self._strategy.ask()
        return list(map(self._policy, self._population))

    def tell(self, losses: list[float]) -> None:
        self._strategy.tell(self._population, losses)
        if self._strategy.stop():
            self._restart()
