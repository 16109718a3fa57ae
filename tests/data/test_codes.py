"""Many whole numbers in a target are classes or amounts, as the rows show; or else the user is asked."""

import numpy as np
import pandas as pd
import pytest

import pydgann
from pydgann.data.training import build_dataset

every_seed = pytest.mark.parametrize("seed", range(3))


def clusters(rng, classes=40, columns=8, rows=1200, idle=0):
    """Each class lies at a place of its own, which has nothing to do with its code."""
    y = rng.permutation(np.arange(rows) % classes)
    X = 3 * rng.normal(size=(classes, columns))[y] + rng.normal(0, 0.3, (rows, columns))
    return np.c_[X, rng.normal(size=(rows, idle))], y


def recorded_in_order(rng):
    X, y = clusters(rng)
    return np.c_[X, y + rng.normal(size=len(y))], y + 1  # one sensor drifts as the classes are recorded


def looked_up(rng):
    part = rng.integers(0, 200, 3000)
    return pd.DataFrame({"part": [f"p{number}" for number in part]}), rng.permutation(200)[part] % 40


def with_gaps(rng):
    X, y = clusters(rng)
    X[rng.random(X.shape) < 0.1] = np.nan
    return np.c_[X, np.full(len(y), np.nan)], y


def line(rng, columns, rows, noise, scale=15):
    X = rng.normal(size=(rows, columns))
    return X, np.rint(50 + scale * (X.sum(axis=1) / columns**0.5 + rng.normal(0, noise, rows)))


def set_points(rng, step):
    y = rng.permutation(np.arange(900) % 45)
    return np.c_[y + rng.normal(0, 0.05, 900), rng.normal(size=900)], y * step


def repeated_grid(function):
    X = np.array([(a, b) for a in range(1, 13) for b in range(1, 13)] * 4)
    return X, function(*X.T)


def people(rng):
    ages, person = rng.integers(18, 80, 70), np.arange(1400) % 70
    traits = rng.normal(size=(70, 6)) + ages[:, None] / 18
    return traits[person] + rng.normal(0, 0.3, (1400, 6)), ages[person]


def heading(rng):
    angles = rng.uniform(0, 2 * np.pi, 2000)
    return np.c_[np.sin(angles), np.cos(angles)], np.floor(np.degrees(angles))


CLASSES = {
    "forty": clusters,
    "three hundred": lambda rng: clusters(rng, classes=300),
    "three rows each": lambda rng: clusters(rng, rows=120),
    "among idle columns": lambda rng: clusters(rng, columns=3, idle=40),
    "recorded in order": recorded_in_order,
    "looked up": looked_up,
    "missing cells": with_gaps,
}
AMOUNTS = {
    "percent": lambda rng: line(rng, 1, 2000, noise=0),
    "mostly noise": lambda rng: line(rng, 20, 500, noise=3),
    "counts that seldom repeat": lambda rng: line(rng, 3, 200, noise=0, scale=500),
    "every step of a dial": lambda rng: set_points(rng, 1),
    "rpm": lambda rng: set_points(rng, 50),
    "a product": lambda rng: repeated_grid(lambda a, b: a * b),
    "a weighted sum": lambda rng: repeated_grid(lambda a, b: 37 * a + 101 * b),
    "ages": people,
    "degrees": heading,
}


@every_seed
@pytest.mark.parametrize("table", CLASSES.values(), ids=CLASSES)
def test_numbered_classes_are_classes(table, seed):
    X, y = table(np.random.default_rng(seed))
    assert build_dataset(X, y).labels == tuple(sorted(set(y)))


@every_seed
@pytest.mark.parametrize("table", AMOUNTS.values(), ids=AMOUNTS)
def test_whole_amounts_are_numbers(table, seed):
    X, y = table(np.random.default_rng(seed))
    assert build_dataset(X, y).labels is None


@every_seed
@pytest.mark.parametrize("values", [range(100, 140), range(0, 2000, 50)], ids=["from 100", "far apart"])
def test_other_values_in_no_order_need_a_task(values, seed):
    """These may be fault codes, or the prices of forty products."""
    X, y = clusters(np.random.default_rng(seed))
    y = np.array(values)[y]
    with pytest.raises(pydgann.InputError, match=r"40 whole numbers .* --task classes"):
        build_dataset(X, y)
    assert build_dataset(X, y, task="classes").labels == tuple(values)
    assert build_dataset(X, y, task="numbers").labels is None


def test_forty_numbered_classes_are_answered_exactly(c_core):
    X, y = clusters(np.random.default_rng(0), rows=1600)
    model = pydgann.fit(X[:800], y[:800], max_bytes=1024, effort=1)
    assert np.mean(model.predict(X[800:]) == y[800:]) > 0.97
