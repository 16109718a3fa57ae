"""Time the reading of CSV files as they grow, and take the peak memory, beside pandas.read_csv.

python benchmarks/reading.py [--shrink N]
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SHAPES = [(10_000, 20), (100_000, 20), (1_000_000, 20), (10_000, 50), (10_000, 1_000)]
READERS = {"pydgann.data.training_file": "read_dataset", "pandas": "read_csv"}
# Each reader runs in a process of its own, so that the peak is its own. Linux reports it in KiB.
SCRIPT = """
import resource, sys, time
from {module} import {function}
start = time.process_time()
{function}(sys.argv[1])
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def write_table(path: Path, rows: int, columns: int) -> None:
    rng = random.Random(0)
    numbers = [f"{rng.gauss(0, 100):.4f}" for _ in range(100_000)]
    with path.open("w") as file:
        print(*(f"x{i}" for i in range(columns)), "class", sep=",", file=file)
        file.writelines(f"{','.join(rng.choices(numbers, k=columns))},c{row % 3}\n" for row in range(rows))


def measure(module: str, path: Path) -> list[float]:
    """CPU seconds, and MB."""
    script = SCRIPT.format(module=module, function=READERS[module])
    return list(map(float, subprocess.check_output([sys.executable, "-c", script, path]).split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrink", type=int, default=1, help="divides the numbers of rows")
    shrink = parser.parse_args().shrink
    print("| Rows | Columns | pydgann, s | ns a cell | MB | pandas, s | MB | Times pandas' time |")
    print("| --: | --: | --: | --: | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows, columns in ((rows // shrink, columns) for rows, columns in SHAPES):
            write_table(path, rows, columns)
            (ours, our_peak), (theirs, their_peak) = (measure(module, path) for module in READERS)
            per_cell = ours * 1e9 / (rows * columns)
            print(
                f"| {rows:,} | {columns:,} | {ours:.2f} | {per_cell:.0f} | {our_peak:.0f} "
                f"| {theirs:.2f} | {their_peak:.0f} | {ours / theirs:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
