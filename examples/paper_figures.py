"""Watches the paper's rules at work, as Figures 2 and 3 of Oliker, Furst and Maimon (1992) do.

python examples/paper_figures.py [OUT.png]
"""

import sys

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import pydgann
from pydgann import problems
from pydgann.core.network import Network

STAGES = 5


def changes(ga: pydgann.DistributedGA) -> list[tuple[int, int, Network]]:
    """Runs to the end, and notes the iteration, the errors and the network at each change."""
    history = [(0, ga.trace[0], ga.current.network)]
    while ga.errors and ga.iterations < 1000:
        ga.step()
        if ga.current.network != history[-1][2]:
            history.append((ga.iterations, ga.trace[-1], ga.current.network))
    return history


def draw_network(axes: Axes, network: Network) -> None:
    """Blue links are positive and red ones negative. An isolated unit is hollow."""
    places = [(index - (network.inputs - 1) / 2, 0.0) for index in range(network.inputs)]
    places += [(1.2 * (-1) ** index, 1.0 + 0.6 * index) for index in range(len(network.hidden))]
    places += [(index - (len(network.outputs) - 1) / 2, 2.8) for index in range(len(network.outputs))]
    for place, unit in zip(places[network.inputs :], network.units, strict=True):
        for source, weight in unit.connections:
            colour = "tab:blue" if weight > 0 else "tab:red"
            axes.plot(*zip(places[source], place, strict=True), color=colour, linewidth=0.4 + abs(weight) / 6)
    isolated = set(range(network.inputs, network.inputs + len(network.hidden))) - set(network.live_sources())
    faces = ["white" if index in isolated else "dimgrey" for index in range(len(places))]
    axes.scatter(*zip(*places, strict=True), s=140, c=faces, edgecolors="black", zorder=3)
    axes.margins(0.12)
    axes.set_axis_off()


def main() -> None:
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    top, bottom = figure.subfigures(2, 1)

    # About four seeds in ten stay stuck on the adder; try 1 to see that.
    adder = pydgann.DistributedGA(problems.adder(2), hidden=2, rules="paper", seed=3)
    axes = top.subplots()
    axes.plot([errors for _, errors, _ in changes(adder)], drawstyle="steps-post")
    axes.set(title="A two-bit adder", xlabel="Changes to the network", ylabel="Wrong outputs", ylim=0)

    history = changes(pydgann.DistributedGA(problems.parity(4), hidden=2, rules="paper", seed=1))
    bottom.suptitle("Parity of four inputs")
    for stage, axes in enumerate(bottom.subplots(1, STAGES)):
        iteration, errors, network = history[stage * (len(history) - 1) // (STAGES - 1)]
        draw_network(axes, network)
        axes.set_title(f"Iteration {iteration}: {errors} wrong", fontsize="medium")

    path = sys.argv[1] if len(sys.argv) > 1 else "paper_figures.png"
    figure.savefig(path)
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
