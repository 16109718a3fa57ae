"""Turn a thermistor's ADC counts into degrees, to within half of one, with no logarithm or float."""

import math
import random
from pathlib import Path

import matplotlib.pyplot as plt

import pydgann


def counts_at(celsius: float) -> float:
    """A 10 kilohm thermistor (B = 3950 K) below a 10 kilohm resistor, read by a 12-bit ADC."""
    ratio = math.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    return 4095 * ratio / (1 + ratio)


rng = random.Random(0)
celsius = [rng.uniform(-20, 100) for _ in range(500)]
counts = [[round(rng.gauss(counts_at(degrees), 1))] for degrees in celsius]

model = pydgann.fit(counts, celsius, max_error=0.5)
print(model.summary())
Path("thermistor.h").write_text(model.to_c(name="thermistor"))

sweep = [degrees / 4 for degrees in range(-80, 401)]
readings = [[round(counts_at(degrees))] for degrees in sweep]
answers = model.predict(readings)
errors = [answer - degrees for answer, degrees in zip(answers, sweep, strict=True)]
print(f"Largest error from -20 to 100 C: {max(map(abs, errors)):.2f} C")

figure, (curve, error) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
curve.plot(counts, celsius, ".", color="0.7", label="calibration points")
curve.plot(readings, answers, label=f"{model.flash_bytes} bytes on a Cortex-M0+")
curve.set(title="The exported curve", xlabel="ADC counts", ylabel="°C")
curve.legend()
error.plot(sweep, errors)
error.set(title="Its error", xlabel="true °C", ylabel="°C")
figure.savefig("calibration.png")
print("Wrote calibration.png and thermistor.h")
