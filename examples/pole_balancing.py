"""Train a controller by ask and tell: it balances two poles on one cart, and is exported to C."""

from pathlib import Path

import matplotlib.pyplot as plt
from systems import two_poles

import pydgann

ga = pydgann.AggregationGA(layers=(6, 4, 1), seed=0)
while ga.loss != 0 and ga.evaluations < 20_000:
    ga.tell([two_poles(candidate.predict) for candidate in ga.ask()])

controller = ga.best
states = []


def recording_policy(state: list[float]) -> float:
    states.append(state)
    return controller.predict([state])[0]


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
