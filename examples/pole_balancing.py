"""Train a controller by ask and tell: it balances two poles on one cart, and is exported to C."""

from pathlib import Path
from random import Random

import matplotlib.pyplot as plt
from systems import two_poles

import pydgann

# Each trial starts from another tilt, so a loss is partly luck. The centre is then safer than the best.
random = Random(0)
ga = pydgann.AggregationGA(layers=(6, 4, 1), seed=0)
while ga.evaluations < 20_000:
    losses = [two_poles(candidate.predict, long_angle=random.uniform(-0.08, 0.08)) for candidate in ga.ask()]
    ga.tell(losses)
    if losses.count(0) > 0.75 * len(losses):
        break

controller = ga.centre
states = []


def recording_policy(state: list[float]) -> float:
    states.append(state)
    return controller.predict(state)


two_poles(recording_policy)
print(f"Balanced for {len(states):,} steps, after {ga.evaluations:,} trials")
Path("controller.h").write_text(controller.to_c(name="controller"))

figure, (learning, motion) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
trials, losses = zip(*ga.history, strict=True)
learning.step(trials, [1000 - loss for loss in losses], where="post")
learning.set(title="Learning curve", xlabel="trials", ylabel="steps survived", yscale="log")
for name, index in (("cart", 0), ("short pole", 4), ("long pole", 2)):
    motion.plot([state[index] for state in states], label=name)
motion.set(title="The trained controller", xlabel="step", ylabel="position, as a share of its limit")
motion.legend()
figure.savefig("pole_balancing.png")
print(f"Wrote pole_balancing.png, and controller.h ({controller.flash_bytes} bytes on a Cortex-M0+)")
