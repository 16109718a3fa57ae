"""The distributed GA against its paper's Table 1, backpropagation and CP-SAT, and beyond the paper.

python benchmarks/distributed.py [PART ...] [--seeds N] [--jobs N]

Times are CPU times through the public interface, with failed runs included.
"""

import argparse
import math
import os
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

from distributed_peers import backpropagation_success, cp_sat

from pydgann.data.truth_table import MAX_INPUTS_IN_FULL, TruthTable, as_truth_table
from pydgann.errors import NotSolved
from pydgann.problems import adder, multiplexer, multiplier, parity, symmetry
from pydgann.train.distributed import DistributedGA
from pydgann.train.solve import solve

FIRST_SEED = 1_000_000  # no seed from here on was used in tuning
CAP = 10_000  # iterations; the paper gives none
CP_SAT_SECONDS = 3


class Row(NamedTuple):
    name: str
    table: TruthTable
    hidden: int
    median: int = 0  # as published
    success: float = 0


TABLE_1 = [
    Row("parity-4", parity(4), 4, 148, 0.98),
    Row("parity-4", parity(4), 3, 198, 0.96),
    Row("parity-4", parity(4), 2, 460, 0.72),
    Row("parity-5", parity(5), 5, 253, 1.00),
    Row("parity-5", parity(5), 4, 203, 0.98),
    Row("parity-5", parity(5), 3, 502, 0.94),
    Row("parity-6", parity(6), 6, 2380, 0.70),
    Row("parity-7", parity(7), 7, 3799, 0.60),
    Row("symmetry-4", symmetry(4), 2, 160, 0.92),
    Row("symmetry-6", symmetry(6), 2, 1788, 0.70),
    Row("2-bit adder", adder(2), 2, 399, 0.54),
]
BEYOND = [
    Row("parity-7", parity(7), 2),
    Row("parity-8", parity(8), 3),
    Row("parity-10", parity(10), 3),
    Row("symmetry-10", symmetry(10), 2),
    Row("4-bit adder", adder(4), 4),
    Row("3x3 multiplier", multiplier(3), 6),
    Row("11-input multiplexer", multiplexer(3), 8),
]
# Classic logic-synthesis benchmarks: their inputs, and their outputs when k inputs are 1.
LOGIC: dict[str, tuple[int, Callable[[int], list[int]]]] = {
    "rd32": (3, lambda k: [k >> 1, k & 1]),
    "rd53": (5, lambda k: [k >> 2, k & 1, k >> 1 & 1]),
    "rd73": (7, lambda k: [k >> 1 & 1, k & 1, k >> 2]),
    "xor5": (5, lambda k: [k & 1]),
    "2of5": (5, lambda k: [int(k == 2)]),
    "9sym": (9, lambda k: [int(3 <= k <= 6)]),
}


class Trial(NamedTuple):
    iterations: float  # infinite if it failed
    seconds: float


def trial(row: Row, seed: int, cap: int = CAP, **options: Any) -> Trial:
    started = time.thread_time()
    ga = DistributedGA(row.table, hidden=row.hidden, seed=FIRST_SEED + seed, **options)
    ga.run(cap)
    return Trial(math.inf if ga.errors else ga.iterations, time.thread_time() - started)


def trials(row: Row, seeds: int, jobs: int = 1, **options: Any) -> list[Trial]:
    with ThreadPoolExecutor(jobs) as threads:
        return list(threads.map(lambda seed: trial(row, seed, **options), range(seeds)))


def median(runs: list[Trial]) -> float:
    """The iteration by which half of all the runs had succeeded."""
    return statistics.median_low(run.iterations for run in runs)


def success(runs: list[Trial]) -> float:
    return statistics.fmean(run.iterations < math.inf for run in runs)


def milliseconds(runs: list[Trial]) -> float:
    return 1000 * statistics.fmean(run.seconds for run in runs)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    line(columns)
    line(["---", *["---:"] * (len(columns) - 1)])


