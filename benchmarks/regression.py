"""Held-out R^2 of `fit` in 512 bytes, beside scikit-learn's ridge and 16-unit MLP, which have no size limit.

python benchmarks/regression.py [--splits N]

Cross-validation picks each peer's penalty. No constant of `fit` was tuned on these tables.
"""

import argparse
import warnings
from collections.abc import Iterator
from statistics import fmean

import numpy as np
from accuracy_peers import Array
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pydgann

MAX_BYTES = 512


def tables() -> Iterator[tuple[str, Array, Array]]:
    yield "Diabetes", *datasets.load_diabetes(return_X_y=True)
    yield "Friedman #1", *datasets.make_friedman1(1500, noise=1, random_state=0)
    yield "Friedman #2", *datasets.make_friedman2(1500, noise=50, random_state=0)
    yield "Friedman #3", *datasets.make_friedman3(1500, noise=0.05, random_state=0)
    yield "Position on a Swiss roll", *datasets.make_swiss_roll(1500, noise=0.5, random_state=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=5)
    splits = parser.parse_args().splits
    warnings.simplefilter("ignore")  # the MLP's optimiser is capped
    mlp = MLPRegressor(hidden_layer_sizes=[16], solver="lbfgs", max_iter=500, random_state=0)
    learners = (RidgeCV(np.logspace(-3, 3, 13)), GridSearchCV(mlp, {"alpha": [0.01, 0.3, 3, 30]}, cv=3))
    peers = [
        TransformedTargetRegressor(make_pipeline(StandardScaler(), learner), transformer=StandardScaler())
        for learner in learners
    ]
    print("| Table | pydgann | Ridge | MLP | Lead over the better |\n| --- | --: | --: | --: | --: |")
    for name, X, y in tables():
        scores = []
        for seed in range(splits):
            train_x, test_x, train_y, test_y = train_test_split(X, y, test_size=0.3, random_state=seed)
            models = [pydgann.fit(train_x, train_y, max_bytes=MAX_BYTES, seed=seed)]
            models += [peer.fit(train_x, train_y) for peer in peers]
            scores.append([model.score(test_x, test_y) for model in models])
        ours, ridge, network = map(fmean, zip(*scores, strict=True))
        print(
            f"| {name} | {ours:.3f} | {ridge:.3f} | {network:.3f} | {ours - max(ridge, network):+.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
