"""Fits the factory curve of a thermistor on a 10-bit ADC, and writes it as a trainable curve.h."""

import math
import random
from pathlib import Path

import pydgann


def celsius(reading: int) -> float:
    """A 10 kilohm thermistor with a B of 3950, above a 10 kilohm resistor."""
    return 1 / (1 / 298.15 + math.log(1023 / reading - 1) / 3950) - 273.15


def factory_curve() -> pydgann.Model:
    readings = list(range(150, 900, 2))
    random.Random(0).shuffle(readings)  # fit holds out blocks of rows, which should each cover the range
    # Refining takes RAM and EEPROM for each knot, so ask for no more of them than the sensor deserves.
    return pydgann.fit([[r] for r in readings], list(map(celsius, readings)), max_error=0.2, progress=False)


if __name__ == "__main__":
    Path("curve.h").write_text(factory_curve().to_c("curve", trainable=True), encoding="utf-8")
