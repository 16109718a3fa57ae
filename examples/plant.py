"""The second example of Abu-Al-Nadi's paper: identify a plant, then let the model run on its own outputs."""

import matplotlib.pyplot as plt
from systems import mixed_wave, plant_gain, plant_response, random_inputs, rows, slow_wave

import pydgann

cases = [(f"Training cut at n = {cut}", slow_wave(cut), slow_wave(700)) for cut in (200, 300, 400)]
cases.append(("Trained on random inputs, run on equation 15", random_inputs(seed=0), mixed_wave()))

figure, panels = plt.subplots(2, 2, figsize=(11, 7), sharex=True, layout="constrained")
for panel, (title, training, test) in zip(panels.flat, cases, strict=True):
    # The plant's own recursion is known, so what it leaves of each output is the gain to be learned.
    y = [0.0, 0.0, *plant_response([plant_gain(u) for u in training])]
    gains = [y[n + 2] - 0.3 * y[n + 1] - 0.6 * y[n] for n in range(len(training))]
    panel.plot(plant_response([plant_gain(u) for u in test]), color="0.8", linewidth=5, label="plant")

    for name, rules in (("paper", pydgann.PaperRules(steps=100)), ("fast", pydgann.FastRules())):
        ga = pydgann.AggregationGA(layers=(1, 30, 1), rules=rules, seed=0)
        model = ga.fit(rows(training), gains, target_loss=1e-4)
        print(f"{title}, {name} rules: MSE {ga.loss:.2g}")
        panel.plot(plant_response(model.predict(rows(test))), "--", label=f"{name} rules")
    panel.set(title=title, xlabel="n", ylabel="y(n)")

figure.legend(handles=panel.lines, loc="outside lower center", ncols=3)
figure.savefig("plant.png")
print("Wrote plant.png")
