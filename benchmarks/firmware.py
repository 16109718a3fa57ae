"""Training on an emulated Cortex-M0: instructions until solved, flash and RAM. Counts do not depend on load.

Run: python benchmarks/firmware.py [--seeds N]
"""

import argparse
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from pydgann.core.network import ONE

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "examples" / "firmware"))

from boards import BOARDS, reported  # noqa: E402

M0 = BOARDS["cortex-m0"]


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    defines: dict[str, list[int]]


def parity(name: str, inputs: int, hidden: int) -> Task:
    table = [bit for row in product((0, 1), repeat=inputs) for bit in (*row, sum(row) % 2)]
    defines = {"INPUTS": [inputs], "HIDDEN": [hidden], "TABLE": table}
    return Task(name, "truth_table.c", defines)


def sine(name: str, source: str, points: int = 32) -> Task:
    turns = [i / (points - 1) for i in range(points)]
    x = [round(ONE * (2 * turn - 1)) for turn in turns]
    y = [round(ONE * math.sin(2 * math.pi * turn)) for turn in turns]
    return Task(name, source, {"HIDDEN": [10], "X": x, "Y": y})


TASKS = [
    parity("XOR, 2 hidden units", 2, 2),
    parity("Parity-4, 4 hidden units", 4, 4),
    sine("Sine, by `dgann_fit`", "curve_fit.c"),
    sine("Sine, by ask and tell", "curve_ask_tell.c"),
]


def empty_flash(folder: Path) -> int:
    (folder / "empty.c").write_text("int main(void) { return 0; }\n")
    return M0.footprint(M0.build(folder / "empty.elf", [folder / "empty.c"]))[0]


def table_row(task: Task, seeds: int, folder: Path) -> str:
    files = [HERE / "chip" / "main.c", HERE / "chip" / task.source]
    flags = [f"-D{name}={','.join(map(str, values))}" for name, values in task.defines.items()]
    flash, static_ram = M0.footprint(M0.build(folder / "size.elf", files, [*flags, "-DSIZE_ONLY"]))
    gauges = reported(M0.run(M0.build(folder / "run.elf", files, [*flags, f"-DSEEDS={seeds}"])))
    counts = [gauges.get(f"{seed} solved", math.inf) for seed in range(seeds)]
    median = statistics.median(counts)
    cells = [
        task.name,
        f"{sum(map(math.isfinite, counts))} of {seeds}",
        f"{median / 1e6:.3f} M",
        f"{max(counts) / 1e6:.2f} M",
        f"{gauges['longest step']:,}",
        f"{flash - empty_flash(folder):,}",
        f"{static_ram + gauges['stack']:,} ({gauges['stack']})",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=21)
    seeds = parser.parse_args().seeds
    print("| Task | Solved | Median | Worst | Longest step | Flash, B | RAM (stack), B |")
    print("| --- |" + " ---: |" * 6)
    with tempfile.TemporaryDirectory() as folder:
        for task in TASKS:
            print(table_row(task, seeds, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
