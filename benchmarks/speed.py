"""How `fit` scales, and what it gains from vector kernels, threads and the C core.

python benchmarks/speed.py [kernels|threads|scale|classes|fallback|interfaces ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would add to the CPU time

import numpy as np
import pandas as pd
from printing import print_table

import pydgann
from pydgann.core import sources
from pydgann.core.native import KERNELS, lib

HERE = Path(__file__).resolve().parent
DIGITS = HERE.parent / "examples" / "pendigits.csv"
SETS = [name for index, name in enumerate(KERNELS) if index and lib.dgann_kernels_available(index)]
# Vector instructions for one value, not counting loads and stores.
INSTRUCTIONS = {
    "dgann_dot": {"avx2": 4 / 16, "avx512": 4 / 32},
    "dgann_add_pair": {"avx2": 6 / 8, "avx512": 6 / 16},
    "dgann_bitset_sums": {"avx2": 5 / 16, "avx512": 2 / 32},
}


def seconds(
    work: Callable[[], object], clock: Callable[[], float] = time.process_time, repeats: int = 3
) -> float:
    """The least of a few runs."""

    def once() -> float:
        start = clock()
        work()
        return clock() - start

    return min(once() for _ in range(repeats))


def made_up(rows: int, columns: int) -> tuple[pd.DataFrame, pd.Series]:
    """Four classes from a random ReLU network that reads every column, with noise."""
    random = np.random.default_rng(0)
    hidden, scores = random.normal(size=(columns, 12)), random.normal(size=(12, 4))
    X = random.normal(size=(rows, columns)).round(3)
    sums = np.maximum(X @ hidden, 0) @ scores
    y = ((sums - sums.mean(0)) / sums.std() + 0.1 * random.normal(size=sums.shape)).argmax(1)
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y, name="class")


def digits(rows: int | None = None) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(DIGITS, nrows=rows)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def kernels() -> None:
    X, y = digits()
    model, many = pydgann.fit(X, y, max_bytes=1024), np.tile(X.to_numpy(), (100, 1))
    tasks = {
        "`fit`": lambda: pydgann.fit(X, y, max_bytes=512, jobs=1),
        "`DistributedGA`": lambda: pydgann.DistributedGA(*pydgann.problems.parity(10), hidden=2).step(300),
        "`predict`": lambda: model.with_bytes(model.to_bytes()).predict(many),
    }
    rows: list[list[object]] = []
    for task, work in tasks.items():
        times = []
        for name in SETS:
            with patch.dict(os.environ, PYDGANN_KERNELS=name):
                times.append(seconds(work))
        rows.append([task, *(f"{times[0] / each:.1f}" for each in times[1:])])

    core = [path for path in sources.files() if path.suffix == ".c"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "kernels")
        subprocess.run(
            ["gcc", "-O3", f"-I{core[0].parent}", HERE / "kernels.c", *core, "-o", program], check=True
        )
        lines = map(str.split, subprocess.check_output(program, text=True).splitlines())
        each = {(kernel, KERNELS[int(index)]): float(value) for kernel, index, value in lines}
    for kernel, counts in INSTRUCTIONS.items():
        cells = []
        for name in SETS[1:]:
            limit = counts.get(name, 0) * each.get(("instruction", name), 0) / each[kernel, name]
            cells.append(
                f"{each[kernel, 'portable'] / each[kernel, name]:.1f}" + f" ({limit:.0%})" * (limit > 0)
            )
        rows.append([f"`{kernel}`", *cells])
    print_table(["Times the portable speed (share of the limit)", *SETS[1:]], rows)


def threads() -> None:
    tasks = {
        "`fit`, pendigits": partial(pydgann.fit, *digits(), max_bytes=1024),
        "`fit`, pendigits, effort 6": partial(pydgann.fit, *digits(), max_bytes=1024, effort=6),
        "`fit`, 100,000 x 20": partial(pydgann.fit, *made_up(100_000, 20), max_bytes=1024),
        "`fit`, 300 rows of pendigits": partial(pydgann.fit, *digits(300), max_bytes=1024),
        "`solve`, 3 x 3 multiplier": partial(pydgann.solve, pydgann.problems.multiplier(3)),
    }
    rows: list[list[object]] = []
    for task, work in tasks.items():
        one, two = (seconds(partial(work, jobs=jobs), time.perf_counter) for jobs in (1, 2))
        rows.append([task, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", work(jobs=1) == work(jobs=2)])
    print_table(["Task", "One thread, s", "Two, s", "Times faster", "Same model"], rows)


def command(*arguments: object) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak MB of one pydgann command, on Linux."""
    script = (
        "import sys, time; from pydgann.cli import main; main(sys.argv[1:]); "
        "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    start = time.perf_counter()
    *_, cpu, peak = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)]).split()
    return time.perf_counter() - start, float(cpu), int(peak) / 1024


