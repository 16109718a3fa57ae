"""AggregationGA's trainers, each beside the peers that see what it sees, and beside its paper's claims.

python benchmarks/aggregation.py [claims|descent|black-box|control|twin ...] [--seeds N] [--first-seed N]

Every figure is a median over seeds, which are fresh unless --first-seed is given.
"""

import argparse
import os
import random
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean, median

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would add to the peers' CPU time
sys.path.append(str(Path(__file__).parent.parent / "examples"))

import numpy as np
import optimisers
import systems
from optimisers import MISS, Cost, Scorer
from printing import print_table

from pydgann import AggregationGA, Model, PaperRules

Function = Callable[[float], float]

HELD_OUT = [(2 * i + 1) / 1000 - 1 for i in range(1000)]
GOALS = (1e-2, 1e-3, 1e-4)
SECONDS = 4.0  # of CPU, after which a search has missed its goals
BLACK_BOX_SEEDS = 5
TABLE_EVALUATIONS = 25_000  # for the claims, where the paper's rules do not set the number
CONTROL_EVALUATIONS = 5_000
# The function, its training inputs for a seed, the hidden units, and the paper's number of steps.
EXAMPLES: dict[str, tuple[Function, Callable[[int], list[float]], int, int]] = {
    "Sine": (systems.sine, lambda seed: systems.even_inputs(), 10, 150),
    "Plant": (systems.plant_gain, systems.random_inputs, 30, 100),
}
# The simulation, the layers, and the loss that counts as solved.
CONTROL_TASKS: dict[str, tuple[Callable[[systems.Policy], float], tuple[int, int, int], float]] = {
    "Two poles (tuned on)": (systems.two_poles, (6, 4, 1), 0),
    "Pendulum (not tuned on)": (systems.pendulum, (3, 4, 1), 0.25),
}


def train(ga: AggregationGA, function: Function, inputs: list[float], budget: int | None = None) -> Model:
    return ga.fit(systems.rows(inputs), list(map(function, inputs)), max_evaluations=budget)


def held_out_error(model: Model, function: Function) -> float:
    answers = model.predict(systems.rows(HELD_OUT))
    return fmean((answer - function(p)) ** 2 for answer, p in zip(answers, HELD_OUT, strict=True))


def largest_weight(model: Model) -> float:
    return max(abs(weight) / 2**unit.shift for unit in model.network.units for weight in unit.weights)


