"""The first example of Abu-Al-Nadi's paper: learn a sine, under the paper's rules and the fast ones."""

import matplotlib.pyplot as plt
from systems import even_inputs, rows, sine

import pydgann

inputs, between = even_inputs(101), even_inputs(400)
figure, (curves, learning) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
curves.plot(between, [sine(p) for p in between], color="0.8", linewidth=5, label="sin(2πp)")

for rules in ("paper", "fast"):
    ga = pydgann.AggregationGA(layers=(1, 10, 1), activation="tanh", rules=rules, seed=0)
    model = ga.fit(rows(inputs), [sine(p) for p in inputs], max_evaluations=30_000)
    print(f"{rules} rules: MSE {ga.loss:.2g} after {ga.evaluations:,} evaluations")
    curves.plot(between, model.predict(rows(between)), "--", label=f"{rules} rules")
    evaluations, losses = zip(*ga.history, (ga.evaluations, ga.loss), strict=True)
    learning.step(evaluations, losses, where="post", label=f"{rules} rules")

curves.set(title="A 1-10-1 network", xlabel="p")
curves.legend()
learning.set(title="Learning curves", xlabel="evaluations", ylabel="mean squared error", yscale="log")
learning.legend()
figure.savefig("sine.png")
print("Wrote sine.png")