def line(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def table_1(options: argparse.Namespace) -> None:
    title = f"Table 1, {options.seeds} seeds a row: median iterations, and share solved"
    heading(
        title,
        "Problem",
        "Hidden",
        "Published",
        "Paper rules",
        "Fast rules",
        "Fewer by",
        "Paper, ms",
        "Fast, ms",
    )
    total_paper = total_fast = 0.0
    for row in TABLE_1:
        paper, fast = trials(row, options.seeds, options.jobs, rules="paper"), trials(row, options.seeds)
        total_paper, total_fast = total_paper + milliseconds(paper), total_fast + milliseconds(fast)
        results = [f"{median(runs):.0f}, {success(runs):.3f}" for runs in (paper, fast)]
        times = [f"{milliseconds(runs):.2f}" for runs in (paper, fast)]
        fewer = f"{row.median / median(fast):.0f}x"
        line([row.name, row.hidden, f"{row.median}, {row.success:.2f}", *results, fewer, *times])
    print(f"\nOver the table, the fast rules take {total_paper / total_fast:.0f} times less CPU.")


def backpropagation(options: argparse.Namespace) -> None:
    seeds = min(options.seeds, 100)
    heading(
        f"Share solved within {CAP:,} iterations or epochs, {seeds} seeds",
        "Problem",
        "Hidden",
        "Backpropagation",
        "Paper rules",
        "Fast rules",
    )
    for row in (*TABLE_1[:3], TABLE_1[-1]):
        ours = (success(trials(row, seeds, options.jobs, rules=rules)) for rules in ("paper", "fast"))
        shares = (backpropagation_success(row.table.bits, row.hidden, seeds, CAP), *ours)
        line([row.name, row.hidden, *(f"{share:.2f}" for share in shares)])


def against_cp_sat(options: argparse.Namespace) -> None:
    seeds = min(options.seeds, 3)
    title = f"CP-SAT, mean of {seeds} seeds; it is stopped after {CP_SAT_SECONDS} s"
    heading(title, "Problem", "Hidden", "CP-SAT solved", "CP-SAT, ms", "Fast rules, ms", "Ratio")
    totals = [0.0, 0.0]
    for row in TABLE_1:
        runs = [cp_sat(row.table.bits, row.hidden, seed, CP_SAT_SECONDS) for seed in range(seeds)]
        theirs, ours = 1000 * statistics.fmean(seconds for _, seconds in runs), milliseconds(trials(row, 50))
        totals = [totals[0] + theirs, totals[1] + ours]
        line(
            [
                row.name,
                row.hidden,
                sum(solved for solved, _ in runs),
                f"{theirs:.0f}",
                f"{ours:.2f}",
                f"{theirs / ours:.0f}x",
            ]
        )
    print(f"\nOver the table, the fast rules take at least {totals[0] / totals[1]:.0f} times less CPU.")


def timed_solve(table: TruthTable, **options: Any) -> tuple[Any, float]:
    """The model, or None, and the CPU seconds."""
    started = time.process_time()
    try:
        model = solve(table, jobs=1, **options)
    except NotSolved:
        model = None
    return model, time.process_time() - started


def beyond(options: argparse.Namespace) -> None:
    seeds = min(options.seeds, 20)
    heading(
        f"Beyond the paper: solved within 1 CPU second, of {seeds} seeds",
        "Problem",
        "Hidden",
        "DistributedGA",
        "Median ms",
        "solve",
        "Median ms",
    )
    for row in BEYOND:
        plain = [
            run.seconds if run.iterations < math.inf else math.inf for run in trials(row, seeds, cap=3 * CAP)
        ]
        solves = (timed_solve(row.table, hidden=row.hidden, seed=FIRST_SEED + seed) for seed in range(seeds))
        cells: list[object] = [row.name, row.hidden]
        for times in (plain, [seconds if model else math.inf for model, seconds in solves]):
            cells += [sum(seconds <= 1 for seconds in times), f"{1000 * statistics.median(times):.0f}"]
        line(cells)


def long_parity(_: argparse.Namespace) -> None:
    heading(
        "solve on parity, with at most floor(log2 n) hidden units", "Inputs", "Hidden", "Solved", "Seconds"
    )
    for inputs in range(2, MAX_INPUTS_IN_FULL + 1):
        hidden = inputs.bit_length() - 1
        model, seconds = timed_solve(parity(inputs), hidden=hidden, seed=FIRST_SEED)
        line([inputs, hidden, model is not None, f"{seconds:.1f}"])


def logic(_: argparse.Namespace) -> None:
    heading("solve on logic benchmarks", "Function", "Exact", "Hidden", "Connections", "Largest weight", "ms")
    for name, (inputs, function) in LOGIC.items():
        X = list(product((0, 1), repeat=inputs))
        Y = [function(sum(row)) for row in X]
        model, seconds = timed_solve(as_truth_table(X, Y), seed=FIRST_SEED)
        largest = max(abs(weight) for unit in model.network.units for weight in unit.weights)
        line(
            [
                name,
                model.predict(X) == Y,
                model.hidden,
                model.network.connections,
                largest,
                f"{1000 * seconds:.0f}",
            ]
        )


def twin(options: argparse.Namespace) -> None:
    seeds = min(options.seeds, 10)
    heading(
        f"The Python core, mean of {seeds} seeds",
        "Problem",
        "Hidden",
        "Rules",
        "C, ms",
        "Python, ms",
        "Ratio",
    )
    for row, rules in [*((row, "fast") for row in TABLE_1), (TABLE_1[0], "paper")]:
        native, pure = (
            milliseconds(trials(row, seeds, rules=rules, backend=name)) for name in ("c", "python")
        )
        line([row.name, row.hidden, rules, f"{native:.2f}", f"{pure:.0f}", f"{pure / native:.0f}x"])


PARTS = {
    "table": table_1,
    "backpropagation": backpropagation,
    "cp-sat": against_cp_sat,
    "beyond": beyond,
    "parity": long_parity,
    "logic": logic,
    "twin": twin,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--seeds", type=int, default=500, help="for Table 1; other parts take fewer")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="threads for the paper's rules")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    for name in options.parts or PARTS:
        PARTS[name](options)


if __name__ == "__main__":
    main()
