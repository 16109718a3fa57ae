"""Writes a made-up log of a pump, for the tutorial: python examples/sensor_log.py pump.csv

It has what makes real logs hard: a timestamp, runs that each sit at their own level, readings that barely
change from row to row, and a fault in about one row of 200.
"""

import csv
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

HEADER = ("time", "run", "temperature", "current", "vibration", "pressure", "state")
ROWS_PER_RUN = 2000


def run_rows(random: Random, run: int) -> Iterator[tuple[object, ...]]:
    start = datetime(2026, 3, 1) + timedelta(days=run)
    ambient, load, wear, fault_left = random.gauss(24, 3), random.gauss(0, 1), random.gauss(0, 1), 0
    for second in range(ROWS_PER_RUN):
        load += 0.12 * random.gauss(0, 1) - 0.01 * load
        wear += 0.12 * random.gauss(0, 1) - 0.01 * wear
        fault_left = random.randint(3, 7) if random.random() < 0.001 else max(fault_left - 1, 0)
        # Cavitation: more vibration and less pressure than the load explains.
        fault = random.uniform(0.6, 1.4) if fault_left else 0
        yield (
            (start + timedelta(seconds=second)).isoformat(),
            f"run {run}",
            round(ambient + 4 * load + random.gauss(0, 0.1), 1),
            round(1200 + 150 * load + random.gauss(0, 10)),
            round(300 + 40 * load + 12 * wear + 55 * fault + random.gauss(0, 8)),
            round(2500 + 200 * load - 130 * fault + random.gauss(0, 30)),
            "fault" if fault else "ok",
        )


def write_log(path: Path, runs: int = 12, seed: int = 0) -> None:
    random = Random(seed)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for run in range(1, runs + 1):
            writer.writerows(run_rows(random, run))


if __name__ == "__main__":
    write_log(Path(sys.argv[1]))
