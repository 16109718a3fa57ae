"""The largest error of `fit` on sensor curves, beside an interpolated lookup table of the same bytes.

python benchmarks/curves.py [--budgets N ...]

Sizes come from real Cortex-M0+ links, so this needs arm-none-eabi-gcc, and gcc to run the tables. A table has
evenly spaced 16-bit entries, as many as fit, taken from the true curve. `fit` learns from 1,000 readings.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from numpy.typing import NDArray

import pydgann

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "firmware"))
from boards import linked_bytes

Array = NDArray[np.float64]
Curve = Callable[[Array], Array]

ROWS = 1000

# Each is a function of a 12-bit ADC's counts, with the lowest and the highest that occur.
CURVES: dict[str, tuple[Curve, int, int]] = {
    "Thermistor, °C": (lambda x: 1 / (1 / 298.15 + np.log(x / (4095 - x)) / 3950) - 273.15, 100, 3999),
    "Infrared range finder, cm": (lambda x: 27.7 * (x * 3.3 / 4095) ** -1.2, 400, 3900),
    "Light-dependent resistor, lux": (lambda x: 10 * (x / (4095 - x)) ** 1.4, 50, 3950),
    "Orifice flow, %": (lambda x: 100 * np.sqrt(x / 4095), 0, 4095),
    "Tilt from acceleration, °": (lambda x: np.degrees(np.arcsin(x / 2048 - 1)), 8, 4088),
    "Battery charge, %": (lambda x: 80 / (1 + np.exp((2300 - x) / 120)) + x / 205, 0, 4095),
    "Barometric altitude, m": (lambda x: 44330 * (1 - (x / 3800) ** 0.1903), 1100, 4095),
    "Sine": (lambda x: np.sin(x * np.pi / 2048), 0, 4095),
    "Parabola": (lambda x: (x / 4095) ** 2, 0, 4095),
}

TABLE = """#include <stdint.h>
static const uint16_t table[] = {{{entries}}};
int32_t predict(const int16_t *x)
{{
    int32_t reading = x[0] - {low};
    if (reading < 0) reading = 0;
    if (reading > {width}) reading = {width};
    const uint32_t place = (uint32_t)reading * {gain}u;
    const uint16_t *entry = table + (place >> 22);
    return entry[0] + ((entry[1] - entry[0]) * (int32_t)(place << 10 >> 17) + 16384 >> 15);
}}
"""
SWEEP = """#include <stdio.h>
int main(void) {{ for (int16_t x = {low}; x <= {high}; x++) printf("%ld\\n", (long)predict(&x)); }}
"""


def table_answers(curve: Curve, low: int, high: int, budget: int, folder: Path) -> tuple[Array, int]:
    """What the largest table within the budget gives for each reading, and its bytes."""
    count = budget // 2
    while True:
        heights = curve(np.linspace(low, high, count))
        step = np.ptp(heights) / 65535
        entries = ", ".join(f"{entry:.0f}" for entry in (heights - heights.min()) / step)
        gain = (((count - 1) << 22) - 1) // (high - low)
        source = TABLE.format(entries=entries, low=low, width=high - low, gain=gain)
        if (size := linked_bytes(source, folder)) <= budget:
            break
        count -= (size - budget + 1) // 2
    program = source + SWEEP.format(low=low, high=high)
    subprocess.run(["gcc", "-w", "-xc", "-", "-o", "sweep"], input=program, text=True, cwd=folder, check=True)
    printed = subprocess.check_output([folder / "sweep"], text=True)
    return heights.min() + step * np.array(printed.split(), float), size


def fitted_answers(curve: Curve, low: int, high: int, budget: int, folder: Path) -> tuple[Array, int]:
    """The same from `fit`."""
    readings = np.linspace(low, high, ROWS).round()
    model = pydgann.fit(readings[:, None], curve(readings), max_bytes=budget)
    source = model.to_c("m") + "int32_t predict(const m_input_t *x) { return m_predict(x); }\n"
    return model.predict(np.arange(low, high + 1)[:, None]), linked_bytes(source, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budgets", type=int, nargs="+", default=[256])
    budgets = parser.parse_args().budgets
    print("| Curve | Budget | pydgann | Bytes | Table | Bytes | Ratio |\n| --- |" + " --: |" * 6)
    for budget in budgets:
        ratios = []
        for name, (curve, low, high) in CURVES.items():
            truth, errors, cells = curve(np.arange(low, high + 1.0)), [], ""
            for contender in (fitted_answers, table_answers):
                with tempfile.TemporaryDirectory() as folder:
                    answers, size = contender(curve, low, high, budget, Path(folder))
                errors.append(abs(answers - truth).max())
                cells += f" {errors[-1]:.2g} | {size} |"
            ratios.append(errors[0] / errors[1])
            print(f"| {name} | {budget} |{cells} {ratios[-1]:.2f} |", flush=True)
        print(f"| Geometric mean | {budget} | | | | | {geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