def rivals(example: str, activation: str, seed: int) -> list[float]:
    """The GAs' held-out errors at equal evaluations, then that number and the paper's largest weight."""
    function, inputs, hidden, steps = EXAMPLES[example]
    paper = AggregationGA((1, hidden, 1), activation, rules=PaperRules(steps=steps), seed=seed)
    models = [train(paper, function, inputs(seed))]
    # One step with many generations is a plain GA in a box. A generation scores about seven members.
    plain = [PaperRules(steps=1, generations=paper.evaluations // 7, range=box) for box in (5, 10, 32)]
    for rules in plain:
        ga = AggregationGA((1, hidden, 1), activation, rules=rules, seed=seed)
        models.append(train(ga, function, inputs(seed), paper.evaluations))
    return [*(held_out_error(m, function) for m in models), paper.evaluations, largest_weight(models[0])]


def descent_error(example: str, activation: str, seed: int) -> float:
    function, inputs, hidden, _ = EXAMPLES[example]
    ga = AggregationGA((1, hidden, 1), activation, seed=seed)
    return held_out_error(train(ga, function, inputs(seed), TABLE_EVALUATIONS), function)


def claims(seeds: range) -> None:
    rows = []
    for activation in ("tanh", "hard"):
        for example in EXAMPLES:
            *errors, spent, weights = zip(*(rivals(example, activation, seed) for seed in seeds), strict=True)
            cells = [f"{median(column):.2g}" for column in errors]
            rows.append([f"{example}, {activation}", *cells, f"{median(spent):,.0f}", f"{max(weights):.0f}"])
    boxes = [f"Plain GA in ±{box}" for box in (5, 10, 32)]
    print_table(["Held-out MSE", "Paper rules", *boxes, "Evaluations", "Largest weight"], rows)

    rows = []
    for example in EXAMPLES:
        errors = ([descent_error(example, kind, seed) for seed in seeds] for kind in ("tanh", "hard"))
        rows.append([example, *(f"{median(column):.2g}" for column in errors)])
    print_table(["Held-out MSE, by coordinate descent", "tanh", "hard"], rows)

    cuts, rows = (200, 300, 400), []
    for name, rules in (("Paper rules", PaperRules(steps=100)), ("Coordinate descent", "fast")):
        row = [name]
        for cut in cuts:
            runs = (AggregationGA((1, 30, 1), rules=rules, seed=seed) for seed in seeds)
            models = (train(ga, systems.plant_gain, systems.slow_wave(cut), TABLE_EVALUATIONS) for ga in runs)
            row.append(f"{median(held_out_error(model, systems.plant_gain) for model in models):.2g}")
        rows.append(row)
    print_table(["Held-out MSE on the plant", *(f"{cut} samples" for cut in cuts)], rows)


def descent_costs(inputs: list[float], targets: list[float], hidden: int, seed: int) -> list[Cost]:
    """A run for each goal, timed from the lists of numbers to the finished model."""
    costs = []
    for goal in GOALS:
        start = time.process_time()
        ga = AggregationGA((1, hidden, 1), seed=seed)
        ga.fit(systems.rows(inputs), targets, target_loss=goal, max_evaluations=1_000_000)
        reached = ga.loss is not None and ga.loss <= goal
        costs.append((ga.evaluations, time.process_time() - start) if reached else MISS)
    return costs


def evolution_strategy(scorer: Scorer, seed: int) -> None:
    ga, X = AggregationGA((1, scorer.hidden, 1), seed=seed), scorer.x[:, None]
    while True:
        answers = np.array([candidate.predict(X) for candidate in ga.ask()])
        losses = ((answers - scorer.y) ** 2).mean(axis=1)
        scorer.note(len(losses), losses.min())
        ga.tell(losses.tolist())


def table_of(example: str, seed: int) -> tuple[list[float], list[float], int]:
    function, inputs, hidden, _ = EXAMPLES[example]
    return inputs(seed), list(map(function, inputs(seed))), hidden


def search_costs(search: Callable[[Scorer, int], None], example: str, seeds: range) -> list[list[Cost]]:
    return [Scorer(*table_of(example, seed), GOALS, SECONDS).costs(search, seed) for seed in seeds]


def middle(costs: Iterable[Cost]) -> Cost:
    evaluations, seconds = zip(*costs, strict=True)
    return median(evaluations), median(seconds)


def cost_cell(cost: Cost, ours: Cost) -> str:
    if cost == MISS:
        return f"missed in {SECONDS:g} s"
    ratio = "" if cost is ours or ours == MISS else f" ({cost[1] / ours[1]:,.1f}x)"
    return f"{cost[0]:,.0f}, {cost[1] * 1e3:,.1f} ms{ratio}"


def print_costs(example: str, runs: dict[str, list[list[Cost]]]) -> None:
    """`runs` holds each contestant's costs by seed and goal. Ours comes first."""
    medians = {name: list(map(middle, zip(*costs, strict=True))) for name, costs in runs.items()}
    ours = next(iter(medians.values()))
    rows = ([name, *map(cost_cell, costs, ours)] for name, costs in medians.items())
    print_table([f"{example}: evaluations, CPU (times ours)", *(f"MSE {goal:.0e}" for goal in GOALS)], rows)


def descent(seeds: range) -> None:
    """Both sides see each row's error, and take finite differences."""
    for example in EXAMPLES:
        ours = [descent_costs(*table_of(example, seed), seed) for seed in seeds]
        theirs = search_costs(optimisers.levenberg_marquardt, example, seeds)
        print_costs(example, {"Coordinate descent": ours, "SciPy's Levenberg-Marquardt": theirs})


def black_box(seeds: range) -> None:
    """Every side sees only each candidate's loss."""
    searches, seeds = {"Ask and tell": evolution_strategy, **optimisers.BLACK_BOX}, seeds[:BLACK_BOX_SEEDS]
    print_costs("Sine", {name: search_costs(search, "Sine", seeds) for name, search in searches.items()})


class OurController:
    def __init__(self, layers: tuple[int, int, int], seed: int) -> None:
        self._ga = AggregationGA(layers, seed=seed)
        self.tell = self._ga.tell

    def ask(self) -> list[systems.Policy]:
        return [candidate.predict for candidate in self._ga.ask()]


def solve(kind: type[OurController | optimisers.CmaController], task: str, seed: int) -> list[float]:
    """Whether the task was solved, the evaluations, the CPU seconds, and those outside the simulation."""
    simulate, layers, goal = CONTROL_TASKS[task]
    start, evaluations, simulating, solved = time.process_time(), 0, 0.0, False
    trainer = kind(layers, seed)
    while not solved and evaluations < CONTROL_EVALUATIONS:
        policies, asked = trainer.ask(), time.process_time()
        losses = list(map(simulate, policies))
        simulating += time.process_time() - asked
        trainer.tell(losses)
        evaluations, solved = evaluations + len(losses), min(losses) <= goal
    seconds = time.process_time() - start
    return [solved, evaluations, seconds, seconds - simulating]


def control(seeds: range) -> None:
    rows = []
    for task in CONTROL_TASKS:
        row, medians = [task], []
        for kind in (OurController, optimisers.CmaController):
            solved, *costs = zip(*(solve(kind, task, seed) for seed in seeds), strict=True)
            medians.append(list(map(median, costs)))
            row.append(f"{sum(solved)}/{len(seeds)}, {medians[-1][0]:,.0f}, {medians[-1][1]:.2f} s")
        rows.append([*row, *(f"{ours / theirs:.2f}" for ours, theirs in zip(*medians, strict=True))])
    print(f"A run gives up after {CONTROL_EVALUATIONS:,} evaluations, and then counts with what it spent.\n")
    ratios = ["Evaluations / pycma's", "CPU / pycma's", "The same, in ask and tell alone"]
    print_table(["Solved, evaluations, CPU with the simulation", "ask/tell", "pycma", *ratios], rows)


def twin(seeds: range) -> None:
    rows = []
    for name, rules in (("Coordinate descent", "fast"), ("Paper rules", "paper")):
        seconds = []
        for backend in ("c", "python"):
            start = time.process_time()
            ga = AggregationGA((1, 10, 1), rules=rules, seed=seeds[0], backend=backend)
            train(ga, systems.sine, systems.even_inputs(), 10_000)
            seconds.append((time.process_time() - start) / ga.evaluations)
        rows.append([name, *(f"{each * 1e6:.2f}" for each in seconds), f"{seconds[1] / seconds[0]:.0f}"])
    print_table(["On the sine", "C, µs an evaluation", "Python", "Python / C"], rows)


def main() -> None:
    parts = {part.__name__.replace("_", "-"): part for part in (claims, descent, black_box, control, twin)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--first-seed", type=int, default=random.randrange(1, 10**6))
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print(f"Seeds {seeds[0]} to {seeds[-1]}; black-box takes the first {BLACK_BOX_SEEDS}.\n")
    for name in options.parts:
        parts[name](seeds)


if __name__ == "__main__":
    main()
