"""Time Model.predict beside scikit-learn's MLP of the same size, through lists, NumPy and pandas.

python benchmarks/predict.py [--rows N]
"""

import argparse
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier, MLPRegressor

import pydgann

DIGITS = Path(__file__).resolve().parent.parent / "examples" / "pendigits.csv"
MAX_BYTES = 1024


def seconds(predict: Callable[[Any], Any], X: Any) -> float:
    """The best of three runs, each long enough to measure."""
    calls = max(300 // len(X), 1)
    return min(timeit.repeat(lambda: predict(X), number=calls, repeat=3)) / calls


def duration(time: float) -> str:
    return f"{time * 1e6:,.1f} us" if time < 1e-3 else f"{time * 1e3:,.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the large table; lists get a tenth")
    rows = parser.parse_args().rows
    warnings.simplefilter("ignore")  # the MLP is not trained to convergence, which its speed does not need

    digits = pd.read_csv(DIGITS)
    frame, digit = digits.iloc[:, :-1].astype(float), digits.iloc[:, -1]
    array = np.ascontiguousarray(frame.sample(rows, replace=True, random_state=0))
    inputs = {
        "NumPy": [array[:1], array[:100], array],
        "lists": [array[:1].tolist(), array[: rows // 10].tolist()],
        "pandas": [frame[:1], pd.DataFrame(array, columns=frame.columns)],
    }
    tasks = {"10 classes": digit, "2 classes": digit % 2, "a number": digit + frame["x1"] / 100}

    print("| Answer | Input type | Hidden | Interface | Rows | pydgann | scikit-learn | Times faster |")
    print("| --- | --- | --: | --- | --: | --: | --: | --: |")
    for task, y in tasks.items():
        for input_type in ("int16", "float"):
            model = pydgann.fit(frame, y, max_bytes=MAX_BYTES, input_type=input_type, effort=1)
            mlp = MLPRegressor if task == "a number" else MLPClassifier
            for interface, tables in inputs.items():
                # Each is given the form that it was trained on, or scikit-learn would warn on every call.
                peer = mlp(
                    hidden_layer_sizes=[model.hidden] if model.hidden else [], max_iter=2, random_state=0
                )
                peer.fit(frame if interface == "pandas" else frame.to_numpy(), y)
                for X in tables:
                    ours, theirs = seconds(model.predict, X), seconds(peer.predict, X)
                    cells = [task, input_type, model.hidden, interface, f"{len(X):,}"]
                    cells += [duration(ours), duration(theirs), f"{theirs / ours:.1f}"]
                    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
