"""The usual tiny classifiers, as the smallest C that we could write for them: trees, and int8 networks.

Each reads bytes, and defines `int predict(const uint8_t *x)`.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

Array = NDArray[Any]
SPREAD = 64  # networks train on (x - mean) / SPREAD
BIAS_STEP = 128


@dataclass(frozen=True)
class Peer:
    family: str
    source: str
    validation: float
    seconds: float  # of the one fit on all rows


def table(c_type: str, name: str, values: Array) -> str:
    return f"static const {c_type} {name}[] = {{{', '.join(map(str, values.astype(int).ravel()))}}};"


def tree_c(tree: DecisionTreeClassifier, node: int = 0) -> str:
    nodes = tree.tree_
    if nodes.children_left[node] < 0:
        return str(tree.classes_[nodes.value[node].argmax()])
    low, high = (tree_c(tree, side[node]) for side in (nodes.children_left, nodes.children_right))
    return (
        low if low == high else f"(x[{nodes.feature[node]}] <= {int(nodes.threshold[node])} ? {low} : {high})"
    )


def rounded(weights: Array, biases: Array, axis: int | None) -> tuple[Array, Array, Array]:
    """int8 weights, int16 biases in steps of BIAS_STEP, and the gain: of each unit, or of all."""
    needs = np.vstack([np.abs(weights) / 127, np.abs(biases) / BIAS_STEP / 32767])
    gain = 1 / (needs.max(axis) + 1e-12)
    return np.rint(weights * gain), np.rint(biases * gain / BIAS_STEP), gain


def layer_c(name: str, weights: Array, biases: Array, sources: str, use: str) -> str:
    return f"""{table("int8_t", f"{name}_w", weights.T)} {table("int16_t", f"{name}_b", biases)}
        w = {name}_w;
        for (int u = 0; u < {len(biases)}; u++) {{
            int s = {name}_b[u] * {BIAS_STEP};
            for (int i = 0; i < {len(weights)}; i++) s += *w++ * {sources}[i];
            {use}
        }}"""


def network_c(weights: list[Array], biases: list[Array], mean: Array) -> str:
    first, first_bias = weights[0] / SPREAD, biases[0] - mean @ weights[0] / SPREAD
    code, sources, last, last_bias = "const int8_t *w; int best = 0;", "x", first, first_bias
    if len(weights) == 2:
        hidden, hidden_bias, gain = rounded(first, first_bias, 0)
        code += f"int h[{len(gain)}];" + layer_c("h", hidden, hidden_bias, "x", "h[u] = s > 0 ? s >> 7 : 0;")
        sources, last, last_bias = "h", weights[1] * 128 / gain[:, None], biases[1]
    choose = "best = s > 0;" if len(last_bias) == 1 else "if (s > top) top = s, best = u;"
    scores = layer_c("o", *rounded(last, last_bias, None)[:2], sources, choose)
    return f"{code} int top = INT32_MIN; (void)top; {scores} return best;"


def settings() -> Iterator[tuple[str, Any]]:
    for leaves in (4, 8, 12, 16, 24, 32, 48, 64, 96, 128):
        for criterion in ("gini", "entropy"):
            yield "tree", DecisionTreeClassifier(criterion=criterion, max_leaf_nodes=leaves, random_state=0)
    for strength in (0.03, 1, 30):
        yield "linear", LogisticRegression(C=strength, max_iter=500)
    for hidden in (2, 4, 8, 16, 32):
        for seed, alpha in enumerate((0.1, 3)):
            yield (
                "MLP",
                MLPClassifier(
                    hidden_layer_sizes=[hidden], solver="lbfgs", alpha=alpha, max_iter=300, random_state=seed
                ),
            )


def peers(x: Array, y: Array) -> Iterator[Peer]:
    """Every setting, validated on three folds, or on one if the table is large."""
    mean = x.mean(0)
    folds = list(KFold(3, shuffle=True, random_state=0).split(x))[: 3 if len(y) < 3000 else 1]
    for family, model in settings():
        inputs = x if family == "tree" else (x - mean) / SPREAD
        scores = [clone(model).fit(inputs[a], y[a]).score(inputs[b], y[b]) for a, b in folds]
        start = time.process_time()
        model.fit(inputs, y)
        seconds = time.process_time() - start
        if family == "tree":
            body = f"return {tree_c(model)};"
        elif family == "linear":
            body = network_c([model.coef_.T], [model.intercept_], mean)
        else:
            body = network_c(model.coefs_, model.intercepts_, mean)
        source = f"#include <stdint.h>\nint predict(const uint8_t *x) {{ (void)x; {body} }}\n"
        yield Peer(family, source, float(np.mean(scores)), seconds)
