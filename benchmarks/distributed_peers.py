"""What benchmarks/distributed.py compares with: backpropagation, and OR-Tools CP-SAT."""

import time

import numpy as np
from ortools.sat.python import cp_model

from pydgann.core.distributed import BitTable

RATES = (0.1, 0.3, 1.0)
MOMENTUM = 0.9
WEIGHT_LIMIT = 8


def _backpropagate(table: BitTable, hidden: int, rate: float, trials: int, epochs: int) -> float:
    """Trains all the trials at once, and returns the share that got every sign right at some epoch."""
    cells = 2.0 * np.frombuffer(table.cells, np.uint8).reshape(table.rows, table.width) - 1
    inputs = np.broadcast_to(
        np.c_[cells[:, : table.inputs], np.ones(table.rows)], (trials, table.rows, table.inputs + 1)
    )
    wanted, chance = cells[:, table.inputs :], np.random.default_rng(0)
    shapes = [(table.inputs + 1, hidden), (hidden, table.outputs), (table.inputs + 1, table.outputs)]
    weights = first, second, direct = [chance.uniform(-1, 1, (trials, *shape)) for shape in shapes]
    velocities, solved = [np.zeros_like(layer) for layer in weights], np.zeros(trials, bool)
    for _ in range(epochs):
        values = np.tanh(inputs @ first)
        outputs = np.tanh(values @ second + inputs @ direct)
        solved |= (outputs * wanted > 0).all(axis=(1, 2))
        errors = (outputs - wanted) / table.rows  # the gradient of the cross-entropy
        gradients = [
            inputs.mT @ (errors @ second.mT * (1 - values**2)),
            values.mT @ errors,
            inputs.mT @ errors,
        ]
        for layer, velocity, gradient in zip(weights, velocities, gradients, strict=True):
            velocity *= MOMENTUM
            velocity -= rate * gradient
            layer += velocity
    return float(solved.mean())


def backpropagation_success(table: BitTable, hidden: int, trials: int, epochs: int) -> float:
    """At the best of three rates. Units are tanh, and outputs read the inputs too, as the GA's may."""
    return max(_backpropagate(table, hidden, rate, trials, epochs) for rate in RATES)


def cp_sat(table: BitTable, hidden: int, seed: int, seconds: float) -> tuple[bool, float]:
    """Whether one worker finds the same kind of network, and its CPU time, without building the model."""
    model, units = cp_model.CpModel(), hidden + table.outputs

    def integer(limit: int) -> cp_model.IntVar:
        return model.new_int_var(-limit, limit, "")

    weights = [[integer(WEIGHT_LIMIT) for _ in range(table.inputs + min(u, hidden))] for u in range(units)]
    biases = [integer(WEIGHT_LIMIT * len(own)) for own in weights]
    for row in map(table.row, range(table.rows)):
        states = [model.new_bool_var("") for _ in range(hidden)] + list(
            map(model.new_constant, row[table.inputs :])
        )
        for own, bias, is_on in zip(weights, biases, states, strict=True):
            terms = [weight for weight, bit in zip(own, row[: table.inputs], strict=False) if bit]
            for weight, source in zip(own[table.inputs :], states, strict=False):
                terms.append(integer(WEIGHT_LIMIT))
                model.add(terms[-1] == weight).only_enforce_if(source)
                model.add(terms[-1] == 0).only_enforce_if(~source)
            model.add(sum(terms) + bias >= 0).only_enforce_if(is_on)
            model.add(sum(terms) + bias < 0).only_enforce_if(~is_on)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
    solver.parameters.max_time_in_seconds = seconds
    started = time.process_time()
    return solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE), time.process_time() - started
