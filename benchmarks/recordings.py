"""Accuracy, size and speed on raw recordings, beside MiniRocket and a forest on the usual features.

python benchmarks/recordings.py [--seeds N]

Needs the `bench` extra, arm-none-eabi-gcc and qemu-system-arm. No constant of `fit` was tuned on these sets.
"""

import argparse
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would add to the peers' CPU time
sys.path.append(str(Path(__file__).resolve().parent.parent / "examples" / "firmware"))

import numpy as np
from aeon.datasets import load_classification
from aeon.transformations.collection.convolution_based import MiniRocket
from boards import BOARDS, linked_bytes, reported
from printing import print_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import pydgann

SETS = [
    "ArrowHead",
    "BasicMotions",
    "GunPoint",
    "ItalyPowerDemand",
    "JapaneseVowels",
    "OSULeaf",
    "PickupGestureWiimoteZ",
]
BUDGETS = ((512, 256), (1024, 256), (2048, 512))  # flash and RAM
CALLS = "int predict(m_state *s, const m_input_t *x) { m_reset(s); m_push(s, x); return m_predict(s); }"
ADC_COUNTS = 2000  # for the largest training reading


def load(name: str) -> list[Any]:
    """Recordings of shape (samples, channels), as a converter would give them, and their classes."""
    (X, y), (test_X, test_y) = (load_classification(name, part) for part in ("train", "test"))
    gain = ADC_COUNTS / max(np.abs(each).max() for each in X)
    return [[np.rint(gain * each.T) for each in X], y, [np.rint(gain * each.T) for each in test_X], test_y]


def minirocket(X: list[Any]) -> Any:
    """It needs recordings of one length, so each is stretched to the median."""
    grid = np.linspace(0, 1, int(np.median(list(map(len, X)))))

    def stretched(recordings: list[Any]) -> Any:
        rows = [[np.interp(grid, np.linspace(0, 1, len(own)), own) for own in each.T] for each in recordings]
        return np.array(rows, np.float32) / ADC_COUNTS

    steps = [
        MiniRocket(random_state=0),
        StandardScaler(with_mean=False),
        RidgeClassifierCV(np.logspace(-3, 3, 10)),
    ]
    return make_pipeline(FunctionTransformer(stretched), *steps)


def forest(_: list[Any]) -> Any:
    """On five statistics and eight bands of the spectrum, for each channel."""

    def features(samples: Any) -> Any:
        centred = samples - samples.mean(0)
        bands = np.split(np.abs(np.fft.rfft(centred, 1024, axis=0)) ** 2, 2 ** np.arange(2, 9))
        crossings = np.diff(centred > 0, axis=0).mean(0)
        statistics = [samples.mean(0), samples.std(0), samples.min(0), samples.max(0), crossings]
        return np.ravel([*statistics, *(np.log1p(band.sum(0) / len(samples)) for band in bands)])

    table = FunctionTransformer(lambda recordings: np.array(list(map(features, recordings))))
    return make_pipeline(table, RandomForestClassifier(100, random_state=0))


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def on_the_chip(model: pydgann.Model, samples: Any) -> tuple[int, float]:
    """Bytes in a real link, and a Cortex-M0's instructions for each sample and feature of this recording."""
    stream, board = model.pipeline.stream, BOARDS["cortex-m0"]
    rows = str(samples[: stream.length].astype(int).tolist()).replace("[", "{").replace("]", "}")
    count = min(len(samples), stream.length)
    program = f"""#include "board.h"
        {model.to_c("m")}
        static const m_input_t rows[][M_INPUTS] = {rows};
        int main(void) {{
            static m_state state;
            m_reset(&state);
            const uint32_t start = board_clock();
            for (int t = 0; t < {count}; t++) m_push(&state, rows[t]);
            board_report("instructions", (int32_t)(board_clock() - start));
            board_report("class", m_predict(&state));
            return 0;
        }}"""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "main.c").write_text(program, encoding="utf-8")
        printed = reported(board.run(board.build(folder / "image", [folder / "main.c"], core=False)))
        size = linked_bytes(model.to_c("m") + CALLS, folder)
    assert model.answer.class_labels[printed["class"]] == model.predict([samples])[0]
    return size, printed["instructions"] / count / len(stream.pools)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    warnings.simplefilter("ignore")
    for name in ("GunPoint", "BasicMotions"):  # MiniRocket compiles on its first use
        X, y, *_ = load(name)
        minirocket(X).fit(X, y)

    rows, results = [], []
    for name in SETS:
        X, y, test_X, test_y = load(name)
        found = []  # for each column: accuracy, seconds, bytes and instructions
        for flash, ram in BUDGETS:
            fits = [
                timed(pydgann.fit, X, y, max_bytes=flash, max_ram=ram, seed=seed, jobs=1) for seed in seeds
            ]
            scores = [100 * model.score(test_X, test_y) for model, _ in fits]
            found.append(
                [fmean(scores), fmean(seconds for _, seconds in fits), *on_the_chip(fits[0][0], test_X[0])]
            )
        for peer in (forest, minirocket):
            model, seconds = timed(peer(X).fit, X, y)
            found.append([100 * model.score(test_X, test_y), seconds, 0, 0])
        results.append(found)
        rows.append(
            [f"{name} ({len(X)} x {X[0].shape[1]}, {len(set(y))})", *(f"{each[0]:.1f}" for each in found)]
        )
    accuracy, seconds, _, instructions = np.mean(results, 0).T
    rows += [
        ["Mean accuracy", *(f"{each:.1f}" for each in accuracy)],
        ["CPU seconds to fit all", *(f"{each * len(SETS):.1f}" for each in seconds)],
        ["Largest link, bytes", *(f"{each:,.0f}" if each else "" for each in np.max(results, 0)[:, 2])],
        [
            "Instructions for a sample and a feature",
            *(f"{each:.0f}" if each else "" for each in instructions),
        ],
    ]
    budgets = [f"{flash:,} B, {ram} of RAM" for flash, ram in BUDGETS]
    print_table(["Set (recordings x channels, classes)", *budgets, "Forest", "MiniRocket"], rows)


if __name__ == "__main__":
    main()