def scale() -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in (
            (10_000, 20),
            (100_000, 20),
            (1_000_000, 20),
            (10_000, 50),
            (10_000, 200),
            (10_000, 1000),
        ):
            pd.concat(made_up(*shape), axis=1).to_csv(Path(folder, "t.csv"), index=False)
            wall, cpu, peak = command(
                "fit", Path(folder, "t.csv"), "--max-bytes", 1024, "-o", Path(folder, "m.h")
            )
            rows.append([f"{shape[0]:,} x {shape[1]:,}", f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.0f}"])
    print_table(["Rows x columns", "Seconds", "CPU seconds", "Peak MB"], rows)


def classes() -> None:
    """5,000 rows of 16 columns, in a cloud for each class. The budget holds a linear model of them."""
    rows: list[list[object]] = []
    for count, budget in ((5, 2048), (20, 2048), (100, 2048), (100, 8192), (500, 8192)):
        random = np.random.default_rng(0)
        centres, y = random.normal(size=(count, 16)), random.permutation(10_000) % count
        X = (centres[y] + 0.7 * random.normal(size=(len(y), 16))).round(3)
        start = time.process_time()
        model = pydgann.fit(X[:5000], y[:5000], max_bytes=budget, task="classes", jobs=1)
        cpu, score = time.process_time() - start, model.score(X[5000:], y[5000:])
        rows.append([count, f"{budget:,}", f"{cpu:.1f}", f"{cpu / count:.2f}", f"{score:.1%}"])
    print_table(["Classes", "Budget, B", "CPU seconds", "For each class", "Accuracy"], rows)


def fallback() -> None:
    X, y = digits(1000)
    tasks = {
        "`fit`, 1,000 rows of pendigits, effort 1": partial(
            pydgann.fit, X, y, max_bytes=512, effort=1, jobs=1
        ),
        "`fit`, 1,000 x 16, two classes, effort 1": partial(
            pydgann.fit, X, y % 2, max_bytes=512, effort=1, jobs=1
        ),
    }
    rows: list[list[object]] = []
    for task, work in tasks.items():
        c, python = (seconds(partial(work, backend=name), repeats=1) for name in ("c", "python"))
        rows.append([task, f"{c:.2f}", f"{python:.0f}", f"{python / c:.0f}"])
    print_table(["Task", "C, s", "Python, s", "Times slower"], rows)


def interfaces() -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        table, model = Path(folder, "t.csv"), Path(folder, "m.json")
        for count in (200, 100_000):
            X, y = made_up(count, 20)
            pd.concat([X, y], axis=1).to_csv(table, index=False)
            forms = ((X.to_numpy().tolist(), y.tolist()), (X.to_numpy(), y.to_numpy()), (X, y))
            times = [seconds(partial(pydgann.fit, *form, max_bytes=512), repeats=1) for form in forms]
            times.append(command("fit", table, "--max-bytes", 512, "-o", model)[1])
            times.append(command("predict", model, table)[1])
            rows.append([f"{count:,} x 20", *(f"{each:.2f}" for each in times)])
    print_table(
        ["CPU seconds", "`fit`: lists", "NumPy", "pandas", "`pydgann fit`", "`pydgann predict`"], rows
    )


def main() -> None:
    parts = {part.__name__: part for part in (kernels, threads, scale, classes, fallback, interfaces)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", type=parts.__getitem__)
    for part in parser.parse_args().parts or parts.values():
        part()


if __name__ == "__main__":
    main()
