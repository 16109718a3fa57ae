"""General-purpose optimisers, set to train the same tanh networks as the aggregation GA does."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import cma
import numpy as np
import pygad
from scipy.optimize import differential_evolution

Losses = Callable[[Any], Any]  # from a row of genes for each candidate to their losses
Peer = Callable[[Losses, int, int], None]  # given the number of genes and a seed, it runs until stopped


class Finished(Exception):
    """Every goal is reached, or the time is up."""


def _cma(genes: int, seed: int) -> Any:
    """It starts as ours does: within +-0.5, with steps of about the same size."""
    start = np.random.default_rng(seed).uniform(-0.5, 0.5, genes)
    return cma.CMAEvolutionStrategy(start, 1.0, {"seed": seed, "verbose": -9})


def _run_cma(losses: Losses, genes: int, seed: int) -> None:
    strategy = _cma(genes, seed)
    while True:
        population = strategy.ask()
        strategy.tell(population, losses(np.array(population)).tolist())


def _run_differential_evolution(losses: Losses, genes: int, seed: int) -> None:
    differential_evolution(
        lambda columns: losses(columns.T),
        [(-10, 10)] * genes,
        popsize=2,
        recombination=0.9,
        maxiter=10**9,
        tol=0,
        rng=seed,
        polish=False,
        updating="deferred",
        vectorized=True,
    )


def _run_pygad(losses: Losses, genes: int, seed: int) -> None:
    pygad.GA(
        num_generations=10**9,
        sol_per_pop=50,
        num_parents_mating=10,
        num_genes=genes,
        fitness_func=lambda ga, population, indices: -losses(population),
        fitness_batch_size=50,
        random_seed=seed,
        logger=logging.Logger("silent", logging.CRITICAL),
    ).run()


ON_TABLES: dict[str, Peer] = {
    "pycma": _run_cma,
    "SciPy's differential evolution": _run_differential_evolution,
    "PyGAD": _run_pygad,
}


def costs(
    peer: Peer,
    inputs: Sequence[float],
    targets: Sequence[float],
    hidden: int,
    seed: int,
    goals: Sequence[float],
    seconds: float,
) -> list[tuple[float, float]]:
    """The evaluations and CPU seconds to each falling goal. A whole population is scored in one pass."""
    x, y = np.array(inputs), np.array(targets)
    reached: list[tuple[float, float]] = []
    start, evaluations = time.process_time(), 0

    def losses(genes: Any) -> Any:
        nonlocal evaluations
        weights, biases, outward = (genes[:, i * hidden : (i + 1) * hidden] for i in range(3))
        values = np.tanh(weights[:, :, None] * x + biases[:, :, None])
        errors = (((outward[:, None, :] @ values)[:, 0] + genes[:, -1:] - y) ** 2).mean(axis=1)
        evaluations += len(genes)
        spent, lowest = time.process_time() - start, errors.min()
        reached.extend([(evaluations, spent) for goal in goals[len(reached) :] if lowest <= goal])
        if len(reached) == len(goals) or spent > seconds:
            raise Finished
        return errors

    with contextlib.suppress(Finished):
        peer(losses, 3 * hidden + 1, seed)
    return reached + [(math.inf, math.inf)] * (len(goals) - len(reached))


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
